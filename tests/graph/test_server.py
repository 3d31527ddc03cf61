"""The graph in a Neo4j database that the user has other things in."""

import threading
from contextlib import closing

import neo4j
import pytest

from graph import claims, queries, server
from graph.errors import GraphError, UnavailableError
from graph.model import Counts
from graph.server import Neo4jStore
from graph.writing import write
from tests.graph.samples import document, everything, put

GOUT = document("痛风 药物治疗 别嘌醇 0.5")


@pytest.fixture
def user(empty_neo4j):
    """Runs the user's own Cypher."""
    uri, *auth = empty_neo4j.values()
    with neo4j.GraphDatabase.driver(uri, auth=tuple(auth)) as driver:
        yield lambda query, **given: [r.data() for r in driver.execute_query(query, given).records]
        driver.execute_query("DROP CONSTRAINT mine IF EXISTS")


@pytest.fixture
def opened(empty_neo4j):
    return lambda **options: closing(Neo4jStore(*empty_neo4j.values(), **options))


def test_the_users_nodes_may_have_our_labels_and_ids(user, opened):
    user("CREATE CONSTRAINT mine FOR (n:Chunk) REQUIRE n.id IS UNIQUE")
    user(
        """CREATE (a:Entity:疾病 {id: '痛风', name: '痛风', mine: 1}),
            (:Entity {id: '痛风', mine: 2}),
            (a)-[:药物治疗 {support: 9, records: 9}]->(b:Entity {id: '别嘌醇', mine: 3}),
            (:Source {id: 'a', file: 'a', error: '!', mine: 4})
                -[:HOLDS]->(d:Document {id: $id, mine: 5}),
            (:Statement {id: $id + ':0', mine: 6})-[:FOUND_IN]->(d)-[:MENTIONS]->(b)""",
        id=GOUT.id,
    )
    theirs = """MATCH (n) WHERE n.mine > 0 OPTIONAL MATCH (n)-[r]-(m)
        RETURN labels(n), n, type(r), properties(r), m.mine ORDER BY n.mine, m.mine"""
    before = user(theirs)
    with opened() as store:
        assert queries.counts(store) == Counts(0, 0, 0, 0, 0)
        put(store, a=GOUT)
        assert queries.counts(store) == Counts(1, 2, 1, 1, 0)
        assert user(theirs) == before
        documented = "MATCH (:Entity:疾病)-[f:药物治疗]->(:Entity) RETURN f.support AS n ORDER BY n"
        assert user(documented) == [{"n": 1}, {"n": 9}]
        write(store, drop=["a"])
        assert queries.counts(store) == Counts(0, 0, 0, 0, 0)
    assert user(theirs) == before


def test_the_users_edges_to_our_nodes_outlast_them_and_find_them_again(user, opened):
    notes = "MATCH (:Note)-[r]->(n) RETURN elementId(r) AS edge, labels(n) AS labels, n"
    with opened() as store:
        put(store, a=GOUT)
        before = everything(store)
        user("MATCH (n:Source|Document|Statement|Entity) CREATE (:Note)-[:ABOUT]->(n)")
        edges = {row["edge"] for row in user(notes)}
        write(store, drop=["a"])
        assert queries.counts(store) == Counts(0, 0, 0, 0, 0)
        left = user(notes)
        assert {row["edge"] for row in left} == edges
        assert all(r["labels"] == ["KgRemoved"] and r["n"].keys() == {"id", "was"} for r in left)
        put(store, a=GOUT)
        assert everything(store) == before
    assert user("MATCH (n:KgRemoved) RETURN n.was AS was") == [{"was": "Statement"}]
    assert user("MATCH (:Note)-->(n:Entity:药物) RETURN n.name AS name") == [{"name": "别嘌醇"}]


def test_the_users_edges_and_properties_among_our_entities_stay(user, opened):
    with opened() as store:
        put(store, a=GOUT)
        user("""MATCH (a:疾病)-[f]->(b:药物) SET a.note = 1, f.note = 2, a:Mine
            CREATE (a)-[:药物治疗 {note: 3}]->(b), (b)-[:LIKE {note: 4}]->(a)""")
        put(store, b=document("痛风 药物治疗 别嘌醇 0.7"))
        notes = "MATCH (a:Mine {note: 1})-[f]-(:Entity) RETURN f.note AS note, f.support AS n"
        assert {tuple(row.values()) for row in user(notes)} == {(2, 2), (3, None), (4, None)}
        assert [fact.support for fact in queries.facts(store)] == [2]
        write(store, drop=["a", "b"])
    assert user("MATCH ()-[f]->() RETURN f.note AS n ORDER BY n") == [{"n": 3}, {"n": 4}]


@pytest.mark.parametrize("on", ["Document.title", "Statement.predicate"])
def test_a_constraint_that_our_nodes_would_break_is_refused_first(user, opened, on):
    label, key = on.split(".")
    user(f"CREATE CONSTRAINT mine FOR (n:{label}) REQUIRE n.{key} IS UNIQUE")
    with pytest.raises(GraphError, match=f"constraint mine on :{label}.*database of its own"):
        opened()
    assert user("MATCH (n) RETURN n") == []
    with opened(read_only=True) as store:
        assert queries.counts(store).documents == 0


def test_a_constraint_on_a_type_is_refused_before_anything_is_written(user, opened):
    user("CREATE CONSTRAINT mine FOR (n:药物) REQUIRE n.name IS UNIQUE")
    with opened() as store:
        with pytest.raises(GraphError, match="constraint mine on :药物"):
            put(store, a=GOUT)
        assert not any(everything(store))


@pytest.mark.parametrize("on", ["Document.id", "Entity.uuid"])
def test_a_constraint_that_they_cannot_break_is_no_hindrance(user, opened, on):
    label, key = on.split(".")
    user(f"CREATE CONSTRAINT mine FOR (n:{label}) REQUIRE n.{key} IS UNIQUE")
    with opened() as store:
        assert put(store, a=GOUT) == [GOUT]
    assert user("SHOW CONSTRAINTS YIELD name WHERE name = 'mine' RETURN name")


def test_a_frozen_writer_loses_the_lock(opened, monkeypatch):
    with opened() as store:
        with monkeypatch.context() as patch, pytest.raises(UnavailableError):  # noqa: PT012
            patch.setattr(server, "_WRITE_SECONDS", 1)
            with store.transaction() as run:
                patch.undo()
                other = threading.Thread(target=put, args=[store], kwargs={"a": GOUT})
                other.start()
                other.join(120)
                run("MATCH (n:Entity) DETACH DELETE n")
        assert queries.counts(store) == Counts(1, 2, 1, 1, 0)


def test_a_claim_is_staked_once_and_ends_those_for_other_content(opened):
    first, alike, later = (
        claims.Claim(job, "/a", stamp, "指南", None) for job, stamp in ("1x", "2x", "3y")
    )
    with opened() as store:
        claims.stake(store, [first])
        claims.stake(store, [first, alike])
        assert sorted(claims.under(store, "/a"), key=lambda c: c.job) == [first, alike]
        claims.stake(store, [later])
        assert claims.under(store, "/a") == [later]
