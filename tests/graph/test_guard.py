import pytest

from graph import queries
from graph.errors import GraphError
from graph.guard import checked, cypher
from tests.graph.samples import PREDICATES, document, put

REFUSED = [
    "",
    "CREATE (:Entity {id: 'x'})",
    "match (e:Entity) set e.name = 'x'",
    "MATCH (e:Entity) DETACH/**/DELETE e",
    "RETURN 1; MATCH (e) DETACH DELETE e",
    "LOAD FROM 'notes.csv' RETURN *",
    "WITH 1 AS x LOAD CSV FROM 'file:///notes.csv' AS row RETURN row",
    "WITH 1 AS x WHERE x < 1e5LOAD FROM 'notes.csv' RETURN *",
    "WITH 1 AS x // note\rLOAD FROM 'notes.csv' RETURN *",
    "WITH 'a\\u0027 AS x LOAD CSV FROM \"notes.csv\" AS row RETURN row //' AS y RETURN y",
    "COPY (MATCH (e:Entity) RETURN e.name) TO 'notes.csv'",
    "EXPORT DATABASE 'copy'",
    "WITH 1 AS x WHERE x = $1LOAD FROM 'notes.csv' RETURN *",
    "INSTALL fts",
    "CALL dbms.listConfig()",
    "MATCH (e) CALL { WITH e DELETE e } RETURN 1",
    "RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})",
    "RETURN `apoc.version`()",
    "RETURN 'unclosed",
    "RETURN 1 /* unclosed",
]


@pytest.mark.parametrize("query", REFUSED)
def test_all_but_reading_is_refused(query):
    with pytest.raises(GraphError, match=r"^refused"):
        checked(query, {})


@pytest.fixture
def gout(store):
    store.declare(PREDICATES)
    put(store, a=document("痛风 相关（导致） 肾结石 0.5"))
    return store


def test_harmless_queries_run_whatever_words_they_hold(gout):
    for query, value in [
        ("RETURN 'LOAD FROM; DELETE' AS x;", "LOAD FROM; DELETE"),
        ("// CREATE\nRETURN /* ; SET */ 1.5e1 AS x", 15.0),
        ("WITH {load: 2} AS `delete` RETURN `delete`.load AS x", 2),
        ("MATCH (:Entity {name: $name})-[f:`相关（导致）`]->() RETURN f.support AS x", 1),
    ]:
        parameters = {"name": "痛风"} if "$name" in query else {}
        assert list(cypher(gout, query, parameters)) == [{"x": value}]


def test_nodes_and_relationships_come_as_their_properties(gout):
    (row,) = cypher(gout, "MATCH p = (e:Entity)-[f]->(:Entity) RETURN e, f, p")
    assert (row["e"]["name"], row["f"]["support"]) == ("痛风", 1)
    assert [node["name"] for node in row["p"]["nodes"]] == ["痛风", "肾结石"]


def test_a_mistake_is_one_line(gout):
    with pytest.raises(GraphError, match=r"^[^\n]+$"):
        list(cypher(gout, "MATCH (e RETURN e"))


def test_the_transaction_is_read_only_too(gout):
    with pytest.raises(GraphError):
        list(gout.read("MATCH (e:Entity) DETACH DELETE e", {}))
    assert queries.counts(gout).entities == 2
