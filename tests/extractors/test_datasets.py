import json
from pathlib import Path

import pytest

from extractors.datasets import LONG, read_dataset
from extractors.errors import ExtractorError
from extractors.examples import Example, Label
from extractors.scoring import compare, compare_entities, score
from extractors.triples import Extraction, Mention, Triple

TEXT = "痛风用别嘌醇"
NAMES = [("痛风", "病"), ("别嘌醇", "药")]
BIO = "痛 B-病\n风 I-病\n用 O\n别 B-药\n嘌 I-药\n醇 I-药\n"
BRAT = "R1\t用药 Arg1:T1 Arg2:T2\nT1\t病 0 2\t痛风\nT2\t药 3 6\t别嘌醇\n#1\tNote T1\t注\n"
CCKS = "痛风\t0\t1\t病\n别嘌醇\t3\t5\t药\n"
PUBTATOR = (
    "7|t|Rash after aspirin.\n7|a|Gout recurred. Aspirin was stopped.\n"
    "7\t0\t4\tRash\tDisease\tD1|D2\n7\t11\t18\taspirin\tChemical\tC1\n"
    "7\t20\t24\tGout\tDisease\tD3\n7\t35\t42\tAspirin\tChemical\tC1\n"
    "7\tCID\tC1\tD2\n7\tCID\tC1\tD3\n"
)


def entities(last):
    spans = [(0, 2), (3, 6)]
    return [
        {
            "entity_id": n,
            "entity": n,
            "type": t,
            "entity_type": t,
            "start_idx": a,
            "end_idx": b - last,
        }
        for (n, t), (a, b) in zip(NAMES, spans, strict=True)
    ]


def diakg(tail="别嘌醇"):
    relation = {"relation_type": "用药", "head_entity_id": "痛风", "tail_entity_id": tail}
    sentence = {"sentence": TEXT, "entities": entities(0), "relations": [relation]}
    return json.dumps({"paragraphs": [{"sentences": [sentence]}]}, indent=1)


def pair(relation):
    head = {"name": "痛风", "pos": [0, 2], "type": "病"}
    tail = {"name": "别嘌醇", "pos": [3, 6], "type": "药"}
    return json.dumps({"text": TEXT, "h": head, "t": tail, "relation": relation})


def read(files):
    Path("data").mkdir(exist_ok=True)
    for name, content in files.items():
        Path("data", name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_dataset(Path("data"))


def names(example):
    return [(m.name(example.text), m.type) for m in example.located().mentions]


CCKS_2019 = [
    {"start_pos": 0, "end_pos": 2, "label_type": "病"},
    {"start_pos": 3, "end_pos": 6, "label_type": "药"},
]


@pytest.mark.parametrize(
    ("files", "related"),
    [
        ({"a.txt": BIO}, False),
        (
            {"a.bio": "\ufeff\r\n" + BIO.replace(" ", "\t").replace("\n", "\r\n") + "\r\n\r\n"},
            False,
        ),
        ({"a.bmes": "痛 B-病\n风 E-病\n用 O\n别 b-药\n嘌 m-药\n醇 e-药"}, False),
        ({"a.conll": "-DOCSTART- O\n\n痛风 n S-病\n用 v O\n别 n 药-B\n嘌醇 n 药-I"}, False),
        ({"a.txt": CCKS, "a.txtoriginal.txt": TEXT + "\r\n"}, False),
        ({"a.json": json.dumps({"originalText": TEXT, "entities": CCKS_2019})}, False),
        ({"a.json": json.dumps([{"text": TEXT, "entities": entities(0)}])}, False),
        ({"a.json": json.dumps([{"text": TEXT, "entities": entities(1)}], indent=2)}, False),
        ({"a.jsonl": pair("unknown")}, False),
        ({"a.jsonl": pair("用药")}, True),
        ({"a.json": diakg()}, True),
        ({"a.ann": BRAT, "a.txt": TEXT, "annotation.conf": "[entities]"}, True),
    ],
)
def test_each_form_gives_the_same_labels(files, related):
    (example,) = read(files)
    assert (example.text.strip(), names(example)) == (TEXT, NAMES)
    assert example.labels == (Label("痛风", ("用药",), "别嘌醇", "病", "药"),) * related


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": BIO.replace("用 O", "用")}, r"a\.txt, line 3: .*does not end in"),
        ({"a.txt": BIO.replace("风 I-病", "风 E-药")}, "line 2: .*continues no entity"),
        ({"a.txt": BIO.encode("gbk")}, "not UTF-8"),
        ({"a.ann": BRAT, "a.txt": "\r" + TEXT}, r"a\.ann, line 2: .*line endings"),
        ({"a.ann": BRAT.replace(":T2", ":T9"), "a.txt": TEXT}, "line 1: .*no 'T9'"),
        ({"a.ann": BRAT.replace("3 6", "3"), "a.txt": TEXT}, "line 3: not a brat line"),
        ({"a.ann": BRAT}, r"a\.txt: No such file"),
        ({"a.txt": CCKS.replace("5", "9"), "a.txtoriginal.txt": TEXT}, "line 2: .*no span"),
        ({"a.txt": PUBTATOR.replace("\t11\t", "\t12\t")}, "line 4: .*not 'aspirin'"),
        ({"a.txt": PUBTATOR + "7 CID C1 D1"}, "line 9: .*between tabs"),
        ({"a.jsonl": f"{pair('用药')}\n\n{pair(None)}"}, "line 3: .*expected text"),
        ({"a.json": diakg("T9")}, "paragraph 1: no 'T9'"),
        ({"a.json": diakg().replace('"relations":', "relations:")}, r"line \d+: not JSON"),
        ({"a.txt": "\n"}, "holds no texts"),
    ],
)
def test_a_malformed_file_is_reported_with_its_place(files, cause):
    with pytest.raises(ExtractorError, match=cause):
        read(files)


