"""Whatever happens to real workers, Redis and Neo4j, the graph is that of an undisturbed run."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import redis

from graph import claims
from kg_builder import jobs
from tests.workers import cluster
from tests.workers.cluster import contents, ended, until
from tests.workers.faulty import POISONS

GOUT = "# 痛风\n\n可以用秋水仙碱治疗。\n"


@pytest.fixture(scope="module")
def worker(neo4j_server, broker, tmp_path_factory):
    with cluster.worker(tmp_path_factory.mktemp("w") / "w", neo4j_server | broker) as running:
        yield running


@pytest.fixture
def queue(broker):
    with redis.Redis.from_url(broker["KG_BROKER_URL"]) as client:
        yield client


@pytest.fixture
def background():
    pool = ThreadPoolExecutor(1)
    yield pool.submit
    pool.shutdown(wait=False)


def drugs(graph):
    return {fact.object for fact in graph.facts() if fact.predicate == "药物治疗"}


def test_undisturbed_and_leaving_no_text_behind(graph, worker, pages, undisturbed, queue):
    report = graph.ingest(pages)
    assert (report.ingested, report.files_done, report.statements) == (
        15,
        15,
        undisturbed.counts[2],
    )
    assert contents(graph) == undisturbed
    assert graph.ingest(pages).unchanged == 15
    assert worker.log.count(" write ") > 3
    assert worker.log.isascii()
    assert claims.jobs(graph.store) == set()
    counts = {key for key in queue.keys("kg:job:*") if key.count(b":") == 2}
    assert set(queue.keys("kg:*")) == {b"kg:jobs", b"kg:workers", *counts}
    assert all(queue.ttl(key) > 0 for key in counts)


@pytest.mark.parametrize("stage", ["read", "write"])
def test_a_process_is_killed_with_nobody_watching(graph, worker, pages, undisturbed, stage):
    with worker.holding(stage) as waiting:
        graph.ingest(pages, wait=False)
        os.kill(until(waiting)[0], signal.SIGKILL)
    assert ended(graph).counts["ingested"] == 15
    assert contents(graph) == undisturbed


def test_a_slow_document_is_left_to_finish(graph, worker):
    Path("scan.md").write_text(GOUT, "utf-8")
    with worker.holding("read") as waiting:
        graph.ingest("scan.md", wait=False)
        until(waiting)
        time.sleep(2 * jobs.LEASE_SECONDS)
        assert len(waiting()) == 1
    assert ended(graph).counts["ingested"] == 1


def test_no_reason_stays_in_redis_with_nobody_watching(graph, worker, queue):
    Path("t.csv").write_text("甲,乙\n1,2\n", "utf-8")
    with worker.holding("read"):
        graph.ingest("t.csv", wait=False)
    assert (ended(graph).counts["failed"], queue.keys("kg:job:*:*")) == (1, [])
    assert "甲" in graph.failures()[0].error


def test_poison_fails_alone_and_is_retried(graph, worker, pages, undisturbed, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 1)  # each try waits one out
    for stage, poison in POISONS.items():
        (pages / f"痛风-{stage}.md").write_text(f"{GOUT}{poison}有毒。", "utf-8")
    report = graph.ingest(pages)
    assert (report.ingested, report.failed) == (15, 3)
    reasons = {Path(f.source).stem.removeprefix("痛风-"): f.error for f in report.failures}
    assert reasons["read"] == "it stopped its worker, in 4 tries to read it"
    assert reasons["extract"] == "it stopped its worker, in 4 tries to extract it"
    assert reasons["write"].startswith("ValueError")
    assert {source.error for source in graph.failures()} == set(reasons.values())
    assert contents(graph) == undisturbed
    assert "ValueError" in worker.log
    assert worker.log.isascii()

    for stage in POISONS:
        (pages / f"痛风-{stage}.md").write_text(f"{GOUT}{stage}阶段。", "utf-8")
    assert (graph.retry().ingested, graph.counts().failed) == (3, 0)


def test_tasks_are_delivered_twice_and_run_at_once(graph, worker, pages, undisturbed, queue):
    with worker.holding("read") as waiting:
        graph.ingest(pages, wait=False)
        until(lambda: len(waiting()) == 2)
        for message in until(lambda: queue.lrange("kg.read", 0, -1)):
            queue.lpush("kg.read", message)
    assert ended(graph).counts["ingested"] == 15
    assert contents(graph) == undisturbed

    graph.remove(pages / "痛风.md")
    with worker.holding("write") as waiting:
        job = graph.ingest(pages, wait=False).job
        (first,) = until(waiting)
        os.kill(first, signal.SIGSTOP)
        until(lambda: len(waiting()) == 2)
        os.kill(first, signal.SIGCONT)
    until(lambda: worker.log.count(f"write {job}") == 2)
    ended(graph)
    assert contents(graph) == undisturbed


@pytest.mark.parametrize("later", ["replace", "revert", "remove", "cancel"])
def test_a_late_task_changes_nothing(graph, worker, later, monkeypatch):
    page = Path("a.md")
    page.write_text(GOUT, "utf-8")
    graph.ingest(page)
    page.write_text(GOUT.replace("秋水仙碱", "别嘌醇"), "utf-8")
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 600)
    with worker.holding("write") as waiting:
        job = graph.ingest(page, wait=False).job
        (late,) = until(waiting)
        os.kill(late, signal.SIGSTOP)
    try:
        if later == "remove":
            graph.remove(page)
        elif later == "cancel":
            jobs.cancel(graph.settings, graph.store)
        else:
            drug = "秋水仙碱" if later == "revert" else "布洛芬"
            page.write_text(GOUT.replace("秋水仙碱", drug), "utf-8")
            graph.ingest(page)
        before = contents(graph)
    finally:
        os.kill(late, signal.SIGCONT)
    until(lambda: f"write {job}" in worker.log)
    assert contents(graph) == before
    assert drugs(graph) == {"replace": {"布洛芬"}, "remove": set()}.get(later, {"秋水仙碱"})


def test_a_copy_whose_original_goes_meanwhile_is_extracted_after_all(graph, worker):
    for name in ("a.md", "b.md"):
        Path(name).write_text(GOUT, "utf-8")
    graph.ingest("a.md")
    with worker.holding("write") as waiting:
        graph.ingest("b.md", wait=False)
        until(waiting)
        graph.remove("a.md")
    assert (ended(graph).counts["ingested"], drugs(graph)) == (1, {"秋水仙碱"})


def test_redis_restarts(graph, worker, pages, undisturbed, broker, background):
    with worker.holding("extract") as waiting:
        report = background(graph.ingest, pages)
        until(waiting)
        with broker.killed():
            worker.release("extract")
            until(lambda: "cannot use Redis" in worker.log)
    assert report.result(180).failed == 0
    assert contents(graph) == undisturbed


def test_redis_loses_everything(graph, worker, pages, undisturbed, queue, background):
    with worker.holding("write") as waiting:
        report = background(graph.ingest, pages)
        until(waiting)
        queue.flushdb()
    assert report.result(180).failed == 0
    assert contents(graph) == undisturbed


def test_neo4j_restarts(graph, worker, pages, undisturbed, neo4j_server, background):
    with worker.holding("write") as waiting:
        report = background(graph.ingest, pages)
        until(waiting)
        with neo4j_server.killed():
            worker.release("write")
            until(lambda: "will be tried again" in worker.log)
    assert (report.result(180).ingested, report.result().failed) == (15, 0)
    assert contents(graph) == undisturbed


def test_a_whole_worker_is_killed(graph, worker, settings, pages, undisturbed, tmp_path):
    with (
        cluster.worker(tmp_path / "doomed", settings, "--queues=extract") as doomed,
        doomed.holding("extract") as waiting,
        worker.holding("extract"),
    ):
        until(lambda: jobs.overview(graph.settings)[1][1].workers == 2)
        for start in range(5):  # a batch has one job's documents, so each process gets some
            graph.ingest(*sorted(pages.iterdir())[start::5], wait=False)
        until(waiting)
        doomed.kill()
    ended(graph)
    assert contents(graph) == undisturbed
