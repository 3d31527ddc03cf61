import pytest
from selectolax.lexbor import LexborHTMLParser

from graph.model import Source
from graph.writing import write
from tests.web.sample import ODD, add_hub, fill
from web.app import create_app
from web.background import BackgroundIngest, Progress

COLCHICINE = "/fact?subject=痛风&predicate=药物治疗&object=秋水仙碱"


def page(client, url, status=200, **query):
    response = client.get(url, query_string=query or None)
    assert (response.status_code, response.mimetype) == (status, "text/html")
    return LexborHTMLParser(response.text)


def texts(html, selector):
    return [node.text().strip() for node in html.css(selector)]


def link(html, selector):
    return html.css_first(selector).attributes["href"]


def objects(html):
    return texts(html, ".fact td:nth-child(3)")


def test_home_has_counts_best_facts_and_failures(client, graph):
    write(graph.store, [Source("扫描件.pdf", "扫描件.pdf", error="it has no text")])
    html = page(client, "/")
    assert texts(html, ".counts dd") == ["3", "6", "3", "6"]
    assert objects(html)[0] == "秋水仙碱"
    assert texts(html, ".failures li") == ["扫描件.pdf it has no text"]
    assert texts(html, "[name=collection] option") == ["Any", ODD, "指南"]
    assert "not medical advice" in html.css_first("footer").text()


def test_an_empty_graph_says_what_to_do_or_to_wait(graph):
    ingest = BackgroundIngest(graph)
    client = create_app(graph, ingest).test_client()
    assert "kg serve" in page(client, "/").css_first(".empty").text()
    assert "kg serve" in page(client, "/search?q=痛风").css_first(".empty").text()

    ingest.progress = Progress(running=True, files=15, files_done=4)
    html = page(client, "/")
    assert texts(html, "#ingest output") == ["4 / 15"]
    assert "kg serve" not in html.css_first(".empty").text()


def test_search_by_words_and_filters(client):
    assert objects(page(client, "/search", q="痛風")) == ["秋水仙碱", "痛风石"]
    assert objects(page(client, "/search", q="痛 药物")) == ["秋水仙碱"]
    assert objects(page(client, "/search", subject="痛风", predicate="临床表现")) == ["痛风石"]
    assert objects(page(client, "/search", object="发热")) == ["发热"]
    assert objects(page(client, "/search", collection=ODD)) == ["发热"]

    nothing = page(client, "/search", object="秋水")
    assert objects(nothing) == []
    assert objects(page(client, link(nothing, ".empty a"))) == ["秋水仙碱"]


def test_paging_keeps_the_search(client):
    first = page(client, "/search", q="痛风", limit=1)
    second = page(client, "/search" + link(first, "[rel=next]"))
    assert objects(first) + objects(second) == ["秋水仙碱", "痛风石"]
    assert not second.css("[rel=next]")


def test_a_hub_shows_a_page_of_facts_and_counts_the_rest(client, graph):
    add_hub(graph.store, "流感", 70)
    pages = [page(client, "/entity", name="流感", page=number) for number in (1, 2, 3)]
    assert [texts(html, "[rel=next]") for html in pages] == [
        ["40 more facts →"],
        ["10 more facts →"],
        [],
    ]
    assert len({name for html in pages for name in texts(html, ".fact .entity")}) == 70


def test_a_fact_sets_statements_against_it_apart(client):
    html = page(client, COLCHICINE)
    assert texts(html, ".against blockquote") == ["痛风不宜用秋水仙碱。"]
    assert texts(html, ".against .verdict > *") == ["Negated", "Cue: 不宜"]
    assert texts(html, ".supporting blockquote .object") == ["秋水仙碱", "秋水仙碱"]
    assert texts(html, ".context .subject") == ["痛风"]
    assert texts(html, ".context + figcaption > *")[:3] == ["痛风指南", "治疗", "Page 7"]
    assert "Show more" in page(client, COLCHICINE + "&limit=1").text()


def test_what_is_only_denied_is_no_fact(client):
    assert objects(page(client, "/search", q="抗生素")) == []
    assert "no fact about it" in page(client, "/entity", name="抗生素").text()
    html = page(client, "/fact", subject="痛风", predicate="药物治疗", object="抗生素")
    assert "Not a fact" in html.text()
    assert not html.css(".supporting")


def test_markup_stays_text_and_any_name_has_a_url(client):
    results = page(client, "/search", q=ODD)
    entity = page(client, link(results, ".fact .entity"))
    fact = page(client, link(entity, ".sentences"))
    group = page(client, link(entity, ".groups h2 a"))
    missing = page(client, "/entity", 404, name=ODD + "无")
    assert texts(entity, "h1") == [ODD]
    assert texts(fact, "blockquote") == [f"<b>{ODD}</b>引起发热。"]
    assert objects(group) == ["发热"]
    for html in (results, entity, fact, group, missing):
        assert not html.css("main img, main b, [onerror]")


def test_each_page_links_to_its_json_twin(client):
    def twin(url):
        return client.get(link(page(client, url), "footer a")).json

    assert twin("/")["counts"]["facts"] == 3
    assert [fact["support"] for fact in twin("/search?q=痛风")["facts"]] == [2, 1]
    assert twin("/entity?name=秋水仙碱")["facts"][0]["subject"] == "痛风"
    assert [statement["cue"] for statement in twin(COLCHICINE)["against"]] == ["不宜"]


def test_bad_parameters_are_refused_and_strange_ones_answered(client):
    expected = {
        "/search?page=0": 422,
        "/search?page=" + "9" * 30: 422,
        "/search?limit=many": 422,
        "/search?q=" + "长" * 201: 422,
        "/search?q=" + "词+" * 13: 422,
        "/entity": 422,
        "/fact?subject=痛风": 422,
        "/entity?name=%00": 404,
        "/fact?subject=痛风&predicate=`&object=发热": 404,
        "/nowhere": 404,
        "/search?q=%00+%ff+'+\\&lang=xx&_external=1&self=1": 200,
        "/search?page=100000&limit=1000": 200,
        "/entity?name=痛风&page=100000&limit=1000": 200,
    }
    for prefix, mimetype in (("", "text/html"), ("/api", "application/json")):
        responses = {url: client.get(prefix + url) for url in expected}
        assert {url: r.status_code for url, r in responses.items()} == expected
        assert {r.mimetype for r in responses.values()} == {mimetype}


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_a_store_that_is_gone_gives_503(graph):
    fill(graph.store)
    client = create_app(graph, BackgroundIngest(graph)).test_client()
    assert client.get("/healthz").status_code == 200
    graph.close()
    assert [client.get(url).status_code for url in ("/", "/api/", "/healthz")] == [503] * 3


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_openapi_describes_the_twins(client):
    spec = client.get("/openapi.json").json
    twins = {"/api/", "/api/search", "/api/entity", "/api/fact", "/api/ingest"}
    assert set(spec["paths"]) == twins | {"/healthz"}
    references = client.get("/openapi.json").text.split('"$ref":')[1:]
    names = {text.split('"')[1].removeprefix("#/components/schemas/") for text in references}
    assert names <= set(spec["components"]["schemas"])
    assert client.get("/docs").status_code == 404
