"""The guard alone. tests/kg_builder/test_cypher.py has the table of verdicts on both stores."""

import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.cypher.results import QueryError
from graph.guard import LENGTH, checked

PIECES = ["LOAD", "set", "CALL x", " ", "\n", "AS", "1", "1e5", ".", ":", "*", "(", "{", "$", ";"]
PIECES += ["'", '"', "`", "\\", "\\u0027", "//", "/*", "*/", "x"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_clause_reaches_the_database_outside_quotes(pieces):
    with suppress(QueryError):
        text = checked("WITH " + "".join(pieces), {}).text
        bare = re.sub(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`""", " ", text, flags=re.S)
        assert not re.search(r"""\b(LOAD|set|CALL x)\b|[;'"`\\]|/[/*]""", bare)


@pytest.mark.parametrize(
    ("query", "cause", "place"),
    [
        ("MATCH (e) // 备注\n  SET e.name = ''", "SET can do more", (2, 3)),
        ("RETURN '痛风'，1", "English punctuation", (1, 12)),
        ("RETURN 1,\r\n'痛风", "not closed", (2, 1)),
        ("RETURN $given, $other", r"\$other has no value", (1, 16)),
        ("RETURN 1; RETURN 2", "one statement", (1, 9)),
        ("RETURN '\ud800'", "no character", (1, 9)),
        ("RETURN " + "(" * 51, "nested", (1, 58)),
        (" // nothing", "empty", (None, None)),
        pytest.param("RETURN 1" + " " * LENGTH, "as parameters", (None, None), id="long"),
    ],
)
def test_a_refusal_points_at_its_cause(query, cause, place):
    with pytest.raises(QueryError, match=cause) as refusal:
        checked(query, {"given": 1})
    assert (refusal.value.line, refusal.value.column) == place


def test_only_the_parameters_that_a_query_names_are_passed():
    given = {"病": 1, "a b": 2, "unused": 3}
    assert checked("RETURN $病, $`a b`, '$unused'", given).parameters == {"病": 1, "a b": 2}
