"""The one way in which the graph changes: sources come and go, and all else follows from them.

The Cypher here runs on both stores. `UNWIND … MATCH (n {id: …})`, one node to a MATCH, is the
form that Ladybug answers from its primary key index; two nodes in one MATCH make it scan.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, replace

from graph.errors import MissingDocumentError
from graph.model import Document, Source, fact_key
from graph.store import Row, Run, Store, quoted

_SIDES = ("subject", "object")
_VOTED = ("", "_type", "_text")  # a mention's columns that vote on its entity's name, type, aliases


def write(
    store: Store,
    sources: Sequence[Source] = (),
    documents: Sequence[Document] = (),
    drop: Collection[str] = (),
) -> list[Document]:
    """Stores `sources` and drops those named, in one transaction; returns the documents it added.

    A document stays for as long as a source holds it. Repeating a call changes nothing.
    """
    with store.transaction() as run:
        held = {source.document for source in sources} - {""}
        stored = {row["id"]: row["version"] for row in _get(run, "Document", held, "version")}
        supplied = {document.id: document for document in documents if document.id in held}
        missing = held - stored.keys() - supplied.keys()
        if any(source.document in missing and not source.error for source in sources):
            raise MissingDocumentError(f"document {min(missing)} is not in the graph")
        sources = [replace(s, document="") if s.document in missing else s for s in sources]
        added = [d for d in supplied.values() if stored.get(d.id) != d.version]

        orphans = _drop_sources(run, {source.id for source in sources} | set(drop)) - held
        gone = _drop_statements(run, orphans | {d.id for d in added if d.id in stored})
        _delete(run, "Document", orphans)
        columns = ("id", "title", "text", "kind", "version", "runtime")
        _put(run, "Document", [{c: getattr(d, c) for c in columns} for d in added], stored)
        _put(run, "Source", [asdict(source) for source in sources])
        holding = [{"a": source.id, "b": source.document} for source in sources if source.document]
        _link(run, "Source", "HOLDS", "Document", holding)

        new = [row for document in added for row in _statement_rows(document)]
        unmentioned = _tally_entities(run, new, gone, store.type_labels)
        before = _supported(run, {row["fact"] for row in new}).keys() | _affirmed(gone)
        _add_statements(run, new)
        _update_facts(run, _affirmed(new) | _affirmed(gone), before)
        _delete(run, "Entity", unmentioned)
    return added


def _drop_sources(run: Run, ids: set[str]) -> set[str]:
    """Returns the documents that this leaves without a source."""
    found = _get(run, "Source", ids, "document")
    _delete(run, "Source", [row["id"] for row in found])
    released = {row["document"] for row in found} - {""}
    query = "MATCH (s:Source) WHERE s.document = row RETURN DISTINCT s.document AS id"
    return released - {row["id"] for row in _each(run, released, query)}


def _drop_statements(run: Run, documents: set[str]) -> list[Row]:
    columns = ["id", "fact", "assertion", *(side + vote for side in _SIDES for vote in _VOTED)]
    query = f"MATCH (n:Statement) WHERE n.document = row RETURN {_columns(columns)}"
    rows = _each(run, documents, query)
    _delete(run, "Statement", [row["id"] for row in rows])
    return rows


def _statement_rows(document: Document) -> Iterable[Row]:
    for number, s in enumerate(document.statements):
        row = {
            "id": f"{document.id}:{number}",
            "document": document.id,
            "kind": document.kind,
            "fact": fact_key(s.subject.entity, s.predicate, s.object.entity),
            "predicate": s.predicate,
            "assertion": s.assertion,
            "cue": s.cue,
            "limited_to": s.limited_to,
            "confidence": s.confidence,
            "section": s.section,
            "sentence": document.text[s.start : s.end],
            "sentence_start": s.start,
        }
        for side, mention in zip(_SIDES, (s.subject, s.object), strict=True):
            row[side] = mention.name
            row[f"{side}_type"] = mention.type
            row[f"{side}_text"] = document.text[mention.start : mention.end]
            row[f"{side}_start"], row[f"{side}_end"] = mention.start, mention.end
        yield row if s.page is None else {**row, "page": s.page}


def _add_statements(run: Run, rows: list[Row]) -> None:
    for paged in (False, True):  # Ladybug types a column by its values, and null has no type
        _put(run, "Statement", [row for row in rows if ("page" in row) == paged])
    _link(
        run, "Statement", "FOUND_IN", "Document", [{"a": r["id"], "b": r["document"]} for r in rows]
    )
    for side in _SIDES:
        links = [{"a": row["id"], "b": _entities(row["fact"])[side]} for row in rows]
        _link(run, "Statement", side.upper(), "Entity", links)


def _entities(fact: str) -> dict[str, str]:
    return dict(zip(_SIDES, fact.split("\t")[::2], strict=True))


def _tally_entities(run: Run, new: list[Row], gone: list[Row], type_labels: bool) -> list[str]:
    """Each mention votes, so that no order of writing shows. Returns the entities left unnamed."""
    votes: dict[str, list[Counter[str]]] = defaultdict(lambda: [Counter() for _ in _VOTED])
    for rows, weight in ((new, 1), (gone, -1)):
        for row in rows:
            for side, entity in _entities(row["fact"]).items():
                for counter, vote in zip(votes[entity], _VOTED, strict=True):
                    counter[row[side + vote]] += weight
    stored = {row["id"]: row["tally"] for row in _get(run, "Entity", votes, "tally")}
    entities, unmentioned = [], []
    for entity, counters in votes.items():
        for counter, earlier in zip(counters, json.loads(stored.get(entity, "[]")), strict=False):
            counter.update(earlier)
        names, types, texts = tally = [dict(sorted((+counter).items())) for counter in counters]
        if not names:
            unmentioned.append(entity)
            continue
        name = max(names, key=names.__getitem__)
        entities.append(
            {
                "id": entity,
                "name": name,
                "type": max(types, key=types.__getitem__),
                "aliases": sorted(texts.keys() - {name}),
                "tally": json.dumps(tally, ensure_ascii=False),
            }
        )
    if type_labels:
        _each(run, stored, "MATCH (n:Entity {id: row}) REMOVE n:$(n.type)")
    _put(run, "Entity", entities, stored)
    if type_labels:
        _each(run, entities, "MATCH (n:Entity {id: row.id}) SET n:$(row.type)")
    return unmentioned


def _affirmed(statements: list[Row]) -> set[str]:
    return {row["fact"] for row in statements if row["assertion"] == "affirmed"}


def _supported(run: Run, facts: set[str]) -> dict[str, Row]:
    """The properties that their affirmed statements give these facts."""
    query = """MATCH (s:Statement) WHERE s.fact = row AND s.assertion = 'affirmed'
        WITH s.fact AS fact, s.document AS document, s.kind AS kind,
             count(*) AS support, max(s.confidence) AS confidence
        RETURN fact, kind, sum(support) AS support, max(confidence) AS confidence,
               count(*) AS documents"""
    found: dict[str, Row] = {}
    for row in _each(run, facts, query):
        blank = {"support": 0, "references": 0, "records": 0, "confidence": 0.0}
        fact = found.setdefault(row["fact"], blank)
        fact["support"] += int(row["support"])
        fact["confidence"] = max(fact["confidence"], row["confidence"])
        fact["records" if row["kind"] == "record" else "references"] = row["documents"]
    return found


def _update_facts(run: Run, touched: set[str], existing: set[str]) -> None:
    supported = _supported(run, touched)
    stale: dict[str, list[Row]] = defaultdict(list)
    fresh: dict[str, list[Row]] = defaultdict(list)
    for fact in sorted(touched):
        a, predicate, b = fact.split("\t")
        if fact in existing:
            stale[predicate].append({"a": a, "b": b})
        if fact in supported:
            fresh[predicate].append({"a": a, "b": b, "predicate": predicate, **supported[fact]})
    for predicate, rows in stale.items():
        pattern = f"(a:Entity {{id: row.a}})-[f:{quoted(predicate)}]->(b:Entity {{id: row.b}})"
        _each(run, rows, f"MATCH {pattern} DELETE f")
    for predicate, rows in fresh.items():
        _link(run, "Entity", predicate, "Entity", rows)


def _each(run: Run, rows: Iterable[Row] | Iterable[str], query: str) -> list[Row]:
    listed = list(rows)
    return run(f"UNWIND $rows AS row {query}", rows=listed) if listed else []


def _columns(names: Iterable[str]) -> str:
    return ", ".join(f"n.`{name}` AS `{name}`" for name in names)


def _properties(names: Iterable[str]) -> str:
    return "{" + ", ".join(f"`{name}`: row.`{name}`" for name in names) + "}"


def _get(run: Run, label: str, ids: Iterable[str], column: str) -> list[Row]:
    return _each(run, ids, f"MATCH (n:{label} {{id: row}}) RETURN {_columns(['id', column])}")


def _delete(run: Run, label: str, ids: Iterable[str]) -> None:
    _each(run, ids, f"MATCH (n:{label} {{id: row}}) DETACH DELETE n")


def _put(run: Run, label: str, rows: list[Row], existing: Collection[str] = ()) -> None:
    if rows:
        new = [row for row in rows if row["id"] not in existing]
        _each(run, new, f"CREATE (:{label} {_properties(rows[0])})")
        changes = ", ".join(f"n.`{name}` = row.`{name}`" for name in rows[0] if name != "id")
        old = [row for row in rows if row["id"] in existing]
        _each(run, old, f"MATCH (n:{label} {{id: row.id}}) SET {changes}")


def _link(run: Run, start: str, type_: str, end: str, rows: list[Row]) -> None:
    """Each row has the two ids as `a` and `b`; its other columns become properties."""
    if rows:
        properties = _properties(name for name in rows[0] if name not in ("a", "b"))
        ends = f"MATCH (a:{start} {{id: row.a}}) WITH a, row MATCH (b:{end} {{id: row.b}})"
        _each(run, rows, f"{ends} CREATE (a)-[:{quoted(type_)} {properties}]->(b)")
