"""Documents as a reader sees them: their text with its statements, and where they came from."""

from dataclasses import dataclass, fields
from itertools import islice

from graph.model import Source
from graph.rows import columns
from graph.store import Row, Store


@dataclass(frozen=True, slots=True)
class Stated:
    """A statement. All offsets point into its document's whole text."""

    subject: str
    predicate: str
    object: str
    subject_id: str
    object_id: str
    subject_type: str
    object_type: str
    assertion: str
    cue: str
    limited_to: str
    confidence: float
    page: int | None
    section: str
    sentence: str
    sentence_start: int
    subject_start: int
    subject_end: int
    object_start: int
    object_end: int


@dataclass(frozen=True, slots=True)
class Excerpt:
    """`text` begins at `start` of a document that is `length` characters long."""

    id: str
    title: str
    kind: str
    text: str
    start: int
    length: int
    sources: list[Source]
    statements: list[Stated]  # those whose sentence begins in `text`


@dataclass(frozen=True, slots=True)
class Listed:
    """A source, with the document that it holds. One that never could be read has no title."""

    source: Source
    title: str
    kind: str
    statements: int


@dataclass(frozen=True, slots=True)
class Listing:
    items: list[Listed]
    total: int


_SOURCE = columns(field.name for field in fields(Source))
_STATED = columns(field.name for field in fields(Stated) if not field.name.endswith("_id"))


def excerpt(store: Store, id_: str, start: int = 0, end: int | None = None) -> Excerpt | None:
    document = "(d:Document {id: $id})"
    query = f"MATCH {document} RETURN d.title AS title, d.kind AS kind, d.text AS text"
    found = list(store.read(query, {"id": id_}))
    if not found:
        return None
    title, kind, text = found[0].values()
    start = min(max(start, 0), len(text))
    shown = text[start : end if end is None else max(start, end)]
    query = f"MATCH {document}<-[:HOLDS]-(n:Source) RETURN {_SOURCE} ORDER BY id"
    sources = [Source(**row) for row in store.read(query, {"id": id_})]
    query = f"""MATCH {document}<-[:FOUND_IN]-(n:Statement)
        WHERE n.sentence_start >= $first AND n.sentence_start < $last
        RETURN {_STATED}, n.fact AS fact
        ORDER BY sentence_start, object_start, subject_start, predicate"""
    rows = store.read(query, {"id": id_, "first": start, "last": start + len(shown)})
    return Excerpt(id_, title, kind, shown, start, len(text), sources, list(map(_stated, rows)))


def _stated(row: Row) -> Stated:
    subject, _, object_ = row.pop("fact").split("\t")
    return Stated(**row, subject_id=subject, object_id=object_)


def listing(
    store: Store, text: str, collection: str, failed: bool, limit: int, offset: int
) -> Listing:
    """Those that failed come first. `text` is part of the source's id or of the title."""
    match = "MATCH (n:Source)"
    conditions = ["n.error <> ''"] if failed else []
    parameters = {"collection": collection} if collection else {}
    if collection:
        conditions.append("n.collection = $collection")
    if text:
        match += " OPTIONAL MATCH (n)-[:HOLDS]->(d:Document) WITH n, coalesce(d.title, '') AS title"
        conditions.append("(lower(n.id) CONTAINS $text OR lower(title) CONTAINS $text)")
        parameters["text"] = text.lower()
    if conditions:
        match += f" WHERE {' AND '.join(conditions)}"
    (count,) = store.read(f"{match} RETURN count(*) AS total", parameters)
    query = f"{match} RETURN {_SOURCE} ORDER BY error = '', id LIMIT {offset + limit:d}"
    # Not SKIP: one of thousands that passes the last row crashes Ladybug's process.
    sources = [Source(**row) for row in islice(store.read(query, parameters), offset, None)]
    query = """UNWIND $ids AS wanted MATCH (d:Document {id: wanted})
        OPTIONAL MATCH (d)<-[f:FOUND_IN]-(:Statement)
        RETURN d.id AS id, d.title AS title, d.kind AS kind, count(f) AS statements"""
    ids = list({source.document for source in sources})
    held = {row.pop("id"): row for row in (store.read(query, {"ids": ids}) if ids else ())}
    nothing = {"title": "", "kind": "", "statements": 0}
    return Listing([Listed(s, **held.get(s.document, nothing)) for s in sources], count["total"])
