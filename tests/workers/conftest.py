import shutil

import pytest

from kg_builder import batching, jobs, outages
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.settings import Settings
from tests.workers import cluster


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The contents that the examples give in one process."""
    settings = Settings.model_construct(data_dir=tmp_path_factory.mktemp("graph"), device="cpu")
    with KnowledgeGraph(settings) as graph:
        graph.ingest(cluster.EXAMPLES)
        return cluster.contents(graph)


@pytest.fixture
def pages(tmp_path):
    recipes = shutil.ignore_patterns("recipes")
    return shutil.copytree(cluster.EXAMPLES, tmp_path / "pages", ignore=recipes)


@pytest.fixture
def settings(empty_neo4j, broker, monkeypatch):
    """Of an empty cluster, with short leases and batches of two or three examples."""
    chosen = {**empty_neo4j, **broker}
    for name, value in chosen.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 2)
    monkeypatch.setattr(jobs, "_POLL_SECONDS", 0.1)
    monkeypatch.setattr(outages, "_LONGEST_PAUSE", 0.25)
    monkeypatch.setattr(batching, "CHARACTERS", 1000)
    return chosen


@pytest.fixture
def graph(settings):
    with KnowledgeGraph() as opened:
        yield opened
        for job in jobs.overview(opened.settings)[0]:
            if job.running:
                jobs.cancel(opened.settings, opened.store, job.id)
