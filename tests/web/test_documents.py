"""Uploads and pasted text, with the real model."""

import io
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from kg_builder import KnowledgeGraph, uploads
from tests.web.reading import objects, page, parsed, press, texts
from tests.web.sample import ODD
from tests.web.serving import address, kg_serve
from web import deliveries
from web.app import create_app
from web.background import BackgroundIngest

GOUT = "# 痛风\n\n痛风可用秋水仙碱治疗。"


@pytest.fixture
def client(graph):
    with closing(BackgroundIngest(graph)) as ingest:
        client = create_app(graph, ingest).test_client()
        client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "en"
        yield client


def finished(client):
    deadline = time.monotonic() + 300
    while (progress := client.get("/api/progress").json["progress"])["running"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return progress


def send(client, files, **fields):
    files = [(io.BytesIO(content), name) for name, content in files.items()]
    response = client.post("/api/documents", data={"files": files, **fields})
    assert response.status_code == 202, response.text


def upload(client, files, **fields):
    send(client, files, **fields)
    return finished(client)


def hold_up(ingest, graph):
    """Keeps later ingests waiting until the event is set."""
    event = threading.Event()
    ingest.submit(lambda progress: event.wait() and graph.ingest(progress=progress))
    return event


def test_an_upload_is_read_and_a_failure_is_explained_retried_and_removed(client):
    files = {"指南/痛风.md": GOUT.encode("gb18030"), "坏.pdf": b"%PDF-1.7" + bytes(2 << 20)}
    litter = dict.fromkeys(("指南/.DS_Store", "指南/~$痛风.docx", "指南/.git/HEAD"), b"\0")
    progress = upload(client, files | litter, collection="指南")
    assert (progress["files_done"], progress["ingested"], progress["failed"]) == (2, 1, 1)
    assert objects(page(client, "/search", collection="指南")) == ["秋水仙碱"]

    html = page(client, "/documents")
    assert texts(html, ".sources td [title]") == ["坏.pdf", "指南/痛风.md"]
    assert "PDF" in texts(html, ".sources .danger")[0]
    chinese = parsed(client.get("/documents", headers={"Accept-Language": "zh"}))
    assert texts(chinese, ".sources .danger")[0].startswith("文件已损坏或不完整（")
    press(client, html, "Retry")
    assert (finished(client)["files"], finished(client)["failed"]) == (1, 1)

    html = press(client, press(client, html, "Remove"), "Remove")
    assert not html.css(".sources")
    assert objects(page(client, "/search", q="痛风")) == []


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_no_request_names_a_path_of_the_server(client, graph):
    secret = Path("secret.md").absolute()
    secret.write_text("# 哮喘\n\n哮喘可用沙丁胺醇治疗。", encoding="utf-8")
    for action in ("retry", "remove"):
        for file in (str(secret), str(secret.parent), "/", "secret.md", "~"):
            assert client.post(f"/api/documents/{action}", json={"file": file}).status_code == 404
    assert client.post("/api/documents", data={"files": str(secret)}).status_code == 422

    names = (str(secret), "../../secret.md", ODD[:-1] + ".md")
    assert upload(client, dict.fromkeys(names, GOUT.encode()))["failed"] == 0
    assert "哮喘" in secret.read_text(encoding="utf-8")
    assert {fact.subject for fact in graph.facts()} == {"痛风"}
    assert not page(client, "/documents").css("main img")


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_a_pasted_text_shows_its_statements_and_is_not_stored(client, graph):
    html = parsed(client.post("/paste", data={"text": GOUT}))
    assert objects(html) == ["秋水仙碱"]
    assert "秋水仙碱" in texts(html, ".text mark")
    assert client.post("/api/paste", json={"text": GOUT}).json["statements"][0]["subject"] == "痛风"
    assert graph.counts().documents == 0

    english = "Gout is treated with colchicine. </textarea>" * 5
    refused = parsed(client.post("/paste", data={"text": english}), 400)
    assert "Chinese" in refused.css_first(".refused").text()
    assert refused.css_first("textarea").text() == english


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_a_file_sent_again_as_a_record_while_it_waits_is_masked(graph):
    files = {"a.md": f"{GOUT}电话13812345678。".encode()}
    with closing(BackgroundIngest(graph)) as ingest:
        client, go_on = create_app(graph, ingest).test_client(), hold_up(ingest, graph)
        send(client, files, kind="reference")
        send(client, files, kind="record", collection="病房")
        go_on.set()
        finished(client)
    (item,) = graph.sources().items
    assert (item.kind, item.source.collection) == ("record", "病房")
    assert "13812345678" not in graph.document(item.source.document).text
    assert list(uploads.folder(graph.settings).iterdir()) == []


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_an_upload_that_stops_the_ingest_is_not_left_on_the_disk(graph, client, tmp_path):
    graph.settings = graph.settings.model_copy(update={"model": tmp_path / "no-model"})
    assert "no-model" in upload(client, {"a.md": GOUT.encode()})["error"]
    assert list(uploads.folder(graph.settings).iterdir()) == []


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_an_upload_that_waits_when_the_server_stops_is_read_at_its_next_start(graph):
    ingest = BackgroundIngest(graph)
    go_on = hold_up(ingest, graph)
    send(create_app(graph, ingest).test_client(), {"a.md": GOUT.encode()}, collection="指南")
    unanswered = deliveries.Delivery(graph.settings, deliveries.Sent(None, None, None))
    unanswered.add("b.md", io.BytesIO(GOUT.encode()))
    threading.Thread(target=ingest.close).start()
    while not ingest._closing:
        time.sleep(0.01)
    go_on.set()
    ingest.close()
    assert graph.counts().documents == 0
    graph.close()

    with kg_serve() as process:
        address(process)
        assert "1 ingested" in process.stderr.readline()
    with KnowledgeGraph() as reopened:
        assert [fact.object for fact in reopened.search(collection="指南")] == ["秋水仙碱"]
    assert list(uploads.folder(graph.settings).iterdir()) == []
