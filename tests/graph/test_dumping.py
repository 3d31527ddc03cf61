import io
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from graph import contents, curating, dumping, paging, queries
from graph.dumping import DumpError, Size, dump, restore
from graph.embedded import EmbeddedStore
from graph.errors import GraphError
from graph.model import AssertedMention, Decision, Mention, Source, Term
from graph.writing import write
from tests.graph.samples import PREDICATES, document, everything, put

GOUT = document(
    "痛风 药物治疗 秋水仙碱 0.9", "痛风 药物治疗 阿司匹林 0.6 negated", "痛风 临床表现 红肿 0.7"
)
ALIAS = document("高尿酸关节炎 药物治疗 秋水仙素 0.123456789012", '痛风 相关（导致） "肾\\病𠮷" 1')
LONG = document(*(f"肺炎 临床表现 症状{number} 0.5" for number in range(16)))
LIKENESS = document("b 相关（导致） a 0.5")
RECORD = replace(
    LIKENESS,
    kind="record",
    text=LIKENESS.text + "\r\n\u2028\x01 ",
    statements=(
        replace(
            LIKENESS.statements[0], symmetric=True, cue="疑", limited_to="儿童", section="诊断"
        ),
    ),
    mentions=(AssertedMention(Mention("b", "B", "症状", 0, 1), "negated", "无"),),
)


def decision(action, subject, predicate, object_):
    id_ = f"{action} {subject} {object_}"
    return Decision(id_, action, subject, predicate, object_, subject, object_, False, "2025-01-01")


@pytest.fixture(autouse=True)
def _small_pages(monkeypatch):
    monkeypatch.setattr(paging, "_IDS_AT_ONCE", 3)
    monkeypatch.setattr(contents, "_CHARACTERS_AT_ONCE", 100)
    monkeypatch.setattr(dumping, "_BYTES_AT_ONCE", 1_000)


@pytest.fixture
def other(tmp_path):
    with closing(EmbeddedStore(tmp_path / "other")) as opened:
        yield opened


def fill(store):
    store.declare(PREDICATES)
    put(store, gout=GOUT, copy=GOUT, alias=ALIAS, long=LONG, blank=document())
    row = Source("表#1", "表", RECORD.id, "", "f", "病历", "record", "2024", ["科室=内科"], "{}")
    failed = [Source(f"broken{n}", f"broken{n}", error="it is empty") for n in range(4)]
    write(store, [row, Source("long", "long", LONG.id, error="locked"), *failed], [RECORD])
    curating.put_vocabulary(store, "药.csv", [Term("秋水仙碱", "秋水仙碱", "M04", ("秋水仙素",))])
    curating.put_vocabulary(store, "病.csv", [Term("痛风", "痛风", "M10")])
    curating.decide(store, decision("merge", "高尿酸关节炎", "", "痛风"))
    curating.decide(store, decision("reject", "肺炎", "临床表现", "症状1"))
    curating.decide(
        store, replace(decision("accept", "痛风", "临床表现", "红肿"), pairs=["甲\t乙"])
    )


def dumped(store):
    return b"".join(dump(store))


def whole(store):
    with store.snapshot() as ask:
        return everything(store), queries.counts(store), contents.curated(ask)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with closing(EmbeddedStore(tmp_path_factory.mktemp("sample") / "graph")) as source:
        fill(source)
        return dumped(source), whole(source)


def test_a_dump_moves_the_whole_graph_to_either_store(sample, store):
    data, expected = sample
    assert restore(store, io.BytesIO(data)) == Size(5, 22)
    assert whole(store) == expected
    assert dumped(store) == data


def test_a_dump_moves_the_whole_graph_from_either_store(store, other):
    fill(store)
    restore(other, io.BytesIO(dumped(store).replace(b"\n", b"\r\n")))
    assert whole(other) == whole(store)
    for graph in (store, other):  # the statements have kept the names that they had before it
        curating.undo(graph, ["merge 高尿酸关节炎 痛风"])
    assert queries.entity(other, "高尿酸关节炎")
    assert whole(other) == whole(store)


def test_a_dump_is_of_one_moment(store):
    fill(store)
    before, lines = dumped(store), dump(store)
    begun = b"".join(next(lines) for _ in range(3))
    changes = {"drop": ["gout", "copy", "alias", "long", "表#1", "broken3"]}
    writer = threading.Thread(target=write, args=(store,), kwargs=changes)
    writer.start()
    writer.join(2 if store.location.startswith("bolt") else 60)  # on Neo4j it waits for the dump
    assert begun + b"".join(lines) == before
    writer.join()
    assert queries.counts(store).documents == 1


def test_a_damaged_or_foreign_file_changes_nothing(sample, other):
    data, _ = sample
    lines = data.splitlines(keepends=True)
    empty = dumped(other)
    for damaged, cause in [
        *((b"".join(lines[:count]), "cut short") for count in range(1, len(lines))),
        (data[: len(data) // 2], "cut short"),
        (data[:-5], "cut short"),
        (data.replace(b"0.9", b"0.8"), "has been changed"),
        (b"".join(lines[:3] + lines[4:]), "has been changed"),
        (data.replace(b'"sources":', b'"sources"', 1), "line 3 is damaged"),
        (data + data, "one dump at a time"),
        (data.replace(b'"format":1', b'"format":2'), "format 2; upgrade"),
        (b'{"subject": "a"}\n', "not a dump"),
        (b"", "not a dump"),
    ]:
        with pytest.raises(DumpError, match=cause):
            restore(other, io.BytesIO(damaged))
    assert dumped(other) == empty
    assert restore(other, io.BytesIO(empty)) == Size(0, 0)


def test_an_interrupted_import_is_completed_by_the_next(sample, other):
    def interrupt(*_):
        raise KeyboardInterrupt

    data, expected = sample
    with pytest.raises(KeyboardInterrupt):
        restore(other, io.BytesIO(data), interrupt)
    assert 0 < queries.counts(other).documents < 5
    for _ in range(2):
        restore(other, io.BytesIO(data))
        assert whole(other) == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda store: put(store, new=GOUT),
        lambda store: put(store, gout=LONG),
        lambda store: put(store, gout=replace(GOUT, version="2")),
        lambda store: curating.put_vocabulary(store, "药.csv", [Term("甲", "甲")]),
        lambda store: curating.decide(store, decision("merge", "甲", "", "乙")),
    ],
)
def test_a_graph_that_holds_anything_else_is_left_alone(sample, other, change):
    other.declare(PREDICATES)
    change(other)
    before = dumped(other)
    with pytest.raises(DumpError, match="import it into an empty graph"):
        restore(other, io.BytesIO(sample[0]))
    assert dumped(other) == before


def test_a_dump_that_would_lack_something_fails(other):
    other.declare(PREDICATES)
    put(other, gout=GOUT)
    with other.transaction() as run:
        run("MATCH (n:Statement {id: $id}) DETACH DELETE n", id=f"{GOUT.id}:0")
        run("MATCH (:Source)-[h:HOLDS]->() DELETE h")
    with pytest.raises(GraphError, match="1 Source nodes are not linked"):
        dumped(other)