def test_words_are_spaced_and_a_space_may_be_a_token():
    (words,) = read({"a.txt": "Renal I-D\nfailure I-D\nrecurred O"})
    assert (words.text, names(words)) == ("Renal failure recurred", [("Renal failure", "D")])
    (characters,) = read({"a.txt": "5 B-Q\n  I-Q\ng I-Q"})
    assert names(characters) == [("5 g", "Q")]


def test_an_entity_that_a_sentence_break_cuts_gives_two():
    examples = read({"a.bmes": "圣 B-地\n。 M-地\n\n彼 M-地\n得 E-地"})
    assert list(map(names, examples)) == [[("圣。", "地")], [("彼得", "地")]]


def test_a_relation_of_concepts_holds_in_the_sentences_that_have_both():
    first, second, third = read({"a.txt": PUBTATOR})
    assert first.labels == (Label("aspirin", ("CID",), "Rash", "Chemical", "Disease"),)
    assert (second.text, second.labels) == ("Gout recurred.", ())
    assert names(third) == [("Aspirin", "Chemical")]


def test_each_slot_of_a_duie_object_is_a_triple():
    slots = {
        "object": {"@value": "乙", "inWork": "丙"},
        "object_type": {"@value": "人", "inWork": "剧"},
    }
    spo = {"subject": "甲", "subject_type": "人", "predicate": "饰演", **slots}
    (example,) = read({"a.json": json.dumps({"text": "甲在丙中饰演乙", "spo_list": [spo]})})
    assert example.labels == (
        Label("甲", ("饰演",), "乙", "人", "人"),
        Label("甲", ("饰演_inWork",), "丙", "人", "剧"),
    )


def test_a_long_text_is_cut_between_sentences_but_not_through_a_relation():
    filler = "好" * (LONG - 10) + "。"
    text = f"{filler}痛风发作。此后一直服用别嘌醇。{filler}"
    a, b = text.index("痛"), text.index("别")
    labels = f"T1\t病 {a} {a + 2}\t痛风\nT2\t药 {b} {b + 3}\t别嘌醇\nR1\t用药 Arg1:T1 Arg2:T2"
    pieces = read({"a.txt": text, "a.ann": labels})
    assert "".join(piece.text for piece in pieces) == text
    assert [(names(p), len(p.labels)) for p in pieces] == [([], 0), (NAMES, 1), ([], 0)]


def test_each_line_is_a_text_of_its_own():
    pieces = read({"a.txt": f"{TEXT}\r\n\r\n好。好。\r\n", "a.ann": BRAT})
    assert [(piece.text, names(piece)) for piece in pieces] == [(TEXT, NAMES), ("好。好。", [])]


def test_names_without_offsets_are_joined_at_their_nearest_whole_words():
    example = Example("flu, and reflux of flu", (Label("reflux", ("of",), "flu"),), None)
    found = example.located()
    assert [m.start for m in found.mentions] == [9, 0, 19]
    assert [t.extent for t in found.triples] == [(9, 22)]


def test_offsets_count_for_given_pairs_and_for_outermost_entities():
    a, b, again, inner = (
        Mention(0, 2, "x"),
        Mention(2, 3, "y"),
        Mention(3, 4, "y"),
        Mention(0, 1, "z"),
    )
    examples = [Example.of("aabb", [a, b, again, inner], [Triple(a, "p", b, 1)])]
    found = [Extraction(triples=(Triple(a, "p", again, 0.9),))]
    assert [score(compare(examples, found, exact)).f1 for exact in (False, True)] == [1, 0]
    entities = score(compare_entities(examples, [[a, b, Mention(3, 4, "x")]]))
    assert (entities.labelled, entities.f1) == (3, pytest.approx(2 / 3))
