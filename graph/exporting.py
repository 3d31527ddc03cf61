"""Facts as the files that other programs open, a chunk at a time."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import chain, islice
from operator import attrgetter
from typing import Any
from xml.sax.saxutils import escape

from graph.errors import GraphError
from graph.model import Fact
from graph.table import Claim

MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "graphml": "application/graphml+xml",
}

_ROWS_AT_ONCE = 1_000
_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
# A spreadsheet runs what begins so. The apostrophes make the guard reversible: '=1 becomes ''=1.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@－＝＋＠])")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_ENTITIES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_GRAPHML_TYPES = {bool: "boolean", int: "int", float: "double"}


def chunks(facts: Iterable[Fact], format_: str) -> Iterator[bytes]:
    """Takes the first fact at once, so that a failing query raises before anything is sent."""
    if format_ not in MEDIA_TYPES:
        raise GraphError(f"facts are exported as {', '.join(MEDIA_TYPES)}, not as {format_}")
    rest = iter(facts)
    first = list(islice(rest, 1))
    facts = chain(first, rest)
    types = {field.name: field.type for field in fields(first[0] if first else Claim)}
    rows = map(attrgetter(*types), facts)
    if format_ == "csv":
        return csv_chunks(list(types), rows)
    if format_ == "jsonl":
        return _joined(_json(dict(zip(types, row, strict=True))) + "\n" for row in rows)
    return _joined(_graphml(facts, types))


def csv_chunks(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    """Any table, for Excel: UTF-8 with a byte order mark. Lists and maps become JSON."""
    lines = chain([columns], rows)
    encoding = "utf-8-sig"
    while some := list(islice(lines, _ROWS_AT_ONCE)):
        text = io.StringIO()
        # Quoted, a name stays whole in a spreadsheet that splits at semicolons and tabs too.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in some)
        yield text.getvalue().encode(encoding, "replace")
        encoding = "utf-8"


def unguarded(cell: str) -> str:
    """A cell of `csv_chunks` as it was before it was kept from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if value is None or isinstance(value, int | float):
        return value
    return _json(value) if isinstance(value, list | tuple | dict) else _cell(str(value))


def _graphml(facts: Iterable[Fact], types: dict[str, Any]) -> Iterator[str]:
    """GraphML lets nodes and edges alternate, so each node comes just before its first edge."""
    own = [name for name in types if not name.startswith(("subject", "object"))]
    keys = [("node", name, "string") for name in ("name", "label", "type")]
    keys += (("edge", name, _GRAPHML_TYPES.get(types[name], "string")) for name in own)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner, name, type_ in keys:
        yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{type_}"/>\n'
    yield '<graph edgedefault="directed">\n'
    node, edge, values = _data(["name", "label", "type"]), _data(own), attrgetter(*own)
    seen: set[str] = set()
    for f in facts:
        source, target = _xml(f.subject_id), _xml(f.object_id)
        ends = (source, f.subject, f.subject_type), (target, f.object, f.object_type)
        for id_, name, type_ in ends:
            if id_ not in seen:
                seen.add(id_)
                yield f'<node id="{id_}">{node.format(*map(_xml, (name, name, type_)))}</node>\n'
        data = edge.format(*map(_xml, values(f)))
        yield f'<edge source="{source}" target="{target}">{data}</edge>\n'
    yield "</graph>\n</graphml>\n"


def _data(keys: Iterable[str]) -> str:
    return "".join(f'<data key="{key}">{{}}</data>' for key in keys)


def _xml(value: object) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    return value if value.isalnum() else escape(_NOT_IN_XML.sub("\ufffd", value), _XML_ENTITIES)


def _joined(lines: Iterator[str]) -> Iterator[bytes]:
    while text := "".join(islice(lines, _ROWS_AT_ONCE)):
        yield text.encode()
