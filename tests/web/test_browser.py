"""`kg serve` with the real model, in a real browser, on both stores."""

import csv
import json
import shutil
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from kg_builder.knowledge_graph import KnowledgeGraph
from tests.web.sample import ODD, fill
from tests.web.serving import ROOT, address, kg_serve

# A canvas has no elements, so Cytoscape is asked what it drew, and where.
CANVAS = 'document.querySelector("#graph")?._cyreg?.cy'
NODE = f'{CANVAS}?.nodes().filter((node) => node.data("name") === name)[0]'
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""
DESKTOP = {"locale": "zh-CN", "viewport": {"width": 1360, "height": 900}}
TABLET = {"locale": "en-GB", "viewport": {"width": 768, "height": 1024}, "has_touch": True}
PATIENCE = 90_000

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as b:
        yield b


@contextmanager
def visit(browser, path, device=DESKTOP):
    """Fails on any message in the console, and on a request to another host."""
    complaints, requests = [], []
    with kg_serve() as process, browser.new_page(**device) as page:
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url.removeprefix("blob:")))
        page.goto((url := address(process)) + path)
        yield page
    assert complaints == []
    assert [request for request in requests if not request.startswith(url)] == []


def drawn(page, name):
    page.wait_for_function(f"(name) => Boolean({NODE})", arg=name)


def click_on_canvas(page, name, place="renderedPosition()"):
    drawn(page, name)
    page.locator("#graph").click(position=page.evaluate(f"(name) => {NODE}.{place}", name))


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return Path(download.value.path()).read_bytes()


def rows(content):
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


