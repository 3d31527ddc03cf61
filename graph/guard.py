"""Users' Cypher may read the graph and do nothing else.

A read-only transaction is not enough: in one, Neo4j's LOAD CSV reaches files and URLs, and
Ladybug's LOAD FROM and COPY TO read and write local files.
"""

import re
from collections.abc import Iterator

from graph.errors import GraphError
from graph.store import QUERY_SECONDS, Row, Store

_TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*|/\*.*?\*/)
      | (?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      | (?P<quoted>`[^`]*`)
      | (?P<number>\d+(?:[eE][-+]?\d+)?(?!\w))
      | (?P<word>\$\d+(?!\w)|\$?[^\W\d]\w*)
      | (?P<space>[ \t\r\n\u3000\xa0]+)
      | (?P<symbol>(?!/\*)[-+*/%^=<>!~|&.,:;()\[\]{}])
      | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_OPENERS = {"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL"}
_REFUSED = {
    "CREATE",
    "INSERT",
    "MERGE",
    "SET",
    "REMOVE",
    "DELETE",
    "FOREACH",
    "LOAD",
    "USE",
    "CALL",
}
_PLUGINS = {"APOC", "GDS", "GENAI"}  # their functions can run queries and reach other hosts


def cypher(store: Store, query: str, parameters: Row | None = None) -> Iterator[Row]:
    return store.read(checked(query), parameters or {}, QUERY_SECONDS)


def checked(query: str) -> str:
    """The query without its comments, so that the database cannot read one differently."""
    if re.search(r"\\[uU]", query):  # Neo4j expands these before it looks for a string's end
        raise GraphError(r"refused: write the character itself, not a \u escape")
    matches = list(_TOKEN.finditer(query))
    tokens = [match for match in matches if match.lastgroup not in ("comment", "space")]
    if tokens and tokens[-1][0] == ";":
        matches.remove(tokens.pop())
    words = ["", *(token[0].upper() for token in tokens), ""]
    if words[1] not in _OPENERS:
        raise GraphError(
            "refused: a query only reads, and begins with MATCH, WITH, UNWIND or RETURN"
        )
    for token, before, word, after in zip(tokens, words, words[1:], words[2:], strict=False):
        if token.lastgroup == "stray":
            raise GraphError(f"refused: unexpected {token[0]!r} at character {token.start() + 1}")
        if word == ";":
            raise GraphError("refused: one statement at a time")
        is_name = before in (".", ":") or after == ":"
        is_subquery = word == "CALL" and after in ("{", "(")
        is_plugin = (word.strip("`") + after).partition(".")[0] in _PLUGINS and "." in word + after
        if (word in _REFUSED and not is_name and not is_subquery) or is_plugin:
            raise GraphError(
                f"refused: a query may only read the graph, and {token[0]} can do more"
            )
    return "".join(" " if match.lastgroup == "comment" else match[0] for match in matches)
