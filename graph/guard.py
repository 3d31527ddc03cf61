"""Users' Cypher may read the graph and do nothing else.

A read-only transaction is not enough: in one, Neo4j's LOAD CSV reaches files and URLs, and
Ladybug's LOAD FROM and COPY TO read and write local files.

A word that could begin such a clause is either refused, or passed on in backticks, where it can
only be a name. So a wrong guess at which of the two it is costs a syntax error and nothing more.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from graph.cypher.results import QueryError

LENGTH = 100_000
_DEPTH = 50  # of brackets; both parsers recurse, and Neo4j's does so in the server

# Neo4j expands \u before it looks for a token's end, so no escape may hide a quote or a backslash.
_ESCAPE = r"\\(?:[^uU]|u(?!002[27]|005[cC])[0-9a-fA-F]{4})"
_QUOTED = r"`(?:[^`\\]|\\(?![uU]))*+`"
_TOKEN = re.compile(
    rf"""(?P<comment>//[^\r\n]*|/\*.*?\*/)
      | (?P<string>'(?:[^'\\]|{_ESCAPE})*+'|"(?:[^"\\]|{_ESCAPE})*+")
      | (?P<parameter>\$(?:[0-9]++(?!\w)|[^\W\d]\w*|{_QUOTED}))
      | (?P<name>[^\W\d]\w*|(?:{_QUOTED})++)
      | (?P<number>[0-9]++(?:[eE][-+]?[0-9]++)?(?!\w))
      | (?P<space>[ \t\r\n\u3000\xa0]+)
      | (?P<symbol>(?!/\*)[-+*/%^=<>!~|&.,:;()\[\]{{}}])
      | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_OPENERS = {"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL"}
