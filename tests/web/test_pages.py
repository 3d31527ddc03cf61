import csv
import json

import pytest

from graph.model import Source
from graph.writing import write
from tests.web.reading import link, objects, page, press, texts
from tests.web.sample import FORMULA, ODD, add, add_hub, fill, statement
from web.app import create_app
from web.background import BackgroundIngest, Progress

COLCHICINE = "/fact?subject=痛风&predicate=药物治疗&object=秋水仙碱"


def test_home_has_counts_best_facts_and_failures(client, graph):
    write(graph.store, [Source("扫描件.pdf", "扫描件.pdf", error="it has no text")])
    html = page(client, "/")
    assert texts(html, ".counts dd") == ["3", "6", "3", "6"]
    assert objects(html)[0] == "秋水仙碱"
    assert texts(page(client, link(html, ".failures")), ".sources .danger") == ["it has no text"]
    assert "not medical advice" in html.css_first("footer").text()


def test_an_empty_graph_says_what_to_do_or_to_wait(graph):
    ingest = BackgroundIngest(graph)
    client = create_app(graph, ingest).test_client()
    for url in ("/", "/search", "/graph"):
        assert link(page(client, url), ".empty a") == "/documents"
    for url in ("/documents", "/paste", "/review", "/review?kind=merges", "/cypher"):
        page(client, url)

    ingest.progress = Progress(running=True, files=15, files_done=4)
    html = page(client, "/")
    assert "4 / 15" in html.css_first("#progress").text()
    assert not html.css(".empty a")


def test_search_by_words_and_filters(client):
    assert objects(page(client, "/search", q="痛風")) == ["秋水仙碱", "痛风石"]
    assert objects(page(client, "/search", q="痛 药物")) == ["秋水仙碱"]
    assert objects(page(client, "/search", subject="痛风", predicate="临床表现")) == ["痛风石"]
    assert objects(page(client, "/search", object="发热")) == ["发热"]
    assert objects(page(client, "/search", collection=ODD)) == ["发热"]

    nothing = page(client, "/search", object="秋水")
    assert objects(nothing) == []
    assert objects(page(client, link(nothing, ".empty a"))) == ["秋水仙碱"]


def test_a_question_shows_how_it_was_read(client):
    html = page(client, "/search", q="痛风吃什么药")
    assert objects(html) == ["秋水仙碱"]
    assert texts(html, ".understood > *")[:2] == ["痛风", "Drug treatment"]


def test_a_facet_narrows_the_search_and_can_be_taken_off(client):
    html = page(client, "/search", q="痛风")
    drugs = page(client, link(html, "[data-facet=type] a:has([data-type=药物])", "/search"))
    assert objects(drugs) == ["秋水仙碱"]
    again = page(client, link(drugs, "[data-facet=type] [aria-current]", "/search"))
    assert objects(again) == objects(html)

    denied = page(client, link(html, "[data-facet=assertion] [href*=negated]", "/search"))
    assert sorted(objects(denied)) == ["抗生素", "秋水仙碱"]
    assert texts(denied, ".facts .tag") == ["Negated"] * 2


def test_suggestions(client):
    assert texts(page(client, "/suggestions", q="qsxj"), "[role=option] .entity") == ["秋水仙碱"]


def test_paging_keeps_the_search_and_the_download_has_all_pages(client):
    first = page(client, "/search", q="痛风", limit=1)
    second = page(client, link(first, "[rel=next]", "/search"))
    assert objects(first) + objects(second) == ["秋水仙碱", "痛风石"]
    assert not second.css("[rel=next]")
    lines = client.get(link(second, "[download][href*=jsonl]")).text.splitlines()
    assert [json.loads(line)["object"] for line in lines] == ["秋水仙碱", "痛风石"]


def test_an_entity_at_a_glance(client, graph):
    text = "假性痛风可用秋水仙碱。"
    add(graph.store, "手册", text, [statement(text, text, "假性痛风", "药物治疗", "秋水仙碱")])
    html = page(client, "/entity", name="痛风")
    assert texts(html, "#signs .entity") == ["痛风石"]
    assert texts(html, "#treatments .fact > *") == ["秋水仙碱", "2"]
    assert texts(html, "#conflicts .sentences") == ["2 for, 1 against"]
    assert texts(html, "#denied .entity") == ["抗生素"]
    assert texts(html, "#similar .entity") == ["假性痛风"]
    assert texts(page(client, "/entity", name="秋水仙碱"), "#indications h3") == ["Treats"]


