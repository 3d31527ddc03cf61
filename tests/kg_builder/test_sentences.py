from itertools import pairwise

import pytest

from kg_builder.sentences import split_sentences, split_windows


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("发热。咳嗽！会传染吗？会", ["发热。", "咳嗽！", "会传染吗？", "会"]),
        ("他说“头痛。”随后呕吐。", ["他说“头痛。”", "随后呕吐。"]),
        ("每次0.5g；每日2次。", ["每次0.5g；每日2次。"]),
        ("由E. coli引起.多见于女性.", ["由E. coli引起.", "多见于女性."]),
        ("It is rare. Most recover.", ["It is rare.", "Most recover."]),
    ],
)
def test_sentences(text, sentences):
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


def windows(text):
    spans = list(split_windows(text, 0, len(text), 100))
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(end - start <= 100 for start, end in spans)
    return spans


def test_windows_overlap_by_whole_clauses():
    text = "起病时常有发热、寒战，" * 40
    for (_, end), (start, _) in pairwise(windows(text)):
        assert start < end
        assert text[start - 1] == text[end - 1] == "，"


@pytest.mark.parametrize("word", ["amoxicillin", "12.75mg", "250,000"])
def test_windows_keep_words_and_numbers_whole(word):
    text = f"再给{word}" * 60
    for start, end in windows(text):
        assert set(text[start:end].replace(word, "")) == set("再给")


def test_an_endless_word_is_still_divided():
    assert windows("ACGT" * 60) == [(0, 100), (100, 200), (200, 240)]
