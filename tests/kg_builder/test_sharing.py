"""Commands and the Python API beside `kg serve`, which holds the embedded store."""

import http.client
import json
import os
import socket
import stat
from pathlib import Path

import pytest

import kg_builder
from graph.errors import GraphError
from kg_builder.sharing.server import shared
from tests.graph.samples import PREDICATES, document, put
from tests.kg_builder.test_cli import GOUT, kg, rows
from tests.services import free_port
from tests.web.serving import address, kg_serve

NOTE = Path("kg-data/graph.lbug.server")
QUESTIONS = [
    ["search", "痛风"],
    ["cypher", "MATCH (a:Entity)-[f]->(b:Entity) RETURN a, f, b ORDER BY b.id"],
    ["status"],
    ["link", "痛风"],
    ["export", "--format", "jsonl"],
    ["export", "--format", "csv"],
]


def answers():
    results = [kg(*question) for question in QUESTIONS]
    assert [result.stderr for result in results if result.exit_code] == []
    return [result.stdout for result in results]


def test_commands_work_beside_the_server_or_name_it(monkeypatch):
    Path("gout.md").write_text(GOUT, encoding="utf-8")
    Path("terms.csv").write_text("code,name\nM10,痛风\n", encoding="utf-8")
    Path("triples.csv").write_text(
        "subject,predicate,object\n哮喘,临床表现,喘息\n", encoding="utf-8"
    )
    assert kg("vocabulary", "load", "terms.csv").exit_code == 0
    with monkeypatch.context() as own:
        own.setenv("KG_TOKEN", "which the other terminal does not know")
        with kg_serve() as server:
            address(server)
            own.delenv("KG_TOKEN")
            for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
                own.setenv(name, f"http://127.0.0.1:{free_port()}")
            assert stat.S_IMODE(NOTE.stat().st_mode) == 0o600

            assert rows("ingest", "gout.md", "--min-confidence", "1")[-1]["statements"] == 0
            assert rows("ingest", "gout.md")[-1]["statements"] == 1
            assert rows("ingest", "gout.md")[-1]["unchanged"] == 1
            with kg_builder.connect() as graph:
                decision = graph.review.reject("痛风", "药物治疗", "秋水仙碱")
                assert graph.search("痛风") == []
                graph.review.undo(decision.id)
                with pytest.raises(kg_builder.QueryError) as mistake:
                    graph.cypher("RETURN\n  nothing")
                assert (mistake.value.line, mistake.value.column) == (2, 3)
                served = answers()
                assert "秋水仙碱" in served[0]
                assert kg("export", "--format", "dump", "-o", "graph.dump").exit_code == 0

                for refused in (
                    ["remove", "gout.md"],
                    ["vocabulary", "load", "terms.csv"],
                    ["import", "triples.csv"],
                    ["serve", "--port=0"],
                ):
                    result = kg(*refused)
                    assert result.exit_code == 1
                    assert f"in use by `kg serve` (process {server.pid})" in result.stderr

                server.terminate()
                assert server.wait(60) == 0
                with pytest.raises(GraphError, match="has stopped"):
                    graph.counts()
    assert not NOTE.exists()
    assert answers() == served


def test_a_killed_server_misleads_nobody():
    with kg_serve() as server:
        address(server)
    stale = json.loads(NOTE.read_bytes())
    assert rows("status")[0]["documents"] == 0
    with socket.create_server(("127.0.0.1", 0)) as stranger, kg_builder.connect():
        NOTE.write_text(json.dumps({**stale, "port": stranger.getsockname()[1]}))
        assert "another KnowledgeGraph of this process" in kg("status").stderr
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


@pytest.fixture
def remote():
    with kg_builder.connect() as holder, shared(holder), kg_builder.connect() as graph:
        yield graph


def everything_read(graph):
    explorer, gout = graph.explorer, graph.entity("痛风")
    (listed,) = graph.sources().items
    return [
        *(graph.counts(), graph.collections(), graph.schema(), graph.hubs(), graph.failures()),
        *(graph.search("tf"), graph.search(collection="指南"), graph.similar(gout)),
        *(graph.evidence("痛风", "药物治疗", "秋水仙碱"), graph.document(listed.source.document)),
        *(explorer.suggest("痛"), explorer.profile(gout), graph.review.queue()),
        *(list(graph.review.training_data()), graph.review.decisions(), list(graph.facts())),
    ]


def test_the_python_api_gives_the_same_through_the_server():
    Path("pages").mkdir()
    for name, text in {"gout.md": GOUT, "gone.md": GOUT.replace("痛风", "心包炎")}.items():
        Path("pages", name).write_text(text, encoding="utf-8")
    with kg_builder.connect() as holder, shared(holder), kg_builder.connect() as graph:
        assert graph.ingest("pages", collection="指南").ingested == 2
        Path("pages/gone.md").unlink()
        assert graph.ingest("pages", sync=True, confirm=lambda _: True).removed == 1
        graph.review.accept("痛风", "药物治疗", "秋水仙碱")
        assert everything_read(graph) == everything_read(holder)
    assert "心包炎".encode() not in Path("kg-data/graph.lbug").read_bytes()


def test_a_request_needs_the_secret_and_reads_no_file(remote):
    note = json.loads(NOTE.read_bytes())
    assert note["pid"] == os.getpid()
    connection = http.client.HTTPConnection("127.0.0.1", note["port"])
    connection.request("POST", "/erase_on_close", headers={"Authorization": "Bearer guessed"})
    assert connection.getresponse().status == 403

    Path("secret.csv").write_text("a\n1\n")
    load = "LOAD FROM 'secret.csv' RETURN *"
    with pytest.raises(GraphError, match="refused"):
        list(remote.store.read(load, {}))
    with remote.store.snapshot() as ask, pytest.raises(GraphError, match="refused"):
        ask(load)
    with pytest.raises(GraphError, match="cannot read this request"):
        remote.store.forward("put_vocabulary", {"name": "secret.csv", "terms": []})


def test_rows_stream_and_a_snapshot_stands_still(remote):
    numbers = remote.store.read("UNWIND range(1, 2500) AS n RETURN n", {})
    assert [row["n"] for row in numbers] == list(range(1, 2501))
    count = "MATCH (e:Entity) RETURN count(*) AS n"
    remote.store.declare(PREDICATES)
    with remote.store.snapshot() as ask:
        gout = document("痛风 药物治疗 秋水仙碱 0.9")
        assert put(remote.store, a=gout) == [gout]
        assert (ask(count), list(remote.store.read(count, {}))) == ([{"n": 0}], [{"n": 2}])
    with kg_builder.connect(read_only=True) as reader, pytest.raises(GraphError, match="read-only"):
        reader.review.accept("痛风", "药物治疗", "秋水仙碱")