def test_a_disease_begins_with_its_signs(client, graph):
    text = "铅中毒可见痛风。"
    add(graph.store, "手册", text, [statement(text, text, "铅中毒", "临床表现", "痛风")])
    groups = page(client, "/entity", name="痛风").css(".profile > section")
    assert [group.id for group in groups] == ["signs", "treatments", "diseases"]


def drawn(html):
    drawing = json.loads(html.css_first("#legend").attributes["data-drawing"])
    return {node["name"]: node for node in drawing["nodes"]}


def test_a_hub_shows_some_facts_and_counts_the_rest(client, graph):
    add_hub(graph.store, "流感", 70)
    assert texts(page(client, "/entity", name="流感"), "[rel=next]") == ["62 more ›"]
    html = page(client, "/graph", name="流感")
    for shown, more in ((24, ["46 more"]), (48, ["22 more"]), (70, [])):
        assert (len(drawn(html)) - 1, texts(html, "[rel=next]")) == (shown, more)
        html = more and page(client, link(html, "[rel=next]", "/graph"))


def test_a_node_expands_and_takes_its_branch_with_it_when_it_collapses(client):
    def click(html, name):
        return page(client, "/graph" + drawn(html)[name]["href"])

    start = page(client, "/graph", name="tfs")
    assert list(drawn(start)) == ["痛风石", "痛风"]
    deep = click(click(start, "痛风"), "秋水仙碱")
    assert list(drawn(deep)) == ["痛风石", "痛风", "秋水仙碱"]
    assert drawn(click(deep, "痛风")) == drawn(start)


def test_the_graph_is_filtered(client):
    assert list(drawn(page(client, "/graph", name="痛风", type="药物"))) == ["痛风", "秋水仙碱"]
    assert list(drawn(page(client, "/graph", name="痛风", predicate="临床表现"))) == [
        "痛风",
        "痛风石",
    ]
    assert page(client, "/graph", name="痛风", min_confidence=0.95).css(".empty a")


def test_paths(client):
    html = page(client, "/graph", name="痛风石", to="秋水仙碱")
    assert texts(html, ".path .entity") == ["痛风石", "痛风", "秋水仙碱"]
    steps = {name: node["step"] for name, node in drawn(html).items()}
    assert steps == {"痛风石": 0, "痛风": 1, "秋水仙碱": 2}
    assert "No path" in page(client, "/graph", name="痛风", to="发热").text()


def test_a_second_fact_between_two_entities_is_a_path_but_no_new_route(client, graph):
    text = "痛风可并发痛风石。"
    add(graph.store, "手册", text, [statement(text, text, "痛风", "并发症", "痛风石")])
    assert len(page(client, "/graph", name="痛风", to="痛风石").css(".path")) == 2
    assert len(page(client, "/graph", name="秋水仙碱", to="痛风石").css(".path")) == 1


def test_a_fact_sets_statements_against_it_apart(client):
    html = page(client, COLCHICINE)
    assert texts(html, ".against blockquote") == ["痛风不宜用秋水仙碱。"]
    assert texts(html, ".against .verdict > *") == ["Negated", "Cue: 不宜"]
    assert texts(html, ".supporting blockquote .object") == ["秋水仙碱", "秋水仙碱"]
    assert texts(html, ".context .subject") == ["痛风"]
    assert texts(html, ".context + figcaption > *")[:3] == ["痛风指南 ›", "治疗", "Page 7"]
    assert "Show more" in page(client, COLCHICINE + "&limit=1").text()


def test_a_sentence_opens_its_document_at_that_place(client):
    html = page(client, link(page(client, COLCHICINE), ".context + figcaption a"))
    assert texts(html, ".text p") == ["痛风", "𠮷医生首选秋水仙碱。可见痛风石。抗生素无效。"]
    assert texts(html, "#here") == ["𠮷医生首选"]
    assert texts(html, ".text .subject, .text .object") == ["痛风", "秋水仙碱"]
    assert texts(html, ".text .mention") == ["痛风石", "抗生素"]
    assert html.css_first("#here").attributes["data-page"] == "Page 7"


