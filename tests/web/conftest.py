import pytest

from kg_builder.knowledge_graph import KnowledgeGraph
from tests.web.sample import fill
from web.app import create_app
from web.background import BackgroundIngest


@pytest.fixture
def graph(store_settings):
    with KnowledgeGraph() as opened:
        yield opened


@pytest.fixture
def client(graph):
    """Of a site that holds the sample, in English."""
    fill(graph.store)
    client = create_app(graph, BackgroundIngest(graph)).test_client()
    client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "en"
    return client
