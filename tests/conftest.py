import os
from contextlib import ExitStack, closing

import neo4j
import pytest
from hypothesis import HealthCheck, settings

from graph.embedded import EmbeddedStore
from graph.server import Neo4jStore
from tests import services

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    return _fail_skip_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    return _fail_skip_in_ci(report)


def _fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI may skip nothing: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """No test may reach the graph or the servers that the developer's own settings name."""
    for name in list(os.environ):
        if name.startswith("KG_"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


def _started(server):
    with ExitStack() as stack:
        try:
            pointing_at_it = stack.enter_context(server())
        except services.NotInstalledError as error:
            pytest.skip(str(error))
        yield pointing_at_it


@pytest.fixture(scope="session")
def neo4j_server():
    yield from _started(services.neo4j_server)


@pytest.fixture(scope="module")
def broker():
    yield from _started(services.redis_server)


@pytest.fixture
def empty_neo4j(neo4j_server):
    uri, *auth = neo4j_server.values()
    with neo4j.GraphDatabase.driver(uri, auth=tuple(auth)) as driver:
        driver.execute_query("MATCH (n) DETACH DELETE n")
    return neo4j_server


@pytest.fixture(params=["embedded", "neo4j"])
def store_settings(request, monkeypatch, tmp_path):
    """Sets the environment for an empty graph on each store in turn."""
    embedded = {"KG_DATA_DIR": str(tmp_path / "data")}
    chosen = embedded if request.param == "embedded" else request.getfixturevalue("empty_neo4j")
    for name, value in chosen.items():
        monkeypatch.setenv(name, value)
    return chosen


@pytest.fixture
def store(store_settings, tmp_path):
    on_server = "KG_NEO4J_URI" in store_settings
    opened = (
        Neo4jStore(*store_settings.values()) if on_server else EmbeddedStore(tmp_path / "graph")
    )
    with closing(opened):
        yield opened