def test_a_long_document_opens_around_the_sentence(client, graph):
    sentence = "哮喘可见喘息。"
    text = "从略。\n" * 5999 + sentence + "\n从略。" * 5000
    add(graph.store, "长文", text, [statement(text, sentence, "哮喘", "临床表现", "喘息")])
    fact = page(client, "/fact", subject="哮喘", predicate="临床表现", object="喘息")
    html = page(client, link(fact, "figcaption a"))
    assert "".join(texts(html, ".text .sentence")) == sentence
    assert not page(client, link(html, "[rel=prev]")).css("[rel=prev]")
    assert page(client, link(html, "[rel=next]")).css("[rel=prev]")


def test_a_fact_is_rejected_on_its_page_and_that_is_undone(client):
    rejected = press(client, page(client, COLCHICINE), "Reject")
    assert "rejected in review" in rejected.text()
    assert objects(page(client, "/search", q="痛风")) == ["痛风石"]
    assert "rejected in review" not in press(client, rejected, "Undo").text()
    assert objects(page(client, "/search", q="痛风")) == ["秋水仙碱", "痛风石"]


def test_a_verdict_can_be_undone_on_its_page_after_a_merge(client, graph):
    graph.review.reject("痛风", "临床表现", "痛风石")
    graph.review.merge("痛风石", into="发热")
    html = page(client, "/fact", subject="痛风", predicate="临床表现", object="发热")
    press(client, html, "Undo")
    assert [decision.action for decision in graph.review.decisions()] == ["merge"]


def test_denials_come_with_a_caution(client):
    assert not page(client, "/search", q="痛风").css(".caution")
    assert page(client, "/search", q="痛风不能吃什么药").css(".caution")
    assert page(client, "/entity", name="痛风").css("#denied .caution")


def test_a_denial_for_some_patients_names_them_wherever_it_is_listed(client, graph):
    text, asked = "高血压：孕妇禁用卡托普利。", {"q": "高血压不能吃什么药"}
    denial = statement(
        text, text, "高血压", "药物治疗", "卡托普利", "negated", limited_to="孕妇<b>"
    )
    add(graph.store, "降压", text, [denial])
    shown = ["Limited to: 孕妇<b>"]
    assert texts(page(client, "/search", **asked), ".facts .limit") == shown
    assert texts(page(client, "/entity", name="高血压"), "#denied .limit") == shown
    assert texts(page(client, "/document", id="降压"), ".limit")[:1] == shown
    (fact,) = client.get("/api/search", query_string=asked).json["facts"]
    assert fact["limited_to"] == "孕妇<b>"
    for format_ in ("csv", "jsonl", "graphml"):
        assert "孕妇" in client.get("/api/download", query_string=asked | {"format": format_}).text


def test_a_suggested_merge_keeps_the_name_that_is_chosen(client, graph):
    text = "痛风又称历节风。"
    add(
        graph.store,
        "别名",
        text,
        [statement(text, text, "历节风", "同义词", "痛风", symmetric=True)],
    )
    html = press(client, page(client, "/review?kind=merges"), "Merge as 历节风")
    assert "Nothing waits" in html.text()
    assert texts(page(client, "/entity", name="痛风"), "h1") == ["历节风"]
    assert press(client, html, "Undo").css(".judging")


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
    document = page(client, link(fact, "figcaption a"))
    canvas = page(client, link(entity, ".about [href^='/graph']"))
    rows = page(client, "/cypher", query=f"RETURN '{ODD}' AS `{ODD}`")
    others = [
        page(client, "/entity", 404, name=ODD + "无"),
        page(client, "/documents", q=ODD, collection=ODD),
        page(client, "/suggestions", q="img"),
        page(client, "/cypher", query="</textarea>" + ODD, parameters=ODD),
        page(client, "/cypher", query="RETURN " + ODD),
        press(client, fact, "Accept"),
        page(client, "/review"),
    ]
    assert texts(entity, "h1") == texts(document, "h1") == [ODD]
    assert texts(fact, "blockquote") == texts(document, ".text") == [f"<b>{ODD}</b>引起发热。"]
    assert list(drawn(canvas)) == [ODD, "发热"]
    assert texts(rows, ".rows th, .rows td") == [ODD, ODD]
    for html in (results, entity, fact, document, canvas, rows, *others):
        assert not html.css("main img, main b, [onerror]")