def key(page, name):
    """One that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(name)


@pytest.mark.usefixtures("store_settings")
def test_from_an_upload_to_a_download(browser):
    folder = Path("指南")
    folder.mkdir()
    for name in ("痛风.md", "高血压.md", "慢性肾脏病.md"):
        shutil.copy(ROOT / "examples" / name, folder)

    with visit(browser, "") as page:
        drawer = page.get_by_role("dialog")
        page.get_by_role("link", name="添加文档").click()
        page.wait_for_load_state()
        page.locator("#folder").set_input_files(folder)
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.locator("#progress")).to_contain_text("新增 3 份")
        expect(page.locator(".sources")).to_contain_text("指南/痛风.md")
        page.evaluate(DROP, ["坏.pdf", "%PDF-1.7 and no more"])
        expect(page.locator(".sources tr", has_text="坏.pdf")).to_contain_text("读取失败")

        page.keyboard.press("/")
        page.keyboard.insert_text("痛风吃什么药")
        key(page, "Enter")
        expect(page.locator(".facts")).to_contain_text("秋水仙碱")
        page.get_by_role("combobox", name="搜索").fill("tf")
        expect(page.locator("[role=option] .entity").first).to_have_text("痛风")
        page.keyboard.press("ArrowDown")
        key(page, "Enter")

        colchicine = page.locator("#treatments .fact", has_text="秋水仙碱").first
        sentences = colchicine.locator(".sentences")
        sentences.press("Enter")
        expect(drawer.locator("blockquote mark.object").first).to_have_text("秋水仙碱")
        page.keyboard.press("Escape")
        expect(sentences).to_be_focused()
        sentences.click()
        drawer.locator("figcaption a").first.click()
        expect(page.locator(".text mark.object")).to_have_text("秋水仙碱")
        expect(page.locator("#here")).to_be_in_viewport()

        page.go_back()
        key(page, "g")
        click_on_canvas(page, "秋水仙碱", "connectedEdges()[0].renderedMidpoint()")
        expect(drawer).to_contain_text("急性期应尽早使用秋水仙碱")
        page.keyboard.press("Escape")
        click_on_canvas(page, "秋水仙碱")
        expect(page.locator("#branches h2")).to_have_text(["痛风", "秋水仙碱"])
        page.reload()
        click_on_canvas(page, "秋水仙碱")
        expect(page.locator("#branches h2")).to_have_text(["痛风"])
        assert saved(page, page.get_by_role("button", name="PNG")).startswith(b"\x89PNG")

        page.get_by_label("路径终点").fill("高血压")
        key(page, "Enter")
        drawn(page, "高血压")
        expect(page.locator(".path").first.locator(".entity").last).to_have_text("高血压")

        page.get_by_role("link", name="审核").click()
        page.wait_for_url("**/review")
        first = page.locator(".triple").text_content()
        key(page, "r")
        expect(page.locator(".triple")).not_to_have_text(first)
        key(page, "u")
        expect(page.locator(".triple")).to_have_text(first)
        key(page, "a")
        lines = saved(page, page.get_by_role("link", name="下载为训练数据")).splitlines()
        assert json.loads(lines[0])["judged"][0]["holds"]

        page.get_by_role("combobox", name="搜索").fill("痛风 秋水仙碱")
        key(page, "Enter")
        facts = rows(saved(page, page.get_by_role("link", name="CSV")))
        assert ("药物治疗", "秋水仙碱") in [(fact["predicate"], fact["object"]) for fact in facts]


def test_files_keep_the_options_that_they_were_dropped_with(browser):
    with visit(browser, "documents") as page:
        page.locator("[name=kind]").select_option("record")
        change = 'document.querySelector("[name=kind]").value = "reference"'
        page.evaluate(f"(file) => {{ ({DROP})(file); {change} }}", ["a.md", "痛风可用秋水仙碱。"])
        expect(page.locator(".sources .tag.possible")).to_be_visible()


@pytest.mark.usefixtures("store_settings")
def test_a_query_as_a_table_a_graph_and_files(browser):
    with KnowledgeGraph() as graph:
        fill(graph.store)
    query = "MATCH (a:Entity)-[f]->(b:Entity {name: $sign}) RETURN a, f, b, a.name AS name"

    with visit(browser, "cypher") as page:
        page.get_by_label("查询", exact=True).fill(query)
        page.get_by_label("参数").fill('{"sign": "发热"}')
        key(page, "Control+Enter")
        expect(page.locator(".rows td").last).to_have_text(ODD)
        expect(page.locator("#history a")).to_have_text([query])

        page.locator(".result").get_by_role("link", name="关系图").click()
        drawn(page, ODD)
        picture = ElementTree.fromstring(saved(page, page.get_by_role("button", name="SVG")))
        labels = [text.text for text in picture.findall(".//{*}text")]
        assert {"发热", "临床表现", "疾病"} <= set(labels)
        assert any(label.startswith("<img src=x") for label in labels)

        (row,) = rows(saved(page, page.get_by_role("button", name="CSV")))
        assert row["name"] == ODD


def test_markup_stays_text_on_a_tablet_in_english(browser):
    with KnowledgeGraph() as graph:
        fill(graph.store)

    def check(page, selector):
        expect(page.locator(selector).first).to_contain_text(ODD)
        assert page.locator("[onerror], blockquote b, .text b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    with visit(browser, "", TABLET) as page:
        drawer = page.get_by_role("dialog")
        page.get_by_role("combobox", name="Search").fill("img")
        check(page, "[role=option]")
        page.get_by_role("option").tap()
        check(page, ".about h1")

        page.get_by_role("link", name="Open its graph").tap()
        drawn(page, ODD)
        page.get_by_role("link", name="Expand 发热").tap()
        expect(page.locator("#branches h2")).to_have_text([ODD, "发热"])
        page.locator(".sentences").first.tap()
        check(page, "#drawer blockquote")

        drawer.get_by_role("button", name="Reject").tap()
        expect(drawer).to_contain_text("rejected in review")
        drawer.get_by_role("button", name="Undo").tap()
        drawer.get_by_role("button", name="Accept").tap()
        expect(drawer).to_contain_text("Accepted in review")
        drawer.locator("figcaption a").tap()
        check(page, ".text")
        for section, selector in (
            ("Search", ".facets"),
            ("Documents", ".sources"),
            ("Review", ".decisions"),
        ):
            page.locator(".masthead").get_by_role("link", name=section).tap()
            check(page, selector)

        page.get_by_role("link", name="中文").tap()
        expect(page.locator(".tabs").first).to_contain_text("关系图")
