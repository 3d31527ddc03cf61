import pytest

from extractors.cblue import read_examples
from extractors.errors import ExtractorError
from extractors.examples import Example, Label
from extractors.scoring import compare, score
from extractors.triples import Extraction, Mention, Triple

LINES = """\ufeff{"text": "甲", "spo_list": [{"subject": "a ", "predicate": "p", "object": {"@value": "b"}}]}\r

{"text": "乙", "pairs": [{"subject": "a", "object": "b", "predicate_one_of": ["p", "q"]}]}
{"text": "丙", "pairs": [{"subject": "a", "object": "b", "predicate_one_of": ["r"]}]}
{"text": "丁"}
{"text": "戊", "judged": [{"subject": "a", "predicate": "s", "object": "b", "holds": true}, {"subject": "b", "predicate": "s", "object": "a", "holds": false}]}
"""  # noqa: E501


def test_full_partial_and_bare_lines(tmp_path):
    (tmp_path / "data.jsonl").write_text(LINES, encoding="utf-8")
    assert read_examples(tmp_path / "data.jsonl") == [
        Example("甲", (Label("a", ("p",), "b"),), None),
        Example("乙", (Label("a", ("p", "q"), "b"),), frozenset("pqr")),
        Example("丙", (Label("a", ("r",), "b"),), frozenset("pqr")),
        Example("丁", (), frozenset()),
        Example("戊", (Label("a", ("s",), "b"),), frozenset(), (Label("b", ("s",), "a"),)),
    ]


@pytest.mark.parametrize("line", ["{", "[]", '{"text": 1}', '{"text": "a", "spo_list": [{}]}'])
def test_a_malformed_line_is_reported_by_number(tmp_path, line):
    (tmp_path / "data.jsonl").write_text(f'{{"text": "a"}}\n{line}\n')
    with pytest.raises(ExtractorError, match=r"data\.jsonl, line 2"):
        read_examples(tmp_path / "data.jsonl")


def test_scores_count_exact_triples_once():
    labels = tuple(Label("a", ("p",), name) for name in "bbcdx")
    a, b, c = (Mention(at, at + 1, "type") for at in range(3))
    found = Extraction(triples=(Triple(a, "p", b, 0.9), Triple(a, "q", c, 0.3)))
    result = score(compare([Example("abcd", labels, None)], [found]))
    assert (result.precision, result.recall, result.f1) == (0.5, 0.25, pytest.approx(1 / 3))
    assert result.calibration_error == pytest.approx((0.1 + 0.3) / 2)