def test_a_formula_stays_text_in_a_spreadsheet(client, graph):
    text = f"{FORMULA}引起咳嗽。"
    add(graph.store, "表", text, [statement(text, text, FORMULA, "临床表现", "咳嗽")])
    facts = client.get("/api/download", query_string={"object": "咳嗽"})
    query = {"query": "RETURN $cell AS subject", "parameters": {"cell": FORMULA}}
    for response in (facts, client.post("/api/cypher/download", json=query)):
        (row,) = csv.DictReader(response.data.decode("utf-8-sig").splitlines())
        assert row["subject"] == "'" + FORMULA


def test_rows_are_drawn_around_their_hub_if_they_have_one(client):
    query = "MATCH (a:Entity)-[f]->(b:Entity) {} RETURN b, f, a"
    star = page(client, "/cypher", query=query.format("WHERE a.name = '痛风'"), view="graph")
    assert [node.get("from") for node in drawn(star).values()] == [None, "痛风", "痛风"]
    apart = page(client, "/cypher", query=query.format(""), view="graph")
    assert [node.get("from") for node in drawn(apart).values()] == [None] * 5


def test_a_cypher_error_points_at_its_place(client):
    query = "MATCH (𠮷:Entity)\r\nDELETE 𠮷"
    assert texts(page(client, "/cypher", query=query), ".fault mark") == ["DELETE"]
    response = client.post("/api/cypher", json={"query": query})
    assert (response.status_code, response.json["detail"]) == (400, {"line": 2, "column": 1})
    assert "JSON object" in page(client, "/cypher", query="RETURN $a", parameters="[1]").text()
    cut = {"query": "MATCH (n:Entity) RETURN n.name", "limit": 2}
    assert client.post("/api/cypher", json=cut).json["cut"]
    assert client.post("/api/cypher/download", json=cut).status_code == 400


def test_each_page_links_to_its_json_twin(client):
    def twin(url):
        return client.get(link(page(client, url), "#twin")).json

    assert twin("/")["counts"]["facts"] == 3
    assert [fact["support"] for fact in twin("/search?q=痛风")["facts"]] == [2, 1]
    assert twin("/entity?name=秋水仙碱")["profile"]["total"] == 1
    assert twin("/graph?name=秋水仙碱")["branches"][0]["facts"][0]["subject"] == "痛风"
    assert twin("/documents")["listing"]["total"] == 3
    assert twin("/document?id=门诊手册")["excerpt"]["text"].startswith("痛风可用")
    assert twin("/review")["items"][0]["against"] == 1
    assert [statement["cue"] for statement in twin(COLCHICINE)["against"]] == ["不宜"]


def test_bad_parameters_are_refused_and_strange_ones_answered(client):
    expected = {
        "/search?page=0": 422,
        "/search?page=" + "9" * 30: 422,
        "/search?limit=many": 422,
        "/search?q=" + "长" * 1001: 422,
        "/search?subject=" + "长" * 500: 200,  # as an imported name may be
        "/search?q=" + "词+" * 13: 400,
        "/entity": 422,
        "/fact?subject=痛风": 422,
        "/entity?name=%00": 404,
        "/fact?subject=痛风&predicate=`&object=发热": 404,
        "/nowhere": 404,
        "/search?q=%00+%ff+'+\\&lang=xx&_external=1&self=1": 200,
        "/search?page=100000&limit=1000": 200,
        "/search?min_confidence=nan": 422,
        "/graph?name=痛风&open=" + "a%09" * 100: 422,
        "/graph?name=痛风&open=无&to=&min_confidence=": 200,
        "/document?id=门诊手册&at=999999": 200,
        "/document?id=/etc/passwd": 404,
        "/review?skip=999": 200,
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
