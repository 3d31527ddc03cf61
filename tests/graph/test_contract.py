"""What both stores must do alike."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import ladybug
import neo4j
import pytest

from graph import queries, sources
from graph.errors import GraphError, MissingDocumentError
from graph.model import AssertedMention, Counts, Source
from graph.server import Neo4jStore
from graph.store import EACH
from graph.writing import write
from tests.graph.samples import PREDICATES, check_random_history, document, put


@pytest.fixture(autouse=True)
def _declared(store):
    store.declare(PREDICATES)


def triples(facts):
    return [(fact.subject, fact.predicate, fact.object) for fact in facts]


def test_an_empty_graph_answers_every_question(store):
    assert queries.counts(store) == Counts(0, 0, 0, 0, 0)
    assert queries.entity(store, "痛风") is None
    assert list(store.read("MATCH ()-[f:`相关（导致）`]->() RETURN f", {})) == []


def test_a_fact_counts_its_affirmed_statements_and_their_documents(store):
    put(store, a=document("痛风 药物治疗 秋水仙碱 0.5", "痛风 药物治疗 秋水仙碱 0.75"))
    put(store, b=document("痛风 药物治疗 秋水仙碱 0.6", "痛风 药物治疗 秋水仙碱 0.99 negated"))
    put(store, c=replace(document("痛风 药物治疗 秋水仙碱 0.4"), kind="record"))
    (fact,) = queries.facts(store)
    assert (fact.support, fact.references, fact.records, fact.confidence) == (4, 2, 1, 0.75)
    query = (
        "MATCH (d:Entity)-[f:药物治疗]->(m:Entity) RETURN d.name AS d, type(f) AS f, m.type AS m"
    )
    assert list(store.read(query, {})) == [{"d": "痛风", "f": "药物治疗", "m": "药物"}]


def test_a_denial_is_evidence_but_no_fact(store):
    put(store, a=document("哮喘 药物治疗 普萘洛尔 0.9 negated"))
    assert queries.counts(store) == Counts(1, 2, 0, 1, 0)
    (evidence,) = queries.evidence(store, "哮喘", "药物治疗", "普萘洛尔", 10)
    assert evidence.assertion == "negated"
    assert (evidence.subject_text, evidence.object_text) == ("哮喘", "普萘洛尔")
    assert evidence.sentence[evidence.object_start : evidence.object_end] == "普萘洛尔"


def test_a_document_lasts_as_long_as_a_source_holds_it(store):
    same = document("痛风 药物治疗 秋水仙碱 0.5")
    assert put(store, a=same) == [same]
    assert put(store, b=same) == []
    assert [fact.support for fact in queries.facts(store)] == [1]
    write(store, drop=["a"])
    assert queries.counts(store) == Counts(1, 2, 1, 1, 0)
    write(store, drop=["b"])
    assert queries.counts(store) == Counts(0, 0, 0, 0, 0)


def test_another_version_replaces_the_statements_for_every_source(store):
    first = document("痛风 药物治疗 秋水仙碱 0.5")
    put(store, a=first, b=first)
    put(store, a=replace(first, version="2", statements=()))
    assert queries.counts(store) == Counts(1, 0, 0, 0, 0)
    assert sources.current(store, [first.id], "2") == {first.id}
    assert list(store.read("MATCH (:Source)-[:HOLDS]->() RETURN count(*) AS n", {})) == [{"n": 2}]


def test_an_entity_takes_its_best_supported_type(store):
    put(store, a=document("肺炎 临床表现 贫血 0.5"))
    put(store, b=document("贫血 药物治疗 铁剂 0.5", "贫血 临床表现 乏力 0.5"))
    assert queries.entity(store, "贫血").type == "疾病"
    write(store, drop=["b"])
    assert queries.entity(store, "贫血").type == "症状"
    if isinstance(store, Neo4jStore):
        (row,) = store.read("MATCH (e:Entity {id: '贫血'}) RETURN labels(e) AS labels", {})
        assert set(row["labels"]) == {"Entity", "KgEntity", "症状"}


def test_a_write_that_fails_leaves_nothing(store):
    put(store, a=document("痛风 药物治疗 秋水仙碱 0.5"))
    before = list(queries.facts(store)), queries.counts(store)
    with pytest.raises(GraphError, match="backtick"):
        put(store, a=document("痛风 药物治疗 别嘌醇 0.5", "痛风 x`y 非布司他 0.5"))
    with pytest.raises(MissingDocumentError):
        write(store, [Source("a", "a", document="absent")])
    assert (list(queries.facts(store)), queries.counts(store)) == before


def test_names_and_metadata_stay_text(store):
    odd = "'})-[`\\\"$x;//😀"
    held = document(f"{odd} 药物治疗 [1,2] 0.5", '{"a":1} 药物治疗 null 0.5')
    source = Source(odd, odd, held.id, metadata=["科室=内科", odd], collection='{"a": 1}')
    write(store, [source, Source("b", "b", held.id, collection="[1]")], [held])
    assert queries.entity(store, '{"a":1}').name == '{"a":1}'
    assert (odd, "药物治疗", "[1,2]") in triples(queries.facts(store))
    assert sources.under(store, odd) == [source]


def test_a_folder_does_not_take_in_its_namesakes(store):
    write(store, [Source(file, file) for file in ("/d/a/1.md", "/d/ab/2.md", "/d/a.md")])
    assert [source.file for source in sources.under(store, "/d/a")] == ["/d/a/1.md"]


def test_the_graph_depends_on_its_sources_alone(store):
    check_random_history(random.Random(1), lambda: store, steps=25)


def test_writers_on_the_same_entities_lose_and_double_nothing(store):
    def one(number):
        put(
            store,
            **{str(number): document("肺炎 临床表现 发热 0.5", f"病{number} 临床表现 发热 0.5")},
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(one, range(12)))
    assert Counter(fact.support for fact in queries.facts(store)) == {12: 1, 1: 12}
    assert queries.counts(store).entities == 14


def test_denials_do_not_crowd_out_the_support(store):
    denials = ["哮喘 临床表现 发热 0.9 negated"] * 3
    put(store, a=document(*denials, "哮喘 临床表现 发热 0.5"))
    found = queries.evidence(store, "哮喘", "临床表现", "发热", 2)
    assert [evidence.assertion for evidence in found] == ["affirmed", "negated", "negated"]


def test_a_fact_falls_back_to_its_next_surest_statement(store):
    for name, confidence in zip("abc", (0.9, 0.5, 0.7), strict=True):
        put(store, **{name: document(f"痛风 药物治疗 别嘌醇 {confidence}")})
    for name, left in [("a", [(2, 0.7)]), ("b", [(1, 0.7)]), ("c", [])]:
        write(store, drop=[name])
        assert [(fact.support, fact.confidence) for fact in queries.facts(store)] == left


def test_any_text_is_stored_as_it_is(store):
    controls = "".join(map(chr, range(1, 300)))
    texts = ["", " ", " a ", "None", "null", "[]", "''", "1", "row.id", "$mark", controls, "😀"]
    made = document(*["痛风 药物治疗 别嘌醇 0.1"] * len(texts))
    stated = [
        replace(s, cue=text, section=other, confidence=1 / (len(text) + 3))
        for s, text, other in zip(made.statements, texts, texts[::-1], strict=True)
    ]
    put(store, a=replace(made, statements=tuple(stated)))
    found = queries.evidence(store, "痛风", "药物治疗", "别嘌醇", 99)
    assert {(e.cue, e.section, e.confidence, e.page) for e in found} == {
        (s.cue, s.section, s.confidence, s.page) for s in stated
    }


def test_no_query_of_a_write_scans_the_graph(store, monkeypatch):
    """Else a write would slow down as the graph grows. By the plans, so that nothing is timed."""
    scans = {}
    if isinstance(store, Neo4jStore):
        run = neo4j.Transaction.run

        def operators(plan):
            below = plan.get("children", ())
            return [plan["operatorType"], *(o for child in below for o in operators(child))]

        def explained(self, query, parameters):
            if "UNWIND" in query:
                plan = run(self, f"EXPLAIN {query}", parameters).consume().plan
                scans[query] = any("Scan" in operator for operator in operators(plan))
            return run(self, query, parameters)

        monkeypatch.setattr(neo4j.Transaction, "run", explained)
    else:
        execute = ladybug.Connection.execute

        def explained(self, query, parameters=None):
            if query.startswith("UNWIND"):
                ((plan,),) = execute(self, f"EXPLAIN {query}", parameters).get_all()
                # `rows.along` masks its scans, which a plan does not show.
                narrowed = "OPTIONAL MATCH" in query and "CROSS_PRODUCT" not in plan
                scans[query] = "SCAN_NODE_TABLE" in plan and not narrowed
            return execute(self, query, parameters)

        monkeypatch.setattr(ladybug.Connection, "execute", explained)
    first = document("痛风 药物治疗 别嘌醇 0.5", "痛风 临床表现 发热 0.5")
    put(store, a=replace(first, mentions=(AssertedMention(first.statements[0].object),)))
    put(store, b=document("痛风 药物治疗 别嘌醇 0.6"))
    write(store, drop=["a"])
    assert len(scans) > 15
    assert [query for query, scanning in scans.items() if scanning] == []
    with store.transaction() as ask:
        ask(f"{EACH}MATCH (n:Statement) WHERE n.sentence = row RETURN n.id", rows=["a"])
    assert sum(scans.values()) == 1
