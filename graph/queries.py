"""The product's own questions to the graph, in Cypher that both stores run."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, fields
from operator import itemgetter
from typing import Any

from graph.curation import Curation, stored_curation
from graph.model import Counts, Entity, Evidence, Fact, Vocabulary
from graph.rows import IS_FACT, columns, each, get
from graph.schema import properties
from graph.store import Ask, Row, Store

_FACTS = f"MATCH (s:Entity)-[f]->(o:Entity) WHERE {IS_FACT}"
_FACT_COLUMNS = """RETURN s.name AS subject, f.predicate AS predicate, o.name AS object,
    f.support AS support, f.confidence AS confidence, f.`references` AS `references`,
    f.records AS records, f.accepted AS accepted, s.id AS subject_id, s.type AS subject_type,
    o.id AS object_id, o.type AS object_type"""
_IN_COLLECTION = """MATCH (c:Source)-[:HOLDS]->(:Document)<-[:FOUND_IN]-(n:Statement),
        (s:Entity)<-[:SUBJECT]-(n)-[:OBJECT]->(o:Entity)
    WHERE c.collection = $collection AND n.assertion = 'affirmed' AND {}
    WITH DISTINCT s, o, n.predicate AS stated"""
_STATEMENTS = """MATCH (s:Entity {id: $subject})<-[:SUBJECT]-(n:Statement)
    -[:OBJECT]->(:Entity {id: $object})"""
_LATE = "OR s.id = ''"  # never true; Ladybug would try a test of n alone on all the statements
_BEST_FIRST = "support DESC, confidence DESC, subject_id, predicate, object_id"
_FACTS_AT_ONCE = 50_000
_TESTS = {
    "predicate": "f.predicate = $predicate",
    "type": "(s.type = $type OR o.type = $type)",
    "collection": "f.predicate = stated",
    "min_confidence": "f.confidence >= $min_confidence",
}


@dataclass(frozen=True, slots=True)
class Filter:
    """`type` is that of either entity."""

    predicate: str = ""
    type: str = ""
    collection: str = ""
    min_confidence: float = 0.0


_ANY = Filter()


def _columns(record: Any, but: str = "") -> str:
    return columns(field.name for field in fields(record) if field.name != but)


def best_facts(store: Store, limit: int, filter_: Filter) -> Iterator[Fact]:
    """The best supported first."""
    match, parameters = _matching(filter_)
    query = f"{match} {_FACT_COLUMNS} ORDER BY {_BEST_FIRST} LIMIT {limit:d}"
    return (Fact(**row) for row in store.read(query, parameters))


def facts(store: Store, filter_: Filter = _ANY) -> Iterator[Fact]:
    """By subject, a range of them at a time: Ladybug holds a query's whole result."""
    order = "ORDER BY subject_id, predicate, object_id"
    ends = _page_ends(store)
    for after, last in zip(["", *ends], [*ends, None], strict=True):
        bounds = {"after": after} | ({"last": last} if last else {})
        within = "s.id > $after" + (" AND s.id <= $last" if last else "")
        match, parameters = _matching(filter_, within)
        # Read at once, so that a slow consumer keeps no transaction open.
        rows = store.read(f"{match} {_FACT_COLUMNS} {order}", parameters | bounds)
        yield from [Fact(**row) for row in rows]


def _page_ends(store: Store) -> list[str]:
    ends, waiting = [], 0
    for row in store.read(f"{_FACTS} RETURN s.id AS id, count(*) AS n ORDER BY id", {}):
        if (waiting := waiting + row["n"]) >= _FACTS_AT_ONCE:
            ends.append(row["id"])
            waiting = 0
    return ends


def _matching(filter_: Filter, subjects: str = "true") -> tuple[str, Row]:
    """Finds each fact `f` from `s` to `o`, where `s` passes the test `subjects`."""
    parameters = {name: value for name, value in asdict(filter_).items() if value}
    match = f"{_FACTS} AND {subjects}"
    if filter_.collection:
        match = f"{_IN_COLLECTION.format(subjects)} MATCH (s)-[f]->(o) WHERE {IS_FACT}"
    return " AND ".join([match, *(_TESTS[name] for name in parameters)]), parameters


def entities(store: Store, match: str, parameters: Row) -> Iterator[Entity]:
    """Those that `match` calls `n`."""
    return (Entity(**row) for row in store.read(f"{match} RETURN {_columns(Entity)}", parameters))


