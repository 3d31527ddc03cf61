import random
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace

import ladybug
import pytest

from graph import curating, embedded, queries
from graph.embedded import EmbeddedStore
from graph.errors import GraphError
from graph.model import AssertedMention, Source, Term
from graph.writing import write
from tests.graph.samples import PREDICATES, check_random_history, document, everything, put


def test_the_graph_stays_right_across_checkpoints(tmp_path):
    dice, stores = random.Random(2), [EmbeddedStore(tmp_path / "graph")]
    stores[0].declare(PREDICATES)

    def sometimes_reopened():
        if dice.random() < 0.4:
            stores.pop().close()
            stores.append(EmbeddedStore(tmp_path / "graph"))
        return stores[0]

    check_random_history(dice, sometimes_reopened, steps=15, statements=300, entities=30)
    stores.pop().close()


def test_a_running_query_and_an_open_snapshot_hold_up_no_write(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "_LONGEST_LOG", 0)  # a checkpoint before each write
    endless = "MATCH (a:Statement), (b:Statement), (c:Statement), (d:Statement), (e:Statement)"
    endless += " WHERE a.id + b.id = c.id + d.id + e.id RETURN count(*)"
    with closing(EmbeddedStore(tmp_path / "graph")) as store:
        store.declare(PREDICATES)
        put(store, a=document(*["痛风 药物治疗 别嘌醇 0.5"] * 200))
        with ladybug.Connection(store._database, embedded._QUERY_THREADS) as connection:
            slow = threading.Thread(
                target=pytest.raises, args=(RuntimeError, connection.execute, endless)
            )
            connection.set_query_timeout(120_000)
            slow.start()
            with store.snapshot() as ask:
                for name in "bc":
                    put(store, **{name: document(f"痛风 药物治疗 {name} 0.5")})
                assert ask("MATCH (:Entity)-[f]->(:Entity) RETURN count(*) AS n") == [{"n": 1}]
            assert queries.counts(store).facts == 3
            assert slow.is_alive()
            connection.interrupt()
            slow.join()


def test_an_idle_writer_folds_its_log_into_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "_IDLE_SECONDS", 0.05)
    with closing(EmbeddedStore(tmp_path / "graph")) as store:
        store.declare(PREDICATES)
        put(store, a=document("罕见病 药物治疗 别嘌醇 0.5"))
        deadline = time.monotonic() + 60
        while "罕见病".encode() not in (tmp_path / "graph").read_bytes():
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_crash_loses_no_committed_document(tmp_path, pytestconfig):
    script = f"""
import os, pathlib
from graph.embedded import EmbeddedStore
from tests.graph.samples import PREDICATES, document, put
store = EmbeddedStore(pathlib.Path({str(tmp_path / "graph")!r}))
store.declare(PREDICATES)
put(store, a=document("痛风 药物治疗 别嘌醇 0.5"))
with store.transaction() as run:
    run("MATCH (e:Entity) DETACH DELETE e")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath).returncode == 9
    for read_only in (True, False):
        with closing(EmbeddedStore(tmp_path / "graph", read_only)) as store:
            assert [fact.object for fact in queries.facts(store)] == ["别嘌醇"]


def test_a_checkpoint_that_fails_after_a_long_query_loses_nothing(tmp_path, pytestconfig):
    script = f"""
import pathlib, resource
from graph import embedded
from tests.graph.samples import PREDICATES, document, put
store = embedded.EmbeddedStore(pathlib.Path({str(tmp_path / "graph")!r}))
store.declare(PREDICATES)
put(store, a=document("痛风 药物治疗 别嘌醇 0.5"))
embedded._LONGEST_LOG = 1
with store.snapshot():
    put(store, b=document("痛风 药物治疗 布洛芬 0.5"))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
put(store, c=document("痛风 药物治疗 非布司他 0.5"))
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert "the disk is full" in done.stderr
    with closing(EmbeddedStore(tmp_path / "graph", read_only=True)) as store:
        assert {fact.object for fact in queries.facts(store)} == {"别嘌醇", "布洛芬"}


def test_erasing_clears_removed_text_from_the_files_and_keeps_all_else(tmp_path):
    path = tmp_path / "it's [1] 数据*" / "graph"
    kept = document("痛风 药物治疗 别嘌醇 0.5", "痛风 相关（导致） 肾病 0.5")
    kept = replace(kept, mentions=(AssertedMention(kept.statements[0].object),))
    with closing(EmbeddedStore(path)) as store:
        store.declare(PREDICATES)
        put(store, a=document("罕见病 药物治疗 别嘌醇 0.5"), b=kept)
        write(store, [Source("c", "c", kept.id, metadata=["科室=内科", ""])])
        curating.put_vocabulary(store, "表", [Term("痛风", "痛风", "M10")])
    assert "罕见病".encode() in path.read_bytes()
    with closing(EmbeddedStore(path)) as store:
        store.erase_on_close()
        write(store, drop=["a"])
        before = everything(store), queries.curation(store).terms
        half_read = queries.facts(store)
        next(half_read)
    assert not any("罕见病".encode() in file.read_bytes() for file in path.parent.iterdir())
    with closing(EmbeddedStore(path)) as store:
        assert (everything(store), queries.curation(store).terms) == before
        write(store, drop=["b", "c"])
        assert not any(everything(store))


def test_reading_an_absent_graph_creates_nothing(tmp_path):
    with closing(EmbeddedStore(tmp_path / "data" / "graph", read_only=True)) as store:
        assert list(queries.facts(store)) == []
    assert list(tmp_path.iterdir()) == []


def test_a_graph_whose_creation_was_cut_short_reads_as_empty(tmp_path):
    ladybug.Database(tmp_path / "graph", max_db_size=1 << 30).close()
    with closing(EmbeddedStore(tmp_path / "graph", read_only=True)) as store:
        assert list(queries.facts(store)) == []


def test_a_newer_format_is_refused(tmp_path):
    with closing(EmbeddedStore(tmp_path / "graph")) as store:
        store.declare(PREDICATES)
        put(store, a=document("痛风 药物治疗 别嘌醇 0.5"))
        with store.transaction() as run:
            run("MATCH (m:KgMeta) SET m.format = 99")
    with pytest.raises(GraphError, match="format 99; upgrade"):
        EmbeddedStore(tmp_path / "graph")


def test_a_file_that_is_no_graph_is_named_and_left_alone(tmp_path):
    (tmp_path / "graph").write_bytes(b"notes" * 2000)
    with pytest.raises(GraphError, match="cannot open the graph at"):
        EmbeddedStore(tmp_path / "graph")
    assert (tmp_path / "graph").read_bytes() == b"notes" * 2000


def test_readers_share_the_file_and_a_writer_has_it_alone(tmp_path):
    path = tmp_path / "graph"
    with closing(EmbeddedStore(path)), pytest.raises(GraphError, match="in use"):
        EmbeddedStore(path, read_only=True)
    readers = [EmbeddedStore(path, read_only=True) for _ in range(2)]
    with pytest.raises(GraphError, match="in use"):
        EmbeddedStore(path)
    for reader in readers:
        reader.close()
    EmbeddedStore(path).close()
