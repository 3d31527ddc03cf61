"""A real worker process, Redis and Neo4j."""

import subprocess
import sys

import redis

from kg_builder import ingestion
from kg_builder.knowledge_graph import KnowledgeGraph
from tests import services


def test_a_worker_writes_the_same_graph_as_one_process(
    empty_neo4j, redis_server, pytestconfig, monkeypatch, tmp_path
):
    examples = pytestconfig.rootpath / "examples"
    with KnowledgeGraph() as embedded:
        expected = embedded.ingest(examples)
        facts = list(embedded.facts())

    for name, value in {**empty_neo4j, **redis_server}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(ingestion, "BATCH_CHARACTERS", 1000)
    log = tmp_path / "worker.log"
    command = ["sh", "-c", f'exec "$0" -m kg_builder worker >"{log}" 2>&1', sys.executable]
    with services.running(command, log.stat), KnowledgeGraph() as graph:
        report = graph.ingest(examples)
        assert (report.ingested, report.statements) == (15, expected.statements)
        assert list(graph.facts()) == facts
        assert graph.ingest(examples).unchanged == 15

    logged = log.read_text("utf-8")
    assert logged.count("succeeded") > 1
    assert "痛风" not in logged
    with redis.Redis.from_url(redis_server["KG_BROKER_URL"]) as client:
        assert [key for key in client.scan_iter() if not key.startswith(b"_kombu.binding")] == []


def test_services_run_a_command_against_fresh_servers(neo4j_server, redis_server, pytestconfig):
    script = """import sys
from kg_builder.broker import celery_app
from kg_builder.knowledge_graph import KnowledgeGraph
with KnowledgeGraph() as graph:
    celery_app(graph.settings)
    sys.exit(7 + graph.counts().documents)"""
    command = [sys.executable, "-m", "tests.services", "--", sys.executable, "-c", script]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == 7
