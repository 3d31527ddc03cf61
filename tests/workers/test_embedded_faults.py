"""Whatever happens to an ingest on the embedded store, a rerun gives the undisturbed graph."""

import random
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from graph import embedded
from graph.errors import GraphError
from kg_builder import batching
from kg_builder.knowledge_graph import KnowledgeGraph
from tests.workers.cluster import ENVIRONMENT, EXAMPLES, contents

# A batch for each page and a checkpoint for each batch, so that both are often cut short.
INGEST = """import sys
from graph import embedded
from kg_builder import batching, cli, pipeline
batching.CHARACTERS = embedded._LOG_BYTES = embedded._LONGEST_LOG = 1
write = pipeline.write
pipeline.write = lambda *arguments: print(flush=True) or write(*arguments)
cli.main(["ingest", sys.argv[1]])"""


def start(**options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", INGEST, EXAMPLES]
    return subprocess.Popen(command, env=ENVIRONMENT, **pipes, **options)


def whole_documents(undisturbed):
    """How many the graph has, each with all of its statements."""
    with KnowledgeGraph(read_only=True) as graph:
        found = contents(graph)
    documents = {source[1] for source in found.sources}
    assert len(documents) == found.counts[0]
    assert found.statements == [row for row in undisturbed.statements if row[-1] in documents]
    return len(documents)


def rerun(undisturbed):
    kept = whole_documents(undisturbed)
    with KnowledgeGraph() as graph:
        report = graph.ingest(EXAMPLES)
        assert (report.ingested, report.unchanged, report.failed) == (15 - kept, kept, 0)
        assert contents(graph) == undisturbed


def test_killed_at_random_moments(undisturbed):
    dice, kept = random.Random(0), [0]
    for _ in range(4):
        with start() as ingest:
            for _ in range(dice.randint(1, 3)):
                ingest.stdout.readline()  # a write begins
            time.sleep(dice.uniform(0, 0.2))
            ingest.kill()
        kept.append(whole_documents(undisturbed))
    assert kept == sorted(kept)
    rerun(undisturbed)


def test_ctrl_c(undisturbed):
    with start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as ingest:
        ingest.stdout.readline()
        ingest.send_signal(signal.SIGINT)
        assert ingest.communicate()[1].split() == ["Aborted!"]
    assert whole_documents(undisturbed) > 0
    rerun(undisturbed)


def test_a_full_disk(undisturbed):
    """No file may grow past a size: first the log reaches it, and then a checkpoint."""
    for size in (40_000, 1_000_000):

        def limit(size=size):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        with start(preexec_fn=limit) as ingest:
            message = ingest.communicate()[1]
        assert (ingest.returncode, message.count("\n")) == (1, 1), message
        assert "the disk is full" in message
        assert whole_documents(undisturbed) < 15
    rerun(undisturbed)


def test_slow_queries_run_beside_it(undisturbed, monkeypatch):
    """One of the product's own, as an export makes it, and a user's."""
    monkeypatch.setattr(batching, "CHARACTERS", 2000)
    monkeypatch.setattr(embedded, "_LONGEST_LOG", 1)
    monkeypatch.setenv("KG_QUERY_SECONDS", "3")
    endless = """MATCH (a:Entity), (b:Entity) UNWIND range(1, 3000) AS i
        UNWIND range(1, 3000) AS j RETURN sum(i * j % 7 + size(a.name + b.name)) AS n"""
    with KnowledgeGraph() as graph, ThreadPoolExecutor() as pool:
        graph.ingest(EXAMPLES / "痛风.md")
        query = pool.submit(graph.cypher, endless)
        with graph.store.snapshot() as ask:
            assert graph.ingest(EXAMPLES).ingested == 14
            assert ask("MATCH (d:Document) RETURN d.title AS title") == [{"title": "痛风"}]
        with pytest.raises(GraphError, match="ran out of time"):
            query.result()
        assert contents(graph) == undisturbed