def entity_ids(store: Store) -> list[str]:
    """In one row, since a driver's cost is by the row."""
    rows = store.read("MATCH (n:Entity) RETURN collect(n.id) AS ids", {})
    return [id_ for row in rows for id_ in row["ids"] or ()]


def entity(store: Store, id_: str) -> Entity | None:
    return next(iter(list(entities(store, "MATCH (n:Entity {id: $id})", {"id": id_}))), None)


def entity_with_alias(store: Store, alias: str) -> Entity | None:
    """Or code. None if several have it, as with an abbreviation that has several meanings."""
    match = "MATCH (n:Entity) WHERE $alias IN n.aliases OR n.code = $alias"
    found = list(entities(store, match, {"alias": alias}))
    return found[0] if len(found) == 1 else None


def curation(store: Store) -> Curation:
    return stored_curation(_asking(store))


def _asking(store: Store) -> Ask:
    return lambda query, /, **parameters: list(store.read(query, parameters))


def vocabularies(store: Store) -> list[Vocabulary]:
    rows = store.read("MATCH (n:KgVocabulary) RETURN n.id AS name, n.size AS terms", {})
    return sorted((Vocabulary(**row) for row in rows), key=lambda vocabulary: vocabulary.name)


def evidence(
    store: Store, subject: str, predicate: str, object_: str, limit: int
) -> list[Evidence]:
    """Up to `limit` statements that affirm a fact, then as many that do not; the surest first."""
    queries = (
        f"""{_STATEMENTS} WHERE n.predicate = $predicate AND n.assertion {test} 'affirmed' {_LATE}
        WITH n, n.document AS document MATCH (d:Document {{id: document}})
        RETURN {_columns(Evidence, but="title")}, d.title AS title
        ORDER BY confidence DESC, document, object_start, subject_start LIMIT {limit:d}"""
        for test in ("=", "<>")
    )
    parameters = {"subject": subject, "predicate": predicate, "object": object_}
    return [Evidence(**row) for query in queries for row in store.read(query, parameters)]


def affirming_pairs(store: Store, subject: str, predicate: str, object_: str) -> list[str]:
    """The names under which statements affirm a fact, as `Decision.pairs`."""
    query = f"""{_STATEMENTS} WHERE n.predicate = $predicate AND n.assertion = 'affirmed' {_LATE}
        RETURN DISTINCT n.subject_key AS subject, n.object_key AS object"""
    rows = store.read(query, {"subject": subject, "predicate": predicate, "object": object_})
    return sorted(f"{row['subject']}\t{row['object']}" for row in rows)


def affirming(store: Store, facts: Collection[str]) -> list[Row]:
    """The statements that affirm these facts, with their documents' `runtime`, in text order."""
    ask = _asking(store)
    # The ids first, since Ladybug would read every statement's columns to find them.
    query = "MATCH (n:Statement) WHERE n.fact = row AND n.assertion = 'affirmed' RETURN n.id AS id"
    ids = [row["id"] for row in each(ask, facts, query)]
    found = get(ask, "Statement", ids, *properties("Statement")[1:])
    documents = get(ask, "Document", {row["document"] for row in found}, "runtime")
    runtimes = {row["id"]: row["runtime"] for row in documents}
    found.sort(key=itemgetter("document", "sentence_start", "id"))
    return [row | {"runtime": runtimes.get(row["document"])} for row in found]


def predicates(store: Store) -> list[str]:
    """Those that the graph has facts for, the commonest first."""
    query = f"{_FACTS} RETURN f.predicate AS predicate, count(*) AS n ORDER BY n DESC, predicate"
    return [row["predicate"] for row in store.read(query, {})]


def collections(store: Store) -> list[str]:
    query = "MATCH (n:Source) WHERE n.collection <> '' RETURN DISTINCT n.collection AS name"
    return sorted(row["name"] for row in store.read(query, {}))


def counts(store: Store, facts: int | None = None) -> Counts:
    """`facts` is their number, if that is known."""
    return Counts(
        documents=count(store, "MATCH (:Document)"),
        entities=count(store, "MATCH (:Entity)"),
        facts=count(store, _FACTS) if facts is None else facts,
        statements=count(store, "MATCH (:Statement)"),
        failed=count(store, "MATCH (n:Source) WHERE n.error <> ''"),
    )


def count(store: Store, match: str, **parameters: str) -> int:
    (row,) = store.read(f"{match} RETURN count(*) AS n", parameters)
    return int(row["n"])
