"""The whole path: `kg serve examples` with the real model, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.serving import ROOT, address, kg_serve

# A canvas has no elements to click, so Cytoscape is asked where it drew the node and its edge.
WHERE = """(name) => {
  const graph = document.querySelector("#graph")._cyreg.cy;
  const node = graph.nodes().filter((node) => node.data("name") === name);
  const edge = node.connectedEdges().filter((edge) => edge.data("predicate") === "药物治疗");
  return [node.renderedPosition(), edge.renderedMidpoint()];
}"""


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(locale="zh-CN", viewport={"width": 1360, "height": 900})
        browser.close()


def test_search_then_graph_then_sentence(page):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    drawer = page.get_by_role("dialog")

    with kg_serve(ROOT / "examples") as process:
        url = address(process)
        page.goto(url)
        expect(page.locator("#ingest")).to_have_count(0, timeout=300_000)  # it reloads itself

        page.get_by_role("searchbox").fill("痛风 秋水仙碱")
        page.keyboard.press("Enter")
        page.wait_for_url("**/search?*")
        row = page.locator(".fact", has_text="药物治疗").first
        row.locator(".sentences").press("Enter")
        expect(drawer.locator("blockquote mark.object").first).to_have_text("秋水仙碱")
        page.keyboard.press("Escape")
        expect(drawer).to_be_hidden()
        expect(row.locator(".sentences")).to_be_focused()

        row.get_by_role("link", name="秋水仙碱", exact=True).click()
        page.wait_for_url("**/entity?*")
        node, edge = page.evaluate(WHERE, "痛风")
        page.locator("#graph").click(position=edge)
        expect(drawer).to_contain_text("急性期应尽早使用秋水仙碱")

        page.locator("#graph").click(position=node)
        expect(page.locator("#centre")).to_have_text("痛风")
        page.wait_for_load_state()
        expect(page.locator("#graph canvas").first).to_be_visible()

    assert complaints == []
    assert [request for request in requests if not request.startswith(url)] == []
