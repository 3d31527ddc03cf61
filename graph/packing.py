"""Hands Ladybug each row as one string, which it takes ten times as fast as a row's values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from graph.store import EACH, Row

_TYPES = {str: "STRING", int: "INT64", float: "DOUBLE", bool: "BOOLEAN", list: ""}
_COLUMN = re.compile(r"\brow\.`?(\w+)`?")


def packed(query: str, rows: Sequence[Row]) -> Iterator[tuple[str, Row]]:
    """Queries and their parameters that, together, do what the query would do with these rows.

    What is null or empty goes into the query: it has no type, and a split would skip it.
    """
    used = list(dict.fromkeys(_COLUMN.findall(query)))
    shapes: dict[tuple[Any, ...], list[list[Any]]] = defaultdict(list)
    for row in rows:
        values = [row[name] for name in used]
        shapes[tuple([type(v) if v or v == 0 else repr(v) for v in values])].append(values)
    for shape, alike in shapes.items():
        given = {i: _TYPES[kind] for i, kind in enumerate(shape) if not isinstance(kind, str)}
        if list in shape or not given:
            start, read = EACH, {i: f"row.c{i}" for i in given}
            parameters: Row = {"rows": [{f"c{i}": v[i] for i in given} or 0 for v in alike]}
        else:
            texts = [[str(values[i]) for i in given] for values in alike]
            whole = "".join(map("".join, texts))
            mark = next(chr(code) for code in count(1) if chr(code) not in whole)
            start = "UNWIND $rows AS line WITH string_split(line, $mark) AS row "
            read = {i: f"CAST(row[{n}] AS {given[i]})" for n, i in enumerate(given, 1)}
            parameters = {"rows": list(map(mark.join, texts)), "mark": mark}
        columns = {
            name: read.get(i) or shape[i].replace("None", "null") for i, name in enumerate(used)
        }
        yield start + _filled(query.removeprefix(EACH), columns), parameters


def _filled(query: str, columns: dict[str, str]) -> str:
    return _COLUMN.sub(lambda match: columns[match[1]], query)
