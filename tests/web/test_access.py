import pytest
from selectolax.lexbor import LexborHTMLParser

from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.settings import load_settings
from web.app import create_app
from web.background import BackgroundIngest, Progress

TOKEN = "correct=horse-battery"


def site(graph, loopback):
    ingest = BackgroundIngest(graph)
    ingest.progress = Progress(error="a private path")
    return create_app(graph, ingest, loopback).test_client()


@pytest.fixture
def local():
    with KnowledgeGraph(read_only=True) as graph:
        yield site(graph, loopback=True)


@pytest.fixture
def public():
    with KnowledgeGraph(load_settings(token=TOKEN), read_only=True) as graph:
        yield site(graph, loopback=False)


def test_loopback_answers_only_to_its_own_names(local):
    for host in ("localhost:8000", "127.0.0.1:8000", "[::1]:8000"):
        assert local.get("/", headers={"Host": host}).status_code == 200
    for host in ("rebound.example", "127.0.0.1.example", "localhost.example:80", "[:]", "a b"):
        for url in ("/", "/api/", "/nowhere"):
            response = local.get(url, headers={"Host": host})
            assert response.status_code == 400
            assert "a private path" not in response.text


def test_every_answer_has_the_policy(local):
    for url in ("/", "/api/", "/nowhere"):
        policy = local.get(url).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:9000"}, 403),
        ({"Origin": "http://localhost:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 404),
        ({"Origin": "http://localhost"}, 404),
        ({}, 404),
    ],
)
def test_another_site_cannot_make_a_browser_change_anything(local, headers, status):
    assert local.post("/review/undo", data={"id": "a"}, headers=headers).status_code == status
    assert local.post("/api/review/undo", json={"id": "a"}, headers=headers).status_code == status


def test_another_sites_link_fills_the_console_but_runs_nothing(local):
    response = local.get("/cypher?query=RETURN 6*7 AS n", headers={"Sec-Fetch-Site": "cross-site"})
    html = LexborHTMLParser(response.text)
    assert (html.css_first("textarea").text(), html.css(".rows")) == ("RETURN 6*7 AS n", [])


def test_only_an_upload_may_be_large(local):
    assert local.post("/api/paste", json={"text": "a" * (1 << 20)}).status_code == 413
    too_long = {"CONTENT_LENGTH": str(258 << 20), "CONTENT_TYPE": "multipart/form-data; boundary=a"}
    assert local.post("/api/documents", environ_overrides=too_long).status_code == 413


def test_all_but_the_health_check_needs_the_token(public):
    assert public.get("/healthz", headers={"Host": "kg.example"}).status_code == 200
    for url in ("/", "/search", "/api/", "/api/progress", "/openapi.json"):
        for wrong in ("", "Bearer", "Bearer wrong", "Bearer é", "Basic a", f"Bearer {TOKEN}x"):
            response = public.get(url, headers={"Authorization": wrong})
            assert response.status_code == 401
            assert "a private path" not in response.text
        assert public.get(url, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200


def test_a_token_may_be_chinese():
    with KnowledgeGraph(load_settings(token="口令"), read_only=True) as graph:
        as_wsgi_has_it = {"HTTP_AUTHORIZATION": "Bearer 口令".encode().decode("latin-1")}
        assert site(graph, False).get("/api/", environ_overrides=as_wsgi_has_it).status_code == 200


def test_a_browser_signs_in_and_returns_to_its_page(public):
    form = LexborHTMLParser(public.get("/search?q=痛风").text)
    fields = {"next": form.css_first("[name=next]").attributes["value"]}
    assert public.post("/sign-in", data={**fields, "token": "不对"}).status_code == 401
    assert public.get("/api/").status_code == 401

    response = public.post("/sign-in", data={**fields, "token": TOKEN}, follow_redirects=True)
    assert (response.status_code, response.request.args["q"]) == (200, "痛风")
    assert public.get_cookie("kg_session").http_only


def test_signing_in_never_leads_to_another_site(public):
    for target in ("//other.example", "/\\other.example", "https://other.example", "/\t/a"):
        assert public.post("/sign-in", data={"token": TOKEN, "next": target}).status_code == 422
