"""The product's own questions to the graph, in Cypher that both stores run."""

from collections.abc import Collection, Iterator
from dataclasses import fields
from typing import Any

from graph.curation import Curation, stored_curation
from graph.model import Counts, Entity, Evidence, Fact, Vocabulary
from graph.rows import IS_FACT, columns
from graph.schema import properties
from graph.store import Row, Store

_FACTS = f"MATCH (s:Entity)-[f]->(o:Entity) WHERE {IS_FACT}"
_FACT_COLUMNS = """RETURN s.name AS subject, f.predicate AS predicate, o.name AS object,
    f.support AS support, f.confidence AS confidence, f.`references` AS `references`,
    f.records AS records, f.accepted AS accepted, s.id AS subject_id, s.type AS subject_type,
    o.id AS object_id, o.type AS object_type"""
_IN_COLLECTION = """MATCH (c:Source)-[:HOLDS]->(:Document)<-[:FOUND_IN]-(n:Statement),
        (s:Entity)<-[:SUBJECT]-(n)-[:OBJECT]->(o:Entity)
    WHERE c.collection = $collection AND n.assertion = 'affirmed'
    WITH DISTINCT s, o, n.predicate AS stated"""
_STATEMENTS = """MATCH (s:Entity {id: $subject})<-[:SUBJECT]-(n:Statement)
    -[:OBJECT]->(:Entity {id: $object})"""
_LATE = "OR s.id = ''"  # never true; Ladybug would try a test of n alone on all the statements
_BEST_FIRST = "support DESC, confidence DESC, subject_id, predicate, object_id"


def _columns(record: Any, but: str = "") -> str:
    return columns(field.name for field in fields(record) if field.name != but)


def best_facts(
    store: Store,
    predicate: str = "",
    type_: str = "",
    collection: str = "",
    min_confidence: float = 0.0,
    limit: int | None = None,
) -> Iterator[Fact]:
    """The best supported first. `type_` is that of either entity."""
    tests = {
        "predicate": (predicate, "f.predicate = $predicate"),
        "type": (type_, "(s.type = $type OR o.type = $type)"),
        "least": (float(min_confidence), "f.confidence >= $least"),
        "collection": (collection, "f.predicate = stated"),
    }
    parameters = {name: value for name, (value, _) in tests.items() if value}
    match = f"{_IN_COLLECTION} MATCH (s)-[f]->(o) WHERE {IS_FACT}" if collection else _FACTS
    where = "".join(f" AND {tests[name][1]}" for name in parameters)
    limited = "" if limit is None else f"LIMIT {limit:d}"
    query = f"{match} {where} {_FACT_COLUMNS} ORDER BY {_BEST_FIRST} {limited}"
    return (Fact(**row) for row in store.read(query, parameters))


def facts(store: Store) -> Iterator[Fact]:
    query = f"{_FACTS} {_FACT_COLUMNS} ORDER BY subject_id, predicate, object_id"
    return (Fact(**row) for row in store.read(query, {}))


def entities(store: Store, match: str, parameters: Row) -> Iterator[Entity]:
    """Those that `match` calls `n`."""
    return (Entity(**row) for row in store.read(f"{match} RETURN {_columns(Entity)}", parameters))


def entity(store: Store, id_: str) -> Entity | None:
    return next(iter(list(entities(store, "MATCH (n:Entity {id: $id})", {"id": id_}))), None)


def entity_with_alias(store: Store, alias: str) -> Entity | None:
    """Or code. None if several have it, as with an abbreviation that has several meanings."""
    match = "MATCH (n:Entity) WHERE $alias IN n.aliases OR n.code = $alias"
    found = list(entities(store, match, {"alias": alias}))
    return found[0] if len(found) == 1 else None


def curation(store: Store) -> Curation:
    return stored_curation(lambda query, /, **parameters: list(store.read(query, parameters)))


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


def affirming(store: Store, facts: Collection[str]) -> Iterator[Row]:
    """The statements that affirm these facts, as stored, in the order of their texts."""
    query = f"""UNWIND $facts AS wanted MATCH (n:Statement)
        WHERE n.fact = wanted AND n.assertion = 'affirmed'
        RETURN {columns(properties("Statement"))} ORDER BY document, sentence_start, id"""
    return store.read(query, {"facts": list(facts)}) if facts else iter(())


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
        documents=_count(store, "MATCH (:Document)"),
        entities=_count(store, "MATCH (:Entity)"),
        facts=_count(store, _FACTS) if facts is None else facts,
        statements=_count(store, "MATCH (:Statement)"),
        failed=_count(store, "MATCH (n:Source) WHERE n.error <> ''"),
    )


def _count(store: Store, match: str, **parameters: str) -> int:
    (row,) = store.read(f"{match} RETURN count(*) AS n", parameters)
    return int(row["n"])
