"""What the graph knows of the places where its documents lie."""

import os
from collections.abc import Collection, Iterable
from dataclasses import fields

from graph.model import Source
from graph.rows import columns
from graph.store import Row, Store

AT_OR_UNDER = "n.file = $path OR n.file STARTS WITH $folder"


def at_or_under(path: str) -> Row:
    return {"path": path, "folder": path.rstrip(os.sep) + os.sep}


def under(store: Store, path: str) -> list[Source]:
    """Of the file at `path`, or of all the files in the folder there."""
    return _sources(store, f"MATCH (n:Source) WHERE {AT_OR_UNDER}", at_or_under(path))


def having(store: Store, column: str, values: Collection[str]) -> list[Source]:
    """Those whose `file`, `document` or `fingerprint` is one of these."""
    match = f"UNWIND $values AS wanted MATCH (n:Source) WHERE n.{column} = wanted"
    return _sources(store, match, {"values": list(values)}) if values else []


def failed(store: Store, limit: int | None = None) -> list[Source]:
    limited = "" if limit is None else f"LIMIT {limit:d}"
    return _sources(store, "MATCH (n:Source) WHERE n.error <> ''", {}, limited)


def _sources(store: Store, match: str, parameters: Row, limit: str = "") -> list[Source]:
    query = f"{match} RETURN {columns(field.name for field in fields(Source))} ORDER BY id {limit}"
    return [Source(**row) for row in store.read(query, parameters)]


def any_given(store: Store, kind: str) -> bool:
    query = "MATCH (n:Source) WHERE n.kind = $kind RETURN n.id AS id LIMIT 1"
    return bool(list(store.read(query, {"kind": kind})))


def hold_references(store: Store, files: Collection[str]) -> bool:
    query = """UNWIND $files AS file MATCH (s:Source)-[:HOLDS]->(d:Document)
        WHERE s.file = file AND d.kind = 'reference' RETURN s.id AS id LIMIT 1"""
    return bool(files and list(store.read(query, {"files": list(files)})))


def current(store: Store, documents: Iterable[str], version: str) -> set[str]:
    """Which of these documents are stored, as this version reads them."""
    ids = list(set(documents))
    query = (
        "UNWIND $ids AS wanted MATCH (d:Document {id: wanted}) RETURN d.id AS id, d.version AS v"
    )
    rows = store.read(query, {"ids": ids}) if ids else ()
    return {row["id"] for row in rows if row["v"] == version}
