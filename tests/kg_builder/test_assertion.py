import csv
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_builder.assertion import Verdict, assess, assess_mention, is_side_effect, without_denial

LINES = Path(__file__).with_name("assertion_cases.tsv").read_text("utf-8").splitlines()
CASES = list(csv.DictReader(LINES[1:], delimiter="\t", restval=""))


def judge(marked, predicate, headings=(), lead_in="") -> Verdict:
    """Assess a text that marks its [subject] and {object}."""

    def plain(text):
        return re.sub(r"[\[\]{}]", "", text)

    subject, object = (
        tuple(len(plain(marked[: marked.index(mark)])) for mark in marks) for marks in ("[]", "{}")
    )
    return assess(plain(marked), subject, predicate, object, headings, lead_in)


@pytest.mark.parametrize("case", CASES, ids=range(3, len(LINES) + 1))  # a case's id is its line
def test_case(case):
    verdict = judge(case["text"], case["predicate"], case["headings"].split(">"), case["lead_in"])
    assert (verdict.assertion, verdict.limit) == (case["assertion"], case["limit"]), case["text"]


@pytest.mark.parametrize(
    ("marked", "predicate", "verdict"),
    [
        ("[哮喘]患者禁用{普萘洛尔}。", "药物治疗", Verdict("negated", "禁用")),
        ("[哮喘]@孕妇慎用{茶碱}。", "药物治疗", Verdict("possible", "慎用", "孕妇")),
        ("[哮喘]@可用{茶碱}，孕妇慎用。", "药物治疗", Verdict("affirmed", "慎用", "孕妇")),
        ("[哮喘]@治疗 孕妇慎用{茶碱}。", "药物治疗", Verdict("possible", "慎用", "孕妇")),
        ("[哮喘]@可用{茶碱}。", "药物治疗", Verdict("affirmed")),
    ],
)
def test_verdict_names_its_cue_and_limit(marked, predicate, verdict):
    assert judge(marked, predicate) == verdict


def test_a_recommendation_overrides_its_heading():
    assert judge("[哮喘]@需要降压时改用{氨氯地平}。", "药物治疗", ["禁忌"]) == Verdict("affirmed")
    assert judge("[哮喘]@{普萘洛尔}", "药物治疗", ["禁忌"]) == Verdict("negated", "禁忌")


@pytest.mark.parametrize(
    ("text", "mention", "assertion"),
    [
        ("神志清, 无畏寒、 发热.", "发热", "negated"),
        ("否认糖尿病史。", "糖尿病", "negated"),
        ("腹软, 移动性浊音阴性.", "移动性浊音", "negated"),
        ("病理征未引出.心率齐", "病理征", "negated"),
        ("无皮疹.咳嗽三天", "咳嗽", "affirmed"),
        ("无明显诱因出现胸闷。", "胸闷", "affirmed"),
        ("双下肢无力三天。", "双下肢无力", "affirmed"),
        ("肺结核待排。", "肺结核", "possible"),
    ],
)
def test_one_mention(text, mention, assertion):
    start = text.index(mention)
    assert assess_mention(text, (start, start + len(mention))).assertion == assertion


PIECES = "禁用/无/不/无效/孕妇/者/时/但/于/对/药/，/。/：/；/、/（/）/@/以下/待排/ * / | "


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES.split("/")), min_size=1), st.data())
def test_cue_and_limit_are_quoted_from_the_text(pieces, data):
    text = "".join(pieces)
    starts = st.integers(0, len(text) - 1)
    subject, object = ((start, start + 1) for start in data.draw(st.tuples(starts, starts)))
    verdict = assess(text, subject, "自定义", object)
    assert verdict.cue in text
    assert verdict.limit in text
    assert verdict.cue or verdict == Verdict("affirmed")


@pytest.mark.parametrize(
    ("mention", "name"),
    [("无咳嗽", "咳嗽"), ("不伴发热", "发热"), *((m, m) for m in ("无力", "无汗", "无菌性脓尿"))],
)
def test_a_denial_is_cut_off_a_sign(mention, name):
    text = f"患者{mention}。"
    assert text[slice(*without_denial(text, (2, 2 + len(mention))))] == name


@pytest.mark.parametrize(
    ("text", "heading", "expected"),
    [
        ("痛风@常见不良反应：腹泻。", "治疗", True),
        ("痛风@可见腹泻。", "药物的副作用", True),
        ("痛风@本药不良反应少。患者可有腹泻。", "治疗", False),
        ("痛风@可见腹泻。", "症状", False),
    ],
)
def test_a_side_effect_is_no_sign_of_the_disease(text, heading, expected):
    sign = text.index("腹泻"), text.index("腹泻") + 2
    assert is_side_effect(text, (0, 2), "临床表现", sign, [heading]) == expected
