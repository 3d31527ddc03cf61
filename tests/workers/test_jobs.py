"""Jobs as an operator meets them, on real Redis and Neo4j. Each test starts its own workers."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import neo4j
import pytest
import redis
from click.testing import CliRunner

from extractors import BUNDLED_MODEL
from graph import claims
from graph.server import Neo4jStore
from kg_builder import batching, jobs
from kg_builder.cli import main
from kg_builder.knowledge_graph import KnowledgeGraph
from tests import services
from tests.workers import cluster
from tests.workers.cluster import contents, ended, until

RECORD = "入院记录\n\n姓名：张三\n\n主诉：发热3天。\n\n现病史：患者出现发热。电话13800138000"


def kg(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def row(*arguments):
    result = kg(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def waiting(graph):
    return {queue.stage: queue.waiting for queue in jobs.overview(graph.settings)[1]}


def test_no_wait_status_and_cancel_without_a_worker(graph, pages, broker, caplog):
    (pages / "record.txt").write_text(RECORD, "utf-8")
    queued = row("ingest", pages, "--no-wait")
    assert queued["queued"] == row("status")["queued"] == 16
    assert "no worker is listening on read, extract, write" in caplog.text
    shown = kg("status")
    assert queued["job"] in shown.stdout
    assert "no worker is listening" in shown.stderr
    assert kg("worker", "--check").exit_code == 1

    with redis.Redis.from_url(broker["KG_BROKER_URL"]) as client:
        (message, *_) = client.lrange("kg.read", 0, -1)
        assert json.loads(message)["content-type"] == "application/json"
        assert len(message) < 2000
        stored = [client.hget(key, "data") for key in client.keys("kg:task:*")]
        assert len(stored) > 3
        assert not any(data.startswith((b"{", b"x\x01")) for data in stored)  # JSON or zlib

        assert "is not running" in kg("cancel", "typo").stderr
        assert row("cancel") == {"cancelled": queued["job"]}
        assert client.keys("kg:task:*") == []
    assert (row("status")["jobs"][0]["state"], claims.jobs(graph.store)) == ("stopped", set())
    assert "no job is running" in kg("cancel").stderr


def test_status_tells_of_a_job_that_redis_has_lost(graph, pages, broker):
    job = graph.ingest(pages, wait=False).job
    assert "lost" not in kg("status").stderr
    with redis.Redis.from_url(broker["KG_BROKER_URL"]) as client:
        client.flushdb()
    assert f"Redis has lost job {job}" in kg("status").stderr


def test_the_submitter_holds_back_and_ctrl_c_cancels(graph, pages, monkeypatch, caplog):
    monkeypatch.setattr(jobs, "BACKLOG_BYTES", 1)
    monkeypatch.setattr(jobs, "_WARNING_SECONDS", 1)

    def interrupt_when_warned(_):
        if "no worker is listening on read;" in caplog.text:
            assert waiting(graph)["read"] == 1
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        graph.ingest(pages, progress=interrupt_when_warned)
    assert (waiting(graph)["read"], row("status")["queued"]) == (0, 0)
    assert claims.jobs(graph.store) == set()


def test_the_stages_run_apart(graph, settings, pages, undisturbed, tmp_path):
    Path("record.txt").write_text(RECORD, "utf-8")
    graph.ingest(pages, "record.txt", collection="指南", wait=False)
    graph.ingest(pages / "痛风.md", wait=False)  # the same file again: it inherits the collection
    assert graph.remove("record.txt") == 1
    with cluster.worker(tmp_path / "reader", settings, "--queues=read", "--concurrency=1"):
        until(lambda: waiting(graph)["extract"] > 3 and not waiting(graph)["read"])
        assert kg("worker", "--check").exit_code == 0
        cut_off = settings | {"KG_NEO4J_URI": f"bolt://127.0.0.1:{services.free_port()}"}
        with cluster.worker(tmp_path / "extractor", cut_off, "--queues=extract"):
            until(lambda: waiting(graph)["write"] > 3 and not waiting(graph)["extract"])
            assert graph.counts().documents == 0
            with cluster.worker(tmp_path / "writer", settings, "--queues=write"):
                ended(graph)
    assert contents(graph) == undisturbed
    collections = graph.store.read("MATCH (s:Source) RETURN DISTINCT s.collection AS name", {})
    assert list(collections) == [{"name": "指南"}]


def test_what_a_killed_submitter_has_queued_is_written(graph, settings, pages, tmp_path):
    script = """import os, sys
