"""Hands Neo4j each row as a list, and has it look up only once a node that many rows link to."""

import re
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from graph.store import EACH, Row

_COLUMN = re.compile(r"\brow\.`?(\w+)`?|`[^`]*`")
# What `rows.nodes` writes for one node.
_NODE = re.compile(r"MATCH \((\w+):(\w+) \{id: row\.\1\}\) WITH row(?:, \w+)+\s+")
_NODES = "[id IN ${0} | head(COLLECT {{ MATCH (n:{0} {{id: id}}) RETURN n }})] AS {0}"


def listed(query: str, rows: Sequence[Row]) -> tuple[str, Row]:
    """A query and its parameters that do what this one would do with these rows."""
    body = query.removeprefix(EACH)
    ends = _NODE.findall(body)
    rest = _NODE.sub("", body)
    if not rest.startswith("CREATE"):
        ends, rest = [], body
    names = list(dict.fromkeys(filter(None, _COLUMN.findall(rest))))
    columns: list[Iterable[Any]] = [map(itemgetter(name), rows) for name in names]
    rest = _COLUMN.sub(lambda m: f"row[{names.index(m[1])}]" if m[1] else m[0], rest)

    places: dict[str, dict[str, int]] = {label: {} for _, label in ends}
    nodes = []
    for variable, label in ends:
        nodes.append(f"{label}[row[{len(columns)}]] AS {variable}")
        ids = places[label]
        columns.append([ids.setdefault(row[variable], len(ids)) for row in rows])
    start = EACH
    if ends:
        found = ", ".join(map(_NODES.format, places))
        there = " AND ".join(f"{variable} IS NOT NULL" for variable, _ in ends)
        start = f"WITH {found} {EACH}WITH row, {', '.join(nodes)} WHERE {there} "
    parameters: Row = {label: list(ids) for label, ids in places.items()}
    return start + rest, parameters | {"rows": list(map(list, zip(*columns, strict=True)))}
