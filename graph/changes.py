"""A short log of which documents each write touched, by which any process can follow the graph."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass

from graph import rows
from graph.store import Run, Store

_KEPT = 1_000


@dataclass(frozen=True, slots=True)
class Position:
    """The id tells this log from that of a graph which was made anew in the same place."""

    number: int = 0
    id: str = ""


def record(run: Run, documents: Collection[str]) -> None:
    """These were added, read anew or removed, or gained or lost a source."""
    if documents:
        (last,) = run("MATCH (c:KgChange) RETURN max(c.number) AS number")
        number = (last["number"] or 0) + 1
        change = {"id": uuid.uuid4().hex, "number": number, "documents": sorted(documents)}
        rows.put(run, "KgChange", [change])
        if number % _KEPT == 0:
            run("MATCH (c:KgChange) WHERE c.number <= $old DELETE c", old=number - _KEPT)


def latest(store: Store) -> Position:
    query = "MATCH (c:KgChange) RETURN c.number AS number, c.id AS id ORDER BY number DESC LIMIT 1"
    found = list(store.read(query, {}))
    return Position(**found[0]) if found else Position()


def between(store: Store, first: Position, last: Position) -> set[str] | None:
    """The documents touched after `first`; None if the log does not reach back to it."""
    query = """MATCH (c:KgChange) WHERE c.number >= $first AND c.number <= $last
        RETURN c.id AS id, c.documents AS documents"""
    found = store.read(query, {"first": first.number, "last": last.number})
    touched = {row["id"]: row["documents"] for row in found}
    return None if touched.pop(first.id, None) is None else set().union(*touched.values())
