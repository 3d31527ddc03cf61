"""Turns a driver's records into a result."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from graph.cypher.reference import schema
from graph.cypher.results import CHARACTERS, Edge, Node, Result

_SCHEMA = schema([])
_PUBLIC = {label.name: label.properties for label in _SCHEMA.labels}
_PUBLIC |= {relationship.type: relationship.properties for relationship in _SCHEMA.relationships}


@dataclass(frozen=True, slots=True)
class Element:
    """A node or, if it has `ends`, a relationship. Keys are the database's own."""

    key: str
    labels: Sequence[str]
    properties: Mapping[str, Any]
    ends: tuple[str, str] | None = None


def collect(
    columns: list[str],
    records: Iterable[Sequence[Any]],
    limit: int,
    recognise: Callable[[Any], Any],
) -> Result:
    """`recognise` gives an Element for the driver's node or relationship, and a map for a path."""
    rows: list[dict[str, Any]] = []
    nodes: dict[str, Node] = {}
    edges: dict[str, tuple[tuple[str, str], str, dict[str, Any]]] = {}

    def plain(value: Any) -> Any:
        value = recognise(value)
        if isinstance(value, Element):
            label = min(value.labels, key=lambda name: (name not in _PUBLIC, name), default="")
            public = _PUBLIC.get(label, _SCHEMA.fact_properties if value.ends else value.properties)
            own = {k: plain(v) for k in public if (v := value.properties.get(k)) is not None}
            if value.ends:
                edges[value.key] = value.ends, label, own
            else:
                nodes[value.key] = _node(value.key, label, own)
            return own
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        return list(map(plain, value)) if isinstance(value, list) else _scalar(value)

    cut, characters, kept_nodes, kept_edges = False, 0, 0, 0
    for record in records:
        row = dict(zip(columns, map(plain, record), strict=True))
        characters += len(json.dumps(row, ensure_ascii=False))
        if cut := len(rows) == limit or characters > CHARACTERS:
            break
        rows.append(row)
        kept_nodes, kept_edges = len(nodes), len(edges)
    shown = dict(list(nodes.items())[:kept_nodes])
    joining = [
        Edge(shown[start].id, shown[end].id, type_, own)
        for (start, end), type_, own in list(edges.values())[:kept_edges]
        if start in shown and end in shown
    ]
    return Result(columns, rows, cut, list(shown.values()), joining)


def _node(key: str, label: str, own: dict[str, Any]) -> Node:
    names = (own[name] for name in ("name", "title", "predicate", "id") if name in own)
    id_, name = str(own.get("id", key)), str(next(names, label))
    if label == "Entity":
        return Node(id_, label, name, str(own.get("type", "")))
    return Node(f"{label}:{id_}", label, name, label)


def _scalar(value: Any) -> Any:
    if isinstance(value, Decimal):  # Ladybug's sum() of integers
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes | bytearray):
        return value.hex()
    if value is None or isinstance(value, str | int):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