_CLAUSES = {"CREATE", "INSERT", "MERGE", "SET", "REMOVE", "DELETE", "FOREACH"}
_CLAUSES |= {"LOAD", "USE", "CALL", "SHOW", "TERMINATE"}
_BEFORE_A_NAME = {*"([,.:|&!+-*/%^=<>~", "AS", "RETURN", "WITH", "UNWIND", "WHERE", "BY", "MATCH"}
_BEFORE_A_NAME |= {"DISTINCT", "AND", "OR", "XOR", "NOT", "IN", "CONTAINS"}
_BEFORE_A_NAME |= {"CASE", "WHEN", "THEN", "ELSE"}
_BEFORE_ALL_COLUMNS = {"WITH", "RETURN", "DISTINCT"}
# A function in any other namespace is a plug-in's, and may run queries or reach other hosts.
_NAMESPACES = {"DATE", "DATETIME", "DURATION", "LOCALDATETIME", "LOCALTIME", "TIME", "POINT"}
_NAMESPACES |= {"VECTOR"}
# Ladybug's Python client pastes the parameter's value into the text here, even inside a string.
_PASTED = re.compile(r"to_json\s*\(\s*\$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Checked:
    """`text` is what the database gets, with only the parameters that it names."""

    query: str
    text: str
    parameters: dict[str, Any]
    _pieces: list[tuple[re.Match[str], str]]

    def error(self, message: str, offset: int | None = None, name: str = "") -> QueryError:
        """Points at an offset in `text`, or else at the first use of a name."""
        ends = accumulate(len(piece) for _, piece in self._pieces)
        for (token, _), end in zip(self._pieces, ends, strict=True):
            is_named = token.lastgroup == "name" and token[0].strip("`").upper() == name.upper()
            if is_named if offset is None else offset < end:
                return QueryError.at(message, self.query, token.start())
        if offset is None:
            return QueryError(message)
        return QueryError.at(message, self.query, len(self.query.rstrip()))

    def column(self, name: str) -> str:
        """Neo4j names a column by its expression, with the backticks that were added to it."""
        added = {piece for token, piece in self._pieces if piece == f"`{token[0]}`"}
        return re.sub(r"`\w+`", lambda m: m[0].strip("`") if m[0] in added else m[0], name)


def checked(query: str, parameters: Mapping[str, Any]) -> Checked:
    """Takes the comments out too, so that the database cannot read one differently."""
    if len(query) > LENGTH:
        raise QueryError(f"refused: over {LENGTH:,} characters; pass long lists as parameters")
    if unfit := re.search("[\0\ud800-\udfff]", query):
        raise QueryError.at(
            f"refused: {unfit[0]!a} is no character of a text", query, unfit.start()
        )
    matches, tokens = [], []
    for match in _TOKEN.finditer(query):
        if match.lastgroup == "stray":
            raise _refused(_why_stray(match[0]), match)
        matches.append(match)
        tokens += [] if match.lastgroup in ("comment", "space") else [match]
    if tokens and tokens[-1][0] == ";":
        matches.remove(tokens.pop())
    if not tokens:
        raise QueryError("refused: the query is empty")
    changed = {token: f"`{token[0]}`" for token in _names_like_clauses(tokens)}
    changed |= {match: " " for match in matches if match.lastgroup in ("comment", "space")}
    pieces = [(m, changed.get(m, m[0])) for m in matches[matches.index(tokens[0]) :]]
    text = "".join(piece for _, piece in pieces)
    if _PASTED.search(text):
        raise QueryError("refused: to_json() of a parameter; pass the JSON as a string")
    return Checked(query, text, _named(tokens, parameters), pieces)


def _names_like_clauses(tokens: Sequence[re.Match[str]]) -> list[re.Match[str]]:
    """Refuses whatever is such a clause."""
    words = [*(token[0].upper() for token in tokens), "", "", ""]  # index -1 finds "" too
    if words[0] not in _OPENERS:
        raise _refused("a query begins with MATCH, WITH, UNWIND or RETURN", tokens[0])
    names, depth = [], 0
    for i, token in enumerate(tokens):
        before, word, after = words[i - 1], words[i], words[i + 1]
        if word == ";":
            raise _refused("one statement at a time", token)
        if (depth := depth + (word in ("(", "[", "{")) - (word in (")", "]", "}"))) > _DEPTH:
            raise _refused(f"brackets are nested more than {_DEPTH} deep", token)
        if token.lastgroup == "name" and after == "(":
            _check_function(tokens, i)
        if word not in _CLAUSES or (word == "CALL" and after in ("{", "(") and before != ":"):
            continue
        after_all_columns = before == "*" and words[i - 2] in _BEFORE_ALL_COLUMNS
        if after != ":" and (before not in _BEFORE_A_NAME or after_all_columns):
            raise _refused(f"a query may only read the graph, and {token[0]} can do more", token)
        names.append(token)
    return names


def _check_function(tokens: Sequence[re.Match[str]], last: int) -> None:
    first = last
    while first >= 2 and tokens[first - 1][0] == "." and tokens[first - 2].lastgroup == "name":
        first -= 2
    name = "".join(token[0] for token in tokens[first : last + 1]).replace("`", "")
    namespace, dot, _ = name.upper().partition(".")
    if dot and namespace not in _NAMESPACES:
        raise _refused(f"{name} is not one of Cypher's own functions", tokens[first])


def _named(tokens: Sequence[re.Match[str]], parameters: Mapping[str, Any]) -> dict[str, Any]:
    named = {}
    for token in tokens:
        if token.lastgroup == "parameter":
            name = token[0][1:].strip("`")
            if name not in parameters:
                raise QueryError.at(f"{token[0]} has no value", token.string, token.start())
            named[name] = parameters[name]
    return named


def _why_stray(character: str) -> str:
    if character in "'\"`":
        return rf"this {character} is not closed, or holds a \u escape; write the character itself"
    if character == "/":
        return "this comment is not closed"
    if character in "，。：；（）【】‘’“”":
        return f"unexpected {character}; outside strings and backticks, use English punctuation"
    return f"unexpected {character!r}"


def _refused(why: str, token: re.Match[str]) -> QueryError:
    return QueryError.at(f"refused: {why}", token.string, token.start())
