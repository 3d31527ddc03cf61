import pytest

from graph.model import Term
from kg_builder.linking import Candidate, Link, Linker
from kg_builder.names import key


def term(name, code="", *synonyms):
    return Term(key(name), name, code, tuple(map(key, synonyms)))


TERMS = [
    term("2型糖尿病", "E11.901", "成人发病型糖尿病"),
    term("1型糖尿病", "E10.901"),
    term("胃恶性肿瘤", "C16.902"),
    term("胃良性肿瘤", "D13.101"),
    term("胃继发恶性肿瘤", "C78.801"),
    term("胃炎", "K29.701"),
    term("胃溃疡", "K25.901"),
    term("胃息肉"),
    term("左心衰竭", "I50.101"),
    term("右心衰竭", "I50.001"),
    term("急性心肌梗死", "I21.902"),
    term("克罗恩病[节段性回肠炎]", "K50.901"),
]


@pytest.mark.parametrize("text", ["2型糖尿病", "Ⅱ型 糖尿病", "成人發病型糖尿病"])
def test_a_spelling_or_a_synonym_links(text):
    link = Linker(TERMS).link(text)
    assert (link.term, link.name, link.code, link.linked) == (text, "2型糖尿病", "E11.901", True)
    assert link.candidates[0] == Candidate("2型糖尿病", "E11.901", 1.0)


def test_a_term_without_a_code_links():
    link = Linker(TERMS).link("胃息肉")
    assert (link.name, link.code, link.linked) == ("胃息肉", None, True)


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("胃窦癌待查", "胃恶性肿瘤"),
        ("胃转移癌", "胃继发恶性肿瘤"),
        ("慢性右心衰竭", "右心衰竭"),
        ("下壁心梗急性期", "急性心肌梗死"),
        ("节段性回肠炎", "克罗恩病[节段性回肠炎]"),
        ("胃炎待查", "胃炎"),
    ],
)
def test_likeness_only_suggests(text, best):
    link = Linker(TERMS).link(text)
    assert (link.name, link.code, link.linked) == (None, None, False)
    assert link.candidates[0].name == best
    assert link.candidates[0].score < 1


def test_five_different_candidates_come_best_first():
    candidates = Linker(TERMS + TERMS).link("胃部不适").candidates
    assert len({c.name for c in candidates}) == len(candidates) == 5
    assert list(candidates) == sorted(candidates, key=lambda c: -c.score)


@pytest.mark.parametrize("terms", [[], TERMS])
@pytest.mark.parametrize("text", ["", "？", "骨折", "待查", "\udcff"])
def test_nothing_in_common_suggests_nothing(terms, text):
    assert Linker(terms).link(text) == Link(text, None, None, False, ())


def test_the_first_code_wins_and_synonyms_lead_to_it():
    linker = Linker([term("胃炎", "", "胃发炎"), term("胃炎", "A"), term("胃炎", "B")])
    assert linker.link("胃发炎").code == "A"


def test_vocabularies_that_point_at_each_other_give_one_term():
    linker = Linker([term("甲病", "A", "乙病"), term("乙病", "B", "甲病", "丙病")])
    assert {linker.link(text).name for text in ("甲病", "乙病", "丙病")} == {"甲病"}
