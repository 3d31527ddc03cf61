import json
import os
import signal
import socket
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from kg_builder.knowledge_graph import KnowledgeGraph
from tests.web.serving import address, kg_serve


def get(url):
    with build_opener(ProxyHandler({})).open(url) as response:
        return json.load(response)


def refusal(*arguments):
    with kg_serve(*arguments) as process:
        (line,) = process.communicate(timeout=120)[1].splitlines()
    assert process.returncode == 1
    return line


def test_a_port_in_use_is_found_before_the_store_is_touched():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal("--port", taken.getsockname()[1])
    assert not Path("kg-data").exists()


def test_a_missing_path():
    assert "absent: no such file" in refusal("absent")


def test_a_public_address_without_a_token():
    assert "KG_TOKEN" in refusal("--host", "0.0.0.0")


def test_a_store_that_another_process_holds():
    with KnowledgeGraph():
        assert f"(process {os.getpid()})" in refusal()


def test_neo4j_down(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KG_NEO4J_URI", f"bolt://127.0.0.1:{deaf.getsockname()[1]}")
        assert "is unavailable" in refusal()


def test_it_ingests_while_serving_and_reports_failures():
    Path("痛风.md").write_text("# 痛风\n\n痛风可用秋水仙碱治疗。", encoding="utf-8")
    Path("broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    with kg_serve("痛风.md", "broken.pdf") as process:
        url = address(process)
        assert get(url + "healthz") == {"status": "ok"}
        assert "broken.pdf: " in process.stderr.readline()
        assert "1 ingested, 0 unchanged, 1 failed" in process.stderr.readline()
        assert get(url + "api/")["counts"]["documents"] == 1
        process.send_signal(signal.SIGINT)
        assert (process.wait(120), process.stderr.read()) == (0, "")


def test_an_ingest_that_cannot_run_leaves_the_site_up(monkeypatch, tmp_path):
    monkeypatch.setenv("KG_MODEL", str(tmp_path / "no-model"))
    Path("痛风.md").write_text("痛风可用秋水仙碱治疗。", encoding="utf-8")
    with kg_serve("痛风.md") as process:
        url = address(process)
        assert process.stderr.readline().startswith("Ingest stopped: ")
        assert "no-model" in get(url + "api/progress")["progress"]["error"]


def test_sigterm_stops_an_ingest_and_frees_the_store():
    rows = (json.dumps({"text": f"第{n}例患者诊断为痛风。"}) for n in range(50_000))
    Path("many.jsonl").write_text("\n".join(rows))
    with kg_serve("many.jsonl") as process:
        assert get(address(process) + "api/progress")["progress"]["running"]
        process.terminate()
        assert process.wait(120) == 0
        assert process.stderr.read().startswith("Stopping the ingest")
    with KnowledgeGraph() as graph:
        assert graph.counts().documents < 50_000