from kg_builder import batching, jobs
from kg_builder.knowledge_graph import KnowledgeGraph
jobs.LEASE_SECONDS, jobs.BACKLOG_BYTES, batching.CHARACTERS = 2, 1, 1
KnowledgeGraph().ingest(sys.argv[1], progress=lambda report: report.ingested and os._exit(9))"""
    with cluster.worker(tmp_path / "w", settings):
        command = [sys.executable, "-c", script, pages]
        assert subprocess.run(command, env=cluster.ENVIRONMENT | settings).returncode == 9
        job = ended(graph)
        assert (job.error, job.counts["ingested"]) == (jobs.ABANDONED, graph.counts().documents)
        assert jobs.ABANDONED in kg("status").stderr
        assert graph.ingest(pages).ingested == 15 - job.counts["ingested"] > 0


def test_a_worker_with_a_damaged_model_stops_and_blames_nothing(graph, settings, pages, tmp_path):
    model = shutil.copytree(BUNDLED_MODEL, tmp_path / "model")
    (model / "tokenizer.json").write_text("{")
    graph.ingest(pages, wait=False)
    with cluster.worker(tmp_path / "w", settings | {"KG_MODEL": str(model)}) as worker:
        worker.process.wait(180)
        assert "the model does not run" in worker.log
    assert (row("status")["queued"], graph.counts().failed) == (15, 0)


def test_four_workers_write_the_same_hubs(graph, settings, tmp_path, monkeypatch):
    diseases = ["肺炎", "流感", "伤寒", "疟疾", "麻疹", "猩红热", "败血症", "肺结核"]
    Path("pages").mkdir()
    for number in range(40):
        text = f"# {diseases[number % 8]}\n\n症状有发热、咳嗽和头痛。\n\n第{number}版。"
        Path("pages", f"{number}.md").write_text(text, "utf-8")
    alone = graph.settings.model_copy(update={"broker_url": None, "neo4j_uri": None})
    with KnowledgeGraph(alone) as embedded:
        embedded.ingest("pages")
        expected = contents(embedded)

    monkeypatch.setattr(batching, "CHARACTERS", 1)
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 60)
    with ExitStack() as running:

        def start(name, queues):
            options = f"--queues={queues}", "--concurrency=1"
            return running.enter_context(cluster.worker(tmp_path / name, settings, *options))

        start("feeder", "read,extract")
        writers = [start(name, "write") for name in "abcd"]
        with ExitStack() as held:
            arrived = [held.enter_context(writer.holding("write")) for writer in writers]
            graph.ingest("pages", wait=False)
            until(lambda: all(processes() for processes in arrived))
        assert ended(graph).counts["ingested"] == 40
        assert not any("failed" in writer.log or "again" in writer.log for writer in writers)
    assert contents(graph) == expected
    assert sum(fact.support for fact in graph.facts() if fact.object == "发热") >= 40


def test_a_command_runs_against_fresh_servers(neo4j_server, broker, pytestconfig, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", " ".join(services.QUICK_START))
    script = """import sys
from kg_builder.ledger import Ledger
from kg_builder.settings import Settings, open_store
nodes = list(open_store(Settings(), read_only=True).read("MATCH (n) RETURN n", {}))
sys.exit(7 + len(nodes) + len(Ledger(Settings().queue_url).jobs()))"""
    command = [sys.executable, "-m", "tests.services", "--", sys.executable, "-c", script]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == 7


def test_services_start_at_once_on_a_new_database(settings):
    uri, user, password = (settings[f"KG_NEO4J_{name}"] for name in ("URI", "USER", "PASSWORD"))
    with neo4j.GraphDatabase.driver(uri, auth=(user, password)) as driver:

        def indexes():
            own = "name STARTS WITH 'kg_' AND owningConstraint IS NULL"
            return {row["name"] for row in driver.execute_query(f"SHOW INDEXES WHERE {own}")[0]}

        for name in indexes():
            driver.execute_query(f"DROP INDEX {name}")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: Neo4jStore(uri, user, password).close(), range(4)))
        assert "kg_claim_job" in indexes()
