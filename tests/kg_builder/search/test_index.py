"""The index says what the store says, whatever has happened to the graph."""

import random
import time
from contextlib import suppress
from dataclasses import astuple, replace

from graph import changes, queries
from graph.model import Source
from graph.writing import write
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.search import index
from kg_builder.search.explorer import Explorer
from kg_builder.search.model import Query
from tests.graph.samples import document
from tests.kg_builder.search.conftest import add, triples

PREDICATES = ["药物治疗", "临床表现", "鉴别诊断"]
NAMES = [f"名{n}" for n in range(6)]


def random_document(dice):
    def line():
        subject, object_ = dice.sample(NAMES, 2)
        assertion = dice.choice(["affirmed"] * 4 + ["negated", "possible"])
        return f"{subject} {dice.choice(PREDICATES)} {object_} {dice.random():.1f} {assertion}"

    made = document(*(line() for _ in range(dice.randint(1, 9))))
    statements = (replace(s, symmetric=s.predicate == "鉴别诊断") for s in made.statements)
    return replace(made, statements=tuple(statements), kind=dice.choice(["reference", "record"]))


def change(graph, dice, pool):
    name, other, held = *dice.sample("abcde", 2), dice.choice(pool)
    source = Source(name, name, held.id, collection=dice.choice(["", "甲", "乙"]))
    write(graph.store, [source], [held], [other] if dice.random() < 0.3 else [])
    review, (subject, object_) = graph.review, dice.sample(NAMES, 2)
    with suppress(KgError):
        if (luck := dice.random()) < 0.2:
            review.merge(subject, into=object_)
        elif luck < 0.45 and review.decisions():
            review.undo(dice.choice(review.decisions()).id)
        elif luck < 0.8 and (facts := list(graph.facts())):
            dice.choice([review.accept, review.reject])(*astuple(dice.choice(facts))[:3])


def test_the_index_follows_a_random_history(store_settings):
    dice = random.Random(1)
    pool = [random_document(dice) for _ in range(7)]
    with KnowledgeGraph() as graph:
        graph.store.declare(PREDICATES)
        indexed, direct = Explorer(graph.store), Explorer(graph.store)
        indexed.index.refresh()
        for _ in range(14):
            change(graph, dice, pool)
            stored = [
                astuple(fact) for fact in queries.best_facts(graph.store, 1_000, queries.Filter())
            ]
            assert [astuple(fact)[:-2] for fact in indexed.stream(Query())] == stored
            for query in [
                Query(collection=dice.choice("甲乙"), type="药物", min_confidence=0.3),
                Query(dice.choice(NAMES), collection="甲"),
                Query(subject=dice.choice(NAMES), predicate=dice.choice(PREDICATES)),
                dice.choice([Query(document=dice.choice(pool).id), Query(assertion="negated")]),
            ]:
                assert indexed.find(query) == direct.find(query), query
            entities = queries.entities(graph.store, "MATCH (n:Entity)", {})
            known = indexed.index.snapshot().table.entities.values()
            assert {e.id: e for e in known} == {e.id: e for e in entities}
        assert not direct.index.is_loaded


def test_an_index_that_the_log_has_left_behind_starts_again(graph, monkeypatch):
    monkeypatch.setattr(changes, "_KEPT", 2)
    graph.explorer.index.refresh()
    write(graph.store, drop=["/教材/内科.md"])
    for number in range(5):
        add(graph, f"新{number}", "", [f"病{number} 临床表现 咯血 0.5"])
    assert len(list(graph.store.read("MATCH (c:KgChange) RETURN c.id", {}))) < 4
    assert [fact.subject for fact in graph.search("咯血")] == [f"病{n}" for n in range(5)]
    assert graph.explorer.suggest("肺结核") == []


def test_a_large_index_is_kept_current_in_the_background(graph, monkeypatch):
    monkeypatch.setattr(index, "SMALL", 0)
    graph.explorer.prepare()
    graph.explorer.index.refresh()
    add(graph, "新", "", ["霍乱 临床表现 腹泻 0.4"])
    deadline = time.monotonic() + 60
    while not (found := graph.search("hl")) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert triples(found) == ["霍乱 临床表现 腹泻"]
    graph.review.reject("霍乱", "临床表现", "腹泻")
    assert graph.search("hl") == []
