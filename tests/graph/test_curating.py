"""Vocabularies and decisions, on both stores."""

import random
from dataclasses import replace

import pytest

from graph import curating, queries
from graph.errors import GraphError
from graph.model import AssertedMention, Decision, Term, Vocabulary
from graph.writing import write
from tests.graph.samples import PREDICATES, document, everything, put

SYMMETRIC = "相关（导致）"  # only in these tests


@pytest.fixture(autouse=True)
def _declared(store):
    store.declare(PREDICATES)


def decision(action, subject, predicate, object_):
    id_ = f"{action} {subject} {predicate} {object_}"
    ends = subject, object_
    return Decision(id_, action, subject, predicate, object_, *ends, predicate == SYMMETRIC, "")


def facts(store):
    return [(f.subject, f.predicate, f.object, f.support) for f in queries.facts(store)]


def test_a_vocabulary_gives_codes_and_joins_synonyms(store):
    put(store, a=document("喘病 药物治疗 沙丁胺醇 0.5", "哮喘 药物治疗 沙丁胺醇 0.7"))
    before = everything(store)
    curating.put_vocabulary(store, "乙", [Term("哮喘", "支气管哮喘", "J45", ("喘病",))])
    assert facts(store) == [("支气管哮喘", "药物治疗", "沙丁胺醇", 2)]
    entity = queries.entity(store, "哮喘")
    assert (entity.code, entity.aliases) == ("J45", ["哮喘", "喘病"])
    assert queries.entity(store, "沙丁胺醇").code is None

    curating.put_vocabulary(store, "丙", [Term("哮喘", "哮喘", "X1"), Term("痛风", "痛风", "M10")])
    assert queries.vocabularies(store) == [Vocabulary("丙", 2), Vocabulary("乙", 1)]
    assert queries.entity(store, "哮喘").code == "X1"
    assert queries.entity(store, "痛风") is None

    for name in "乙丙":
        curating.drop_vocabulary(store, name)
    assert everything(store) == before
    with pytest.raises(GraphError, match="no vocabulary 乙"):
        curating.drop_vocabulary(store, "乙")


def test_the_last_verdict_holds_for_later_documents_and_follows_a_merge(store):
    put(store, a=document("喘病 药物治疗 普萘洛尔 0.5"))
    rejection = decision("reject", "喘病", "药物治疗", "普萘洛尔")
    curating.decide(store, rejection)
    write(store, drop=["a"])
    put(store, b=document("喘病 药物治疗 普萘洛尔 0.6", "哮喘 药物治疗 普萘洛尔 0.6"))
    assert facts(store) == [("哮喘", "药物治疗", "普萘洛尔", 1)]
    curating.decide(store, decision("merge", "喘病", "", "哮喘"))
    assert (facts(store), queries.counts(store).statements) == ([], 2)
    acceptance = decision("accept", "哮喘", "药物治疗", "普萘洛尔")
    curating.decide(store, acceptance)
    assert [(f.support, f.accepted) for f in queries.facts(store)] == [(2, True)]
    curating.undo(store, [acceptance.id, rejection.id])
    assert [(f.support, f.accepted) for f in queries.facts(store)] == [(2, False)]


def sample(random):
    names = [f"名{n}" for n in range(6)]

    def one():
        lines = [
            f"{a} {random.choice(PREDICATES)} {b} 0.5 {random.choice(['', '', 'negated'])}"
            for a, b in (random.sample(names, 2) for _ in range(5))
        ]
        made = document(*lines)
        statements = [replace(s, symmetric=s.predicate == SYMMETRIC) for s in made.statements]
        mentions = tuple(AssertedMention(s.object, s.assertion) for s in statements[3:])
        return replace(made, statements=tuple(statements[:4]), mentions=mentions)

    return names, {source: one() for source in "abc"}


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_documents_vocabularies_and_decisions_shows(store, seed):
    chance = random.Random(seed)
    names, documents = sample(chance)
    a, b, c, d = chance.sample(names, 4)
    vocabularies = {
        "一": [Term(a, a + "病", "A", (b,)), Term(c, c, "C")],
        "二": [Term(b, b, "B", (a,))],
    }
    stated = documents["a"].statements[0]
    decisions = [
        decision("merge", c, "", d),
        decision("reject", stated.subject.entity, stated.predicate, stated.object.entity),
    ]
    steps = [
        *(lambda n=n: put(store, **{n: documents[n]}) for n in documents),
        *(lambda n=n: curating.put_vocabulary(store, n, vocabularies[n]) for n in vocabularies),
        *(lambda made=made: curating.decide(store, made) for made in decisions),
    ]
    results = []
    for order in (steps, steps[::-1], chance.sample(steps, len(steps))):
        for step in order:
            step()
        results.append(everything(store))
        write(store, drop=list(documents))
        assert not any(everything(store))
        curating.undo(store, [made.id for made in decisions])
        for name in vocabularies:
            curating.drop_vocabulary(store, name)
    assert all(results[0])
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("seed", range(3))
def test_splitting_restores_what_merging_changed(store, seed):
    chance = random.Random(seed)
    names, documents = sample(chance)
    put(store, **documents)
    before = everything(store)
    chance.shuffle(names)
    merges = [decision("merge", names[i], "", chance.choice(names[i + 1 :])) for i in range(3)]
    for merge in merges:
        curating.decide(store, merge)
        found = list(queries.facts(store))
        assert queries.entity(store, merge.subject_id) is None
        assert all(f.subject_id != f.object_id for f in found)
        assert all(f.subject_id < f.object_id for f in found if f.predicate == SYMMETRIC)
    for merge in chance.sample(merges, len(merges)):
        curating.undo(store, [merge.id])
    assert everything(store) == before
