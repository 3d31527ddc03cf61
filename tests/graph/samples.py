"""Small documents for the stores, and a check of a store against plain Python."""

import hashlib
from collections import defaultdict
from dataclasses import replace

from graph import queries
from graph.model import Counts, Document, Mention, Source, Statement
from graph.writing import write

OBJECT_TYPES = {"药物治疗": "药物", "临床表现": "症状", "相关（导致）": "疾病"}
PREDICATES = list(OBJECT_TYPES)


def document(*lines):
    """Each line is one statement: subject predicate object confidence [assertion [limit]]."""
    text, statements = "", []
    for line in lines:
        subject, predicate, object_, confidence, assertion = [*line.split(), "affirmed"][:5]
        limit = "".join(line.split()[5:])
        start, at = len(text), len(text) + len(subject) + len(predicate) + 2
        text += line + "\n"
        statements.append(
            Statement(
                Mention(subject, subject, "疾病", start, start + len(subject)),
                predicate,
                Mention(
                    object_, object_, OBJECT_TYPES.get(predicate, "其他"), at, at + len(object_)
                ),
                float(confidence),
                assertion,
                start,
                len(text) - 1,
                limited_to=limit,
                page=len(statements) or None,
            )
        )
    id_ = hashlib.sha256(text.encode()).hexdigest()
    return Document(id_, "标题", text, "1", "test", tuple(statements))


def put(store, **documents):
    sources = [Source(name, name, held.id) for name, held in documents.items()]
    return write(store, sources, list(documents.values()))


def everything(store):
    """The whole graph but for its bookkeeping, to compare."""
    patterns = [
        "(a:Entity) RETURN a",
        "(a:Entity)-[f]->(b:Entity) RETURN a.id, f, b.id",
        "(a:Entity)<-[:SUBJECT]-(n:Statement)-[:OBJECT]->(b:Entity) RETURN a.id, n, b.id",
        "(n:Statement)-[:FOUND_IN]->(d:Document) RETURN n.id, d.id",
        "(d:Document)-[m:MENTIONS]->(e:Entity) RETURN d.id, m, e.id",
        "(s:Source)-[:HOLDS]->(d:Document) RETURN s, d",
    ]

    def plain(row):
        return repr([sorted(v.items()) if isinstance(v, dict) else v for v in row.values()])

    return [sorted(map(plain, store.read(f"MATCH {pattern}", {}))) for pattern in patterns]


def check_random_history(random, next_store, steps, statements=6, entities=5):
    """Adds, replaces, swaps and drops sources at random, and checks the graph after each step."""

    def line():
        subject, object_ = (f"名{n}" for n in random.sample(range(entities), 2))
        assertion = random.choice(["affirmed"] * 3 + ["negated"])
        return f"{subject} {random.choice(PREDICATES)} {object_} {random.random():.2f} {assertion}"

    pool = [document(*(line() for _ in range(random.randint(0, statements)))) for _ in range(9)]
    pool[::3] = [replace(d, id=d.id + "r", kind="record") for d in pool[::3]]
    held = {}
    for _ in range(steps):
        store = next_store()
        names = random.sample("abcdef", 4)
        changed = {name: random.choice(pool) for name in names[: random.randint(0, 2)]}
        dropped = names[2 : random.randint(2, 4)]
        sources = [Source(name, name, d.id) for name, d in changed.items()]
        write(store, sources, list(changed.values()), dropped)
        held = {name: d for name, d in {**held, **changed}.items() if name not in dropped}
        _check(store, set(held.values()))


def _check(store, documents):
    statements = [(d.id, s) for d in documents for s in d.statements]
    affirming = defaultdict(list)
    for id_, s in statements:
        if s.assertion == "affirmed":
            affirming[s.subject.entity, s.predicate, s.object.entity].append((s.confidence, id_))
    records = {d.id for d in documents if d.kind == "record"}
    expected = [
        (*key, len(found), max(found)[0], len(ids - records), len(ids & records))
        for key, found in sorted(affirming.items())
        for ids in [{id_ for _, id_ in found}]
    ]
    assert expected == [
        (f.subject_id, f.predicate, f.object_id, f.support, f.confidence, f.references, f.records)
        for f in queries.facts(store)
    ]
    entities = {m.entity for _, s in statements for m in (s.subject, s.object)}
    counts = Counts(len(documents), len(entities), len(expected), len(statements), 0)
    assert queries.counts(store) == counts
    linked = """MATCH (s:Entity)<-[:SUBJECT]-(n:Statement)-[:OBJECT]->(o:Entity),
        (n)-[:FOUND_IN]->(d:Document) RETURN d.id AS d, s.id AS s, o.id AS o"""
    assert sorted(tuple(row.values()) for row in store.read(linked, {})) == sorted(
        (id_, s.subject.entity, s.object.entity) for id_, s in statements
    )
