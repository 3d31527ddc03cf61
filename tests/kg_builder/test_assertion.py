import csv
import re
from pathlib import Path

import pytest

from kg_builder.assertion import Verdict, assess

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
