"""The whole pipeline with the bundled model, on both stores."""

import io
import json
import re
import shutil
import zipfile
from dataclasses import astuple
from pathlib import Path

import pytest

from kg_builder import batching, uploads
from kg_builder.documents import Columns
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.settings import load_settings

GOUT = "# 痛风\n\n可以用秋水仙碱治疗。\n"
GOUT_EDITED = "# 痛风\n\n可以用布洛芬治疗。\n"
ASTHMA = "# 哮喘\n\n可以用沙丁胺醇治疗。哮喘患者禁用普萘洛尔。\n"
ROWS = ["1,痛风,可以用秋水仙碱治疗。,风湿科", "2,哮喘,可以用沙丁胺醇治疗。,呼吸科"]


@pytest.fixture
def graph(store_settings):
    with KnowledgeGraph() as opened:
        yield opened


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def table(*rows):
    return "\n".join(["编号,标题,正文,科室", *rows]) + "\n"


def tally(report):
    return report.ingested, report.unchanged, report.failed


def drugs(graph, **filters):
    return {f.object: f.support for f in graph.search(predicate="药物治疗", **filters)}


def test_ingest_repeat_replace_and_remove(graph):
    save("pages/a.md", GOUT)
    save("pages/b.md", ASTHMA)
    assert tally(graph.ingest("pages")) == (2, 0, 0)
    assert drugs(graph) == {"秋水仙碱": 1, "沙丁胺醇": 1}
    facts = list(graph.facts())
    assert tally(graph.ingest("pages", "pages/a.md")) == (0, 2, 0)
    assert list(graph.facts()) == facts

    save("pages/a.md", GOUT_EDITED)
    assert tally(graph.ingest("pages")) == (1, 1, 0)
    assert drugs(graph) == {"布洛芬": 1, "沙丁胺醇": 1}
    assert graph.entity("秋水仙碱") is None

    with pytest.raises(KgError, match="nothing in the graph comes from typo"):
        graph.remove("pages/a.md", "typo")
    assert graph.remove("pages/a.md") == 1
    assert drugs(graph) == {"沙丁胺醇": 1}
    shutil.rmtree("pages")
    graph.remove("pages")
    assert not any(astuple(graph.counts()))
    assert list(graph.cypher("MATCH (n:Source) RETURN n")) == []


def test_a_copy_counts_once_and_a_namesake_apart(graph):
    save("a/说明.md", GOUT)
    save("b/说明.md", ASTHMA)
    Path("copy.md").write_bytes(GOUT.encode("utf-16"))
    assert tally(graph.ingest("a", "b", "copy.md")) == (2, 1, 0)
    graph.remove("a")
    assert drugs(graph) == {"秋水仙碱": 1, "沙丁胺醇": 1}


def test_a_moved_folder_doubles_nothing_and_leaves_nothing_behind(graph):
    save("old/a.md", GOUT)
    graph.ingest("old", collection="指南")
    Path("old").rename("new")
    assert tally(graph.ingest("new")) == (0, 1, 0)
    assert drugs(graph, collection="指南") == {"秋水仙碱": 1}
    save("new/a.md", GOUT_EDITED)
    graph.ingest("new")
    assert drugs(graph) == drugs(graph, collection="指南") == {"布洛芬": 1}
    graph.ingest("new", collection="旧版")
    assert (drugs(graph, collection="指南"), drugs(graph, collection="旧版")) == ({}, {"布洛芬": 1})


def test_rows_keep_their_identity_and_their_other_columns(graph):
    save("t.csv", table(*ROWS))
    assert tally(graph.ingest("t.csv")) == (2, 0, 0)
    query = """MATCH (s:Source)-[:HOLDS]->(d:Document) WHERE '科室=呼吸科' IN s.metadata
        RETURN d.title AS title"""
    assert list(graph.cypher(query)) == [{"title": "哮喘"}]
    save("t.csv", table(*reversed(ROWS)))
    assert tally(graph.ingest("t.csv")) == (0, 2, 0)
    save("t.csv", table(ROWS[1]))
    assert tally(graph.ingest("t.csv")) == (0, 1, 0)
    assert drugs(graph) == {"沙丁胺醇": 1}


def test_what_becomes_unreadable_fails_alone_and_keeps_its_facts(graph):
    save("a.md", GOUT)
    with zipfile.ZipFile("b.zip", "w") as archive:
        archive.writestr("b.md", ASTHMA)
    graph.ingest("a.md", "b.zip")
    whole = Path("b.zip").read_bytes()
    Path("b.zip").write_bytes(whole[:40])
    save("a.md", "")
    save("c.md", GOUT_EDITED)
    report = graph.ingest("a.md", "b.zip", "c.md", "absent.md")
    assert tally(report) == (1, 0, 3)
    assert {Path(failure.source).name for failure in report.failures} == {
        "a.md",
        "b.zip",
        "absent.md",
    }
    assert set(drugs(graph)) == {"秋水仙碱", "沙丁胺醇", "布洛芬"}
    assert graph.counts().failed == 2

    save("a.md", GOUT)
    Path("b.zip").write_bytes(whole)
    assert tally(graph.ingest("a.md", "b.zip")) == (0, 2, 0)
    assert graph.failures() == []


def test_another_threshold_reads_the_documents_again(store_settings):
    save("a.md", GOUT)
    for threshold, expected in [(1, {}), (0.3, {"秋水仙碱": 1})]:
        with KnowledgeGraph(load_settings(min_confidence=threshold)) as graph:
            assert (graph.ingest("a.md").ingested, drugs(graph)) == (1, expected)


def test_order_and_batch_size_do_not_show_and_offsets_point(graph, pytestconfig, monkeypatch):
    pages = sorted((pytestconfig.rootpath / "examples").glob("*.md"))[:6]
    save("odd.md", "# 痛 風 😀\n\n𬌗急性發作時可用 秋水仙鹼 或ＮＳＡＩＤ治療。\n")
    query = "MATCH (n:Statement)-[:FOUND_IN]->(d:Document) RETURN n, d.text AS text ORDER BY n.id"

    def contents():
        entities = graph.cypher("MATCH (e:Entity) RETURN e ORDER BY e.id")
        return list(graph.facts()), list(entities), list(graph.cypher(query))

    graph.ingest(*pages, "odd.md")
    first = contents()
    graph.remove(*pages, "odd.md")
    monkeypatch.setattr(batching, "CHARACTERS", 1)
    graph.ingest("odd.md", *reversed(pages))
    assert contents() == first

    assert "秋水仙鹼" in {row["n"]["object_text"] for row in first[2]}
    for row in first[2]:
        statement, text = row["n"], row["text"]
        assert text.startswith(statement["sentence"], statement["sentence_start"])
        for side in ("subject", "object"):
            start, end = statement[f"{side}_start"], statement[f"{side}_end"]
            assert text[start:end] == statement[f"{side}_text"] != ""


def test_the_documented_queries_give_rows(graph, pytestconfig):
    save("a.md", GOUT_EDITED)
    save("b.md", "# 偏头痛\n\n可以用布洛芬治疗。\n")
    graph.ingest("a.md", "b.md", pytestconfig.rootpath / "examples" / "哮喘.md", collection="指南")
    manual = (pytestconfig.rootpath / "docs" / "graph.md").read_text("utf-8")
    queries = re.findall(r"```cypher\n(.*?)```", manual, re.DOTALL)
    assert [bool(list(graph.cypher(query))) for query in queries] == [True] * 3


def test_a_folder_that_is_moved_and_edited_at_once(graph):
    files = {"t.csv": table(*ROWS), "sub/a.md": GOUT + "\n多见于男性。", "sub/empty.md": ""}
    for name, text in files.items():
        save(f"old/{name}", text)
    graph.ingest("old", collection="指南")
    Path("old").rename("new")
    save("new/t.csv", table(ROWS[0].replace("秋水仙碱", "别嘌醇"), ROWS[1]))
    save("new/sub/a.md", GOUT_EDITED)
    graph.ingest("new")
    assert drugs(graph) == {"别嘌醇": 1, "沙丁胺醇": 1, "布洛芬": 1}
    assert drugs(graph, collection="指南") == drugs(graph)
    assert graph.counts().failed == 1


def test_an_edited_row_stays_in_its_collection_beside_a_broken_line(graph):
    for text in (GOUT, GOUT_EDITED):
        save("a.jsonl", "\n".join([json.dumps({"text": text}), "{", json.dumps({"text": ASTHMA})]))
        assert graph.ingest("a.jsonl", collection="指南" if text == GOUT else None).failed == 1
    assert drugs(graph) == drugs(graph, collection="指南") == {"布洛芬": 1, "沙丁胺醇": 1}


def test_the_store_is_no_document_and_linked_files_go_with_their_folder(graph, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "a.md"
    save(elsewhere, GOUT)
    Path("link.md").symlink_to(elsewhere)
    assert tally(graph.ingest(".")) == (1, 0, 0)
    assert tally(graph.ingest("~$a.docx")) == (0, 0, 1)
    assert graph.remove(".") == 1


def record(complaint):
    sections = ["主诉：发热3天。", f"现病史：患者出现发热，{complaint}。", "家族史：父亲患痛风。"]
    return "\n\n".join(["入院记录", *sections])


def test_records_are_found_by_what_they_affirm_and_deny(graph, pytestconfig):
    save("a.txt", record("无咳嗽、咳痰"))
    save("b.txt", record("伴咳嗽、咳痰"))
    graph.ingest("a.txt", "b.txt")
    manual = (pytestconfig.rootpath / "docs" / "records.md").read_text("utf-8")
    (query,) = re.findall(r"```cypher\n(.*?)```", manual, re.DOTALL)
    (row,) = graph.cypher(query.replace("d.title", "d.text"))
    assert "无咳嗽" in row["title"]
    assert graph.entity("痛风") is None
    graph.remove("a.txt", "b.txt")
    assert graph.counts().entities == 0


def test_a_given_kind_masks_and_is_remembered(store_settings):
    def ingested(**kind):
        with KnowledgeGraph() as graph:
            graph.ingest("a.md", **kind)
            (row,) = graph.cypher("MATCH (d:Document) RETURN d.kind AS kind, d.text AS text")
        files = (file.read_bytes() for file in Path("data").glob("*"))
        stored = "13800138000" in row["text"] or any(b"13800138000" in data for data in files)
        return row["kind"], stored

    save("a.md", GOUT + "\n联系电话：13800138000\n")
    assert ingested() == ("reference", True)
    assert ingested(kind="record") == ("record", False)
    save("a.md", GOUT_EDITED + "\n联系电话：13800138000\n")
    assert ingested() == ("record", False)
    assert ingested(kind="auto") == ("reference", True)


def test_an_inserts_trade_name_finds_its_drug(graph):
    sections = {
        "适应症": "用于治疗痛风。",
        "用法用量": "口服。",
        "不良反应": "无。",
        "禁忌": "无。",
    }
    body = "".join(f"【{name}】\n\n{text}\n\n" for name, text in sections.items())
    save("a.md", f"# 别嘌醇片说明书\n\n商品名称：安乐宁®/Anlening\n\n{body}")
    graph.ingest("a.md")
    assert graph.entity("别嘌醇").aliases == ["安乐宁"]
    assert drugs(graph, text="安乐宁") == {"别嘌醇": 1}


def test_a_given_kind_moves_with_its_files(graph):
    phone = "\n联系电话：13800138000\n"
    files = {"a.md": GOUT + phone, "copy.md": GOUT + phone, "b.md": ASTHMA + phone}
    for name, text in {
        **files,
        "t.csv": table(ROWS[0].replace("治疗。", "治疗。电话13800138000")),
    }.items():
        save(f"old/{name}", text)
    graph.ingest("old", kind="record")
    Path("old").rename("new")
    Path("new/t.csv").rename("t.csv")
    save("new/b.md", GOUT_EDITED + phone)
    assert tally(graph.ingest("new", "t.csv")) == (1, 3, 0)
    rows = list(graph.cypher("MATCH (s:Source)-[:HOLDS]->(d) RETURN s.file AS f, d.text AS text"))
    assert len(rows) == 4
    assert [row for row in rows if "1380" in row["text"] or not Path(row["f"]).exists()] == []


def test_what_was_called_a_record_is_masked_wherever_it_turns_up(graph, monkeypatch):
    phone, rows = "电话13800138000", [row.replace("。", "。电话13800138000") for row in ROWS]
    save("old/a.md", GOUT + phone)
    save("old/b.md", ASTHMA + phone)
    save("2023.csv", table(*rows))
    graph.ingest("old", "2023.csv", kind="record")

    Path("old").rename("new")
    save("new/a.md", GOUT_EDITED + phone)  # it comes before the file that shows the move
    Path("2023.csv").unlink()
    save("2024.csv", table(rows[0].replace("秋水仙碱", "别嘌醇"), rows[1]))
    Path("copy.md").write_text(ASTHMA + phone, "gb18030")
    save("other.md", GOUT)
    monkeypatch.setattr(batching, "SOURCES", 1)
    graph.ingest("new", "2024.csv", "copy.md", "other.md")
    query = "MATCH (s:Source)-[:HOLDS]->(d) RETURN s.file AS file, d.kind AS kind, d.text AS text"
    found = list(graph.cypher(query))
    assert (len(found), [row for row in found if "1380" in row["text"]]) == (6, [])
    assert [Path(row["file"]).name for row in found if row["kind"] != "record"] == ["other.md"]


def test_a_table_that_is_renamed_and_edited_is_known_by_its_rows(graph):
    save("2023.csv", table(*ROWS))
    graph.ingest("2023.csv", collection="指南")
    Path("2023.csv").unlink()
    save("2024.csv", table(ROWS[0].replace("秋水仙碱", "别嘌醇"), ROWS[1]))
    graph.ingest("2024.csv")
    assert drugs(graph) == drugs(graph, collection="指南") == {"别嘌醇": 1, "沙丁胺醇": 1}


def test_deliveries_that_share_a_little_are_no_move(graph):
    for month in (1, 2):
        pages = [f"{GOUT}第{month}批第{number}篇。" for number in range(2)]
        for name, text in enumerate([ASTHMA, *pages]):
            save(f"{month}/{name}.md", text)
        rows = (f"{number},痛风,第{month}批第{number}行。,风湿科" for number in (3, 4))
        save(f"{month}.csv", table(ROWS[0], *rows))
        graph.ingest(str(month), f"{month}.csv")
        shutil.rmtree(str(month))
        Path(f"{month}.csv").unlink()
    assert len(list(graph.cypher("MATCH (d:Document) WHERE d.text CONTAINS '批' RETURN d.id"))) == 8


def test_sync_removes_what_is_gone_and_asks_when_that_is_most(graph):
    for name, text in {"a": GOUT, "b": ASTHMA, "c": GOUT_EDITED}.items():
        save(f"share/{name}.md", text)
    graph.ingest("share")
    Path("share/a.md").unlink()
    assert (graph.ingest("share").removed, len(drugs(graph))) == (0, 3)
    assert graph.ingest("share", sync=True).removed == 1
    assert set(drugs(graph)) == {"沙丁胺醇", "布洛芬"}

    shutil.rmtree("share")
    with pytest.raises(KgError, match=r"2 of the 2 files .* nothing changed"):
        graph.ingest("share", sync=True)
    assert len(drugs(graph)) == 2
    report = graph.ingest("share", sync=True, confirm=lambda _: True)
    assert (report.removed, report.failed, drugs(graph)) == (2, 0, {})


def test_sync_asks_when_one_table_held_most_documents(graph):
    save("share/a.md", ASTHMA)
    save("share/t.csv", table(*ROWS))
    graph.ingest("share")
    Path("share/t.csv").unlink()
    with pytest.raises(KgError, match=r"2 of the 3 documents .* nothing changed"):
        graph.ingest("share", sync=True)


def test_retry_reads_a_table_with_the_columns_that_it_was_given(graph):
    save("good.md", ASTHMA)
    save("t.csv", "甲,乙\n1,痛风可以用秋水仙碱治疗。\n2,Only English words stand in this row.\n")
    assert tally(graph.ingest("t.csv", "good.md", columns=Columns(("乙",), None, "甲"))) == (
        2,
        0,
        1,
    )
    save("t.csv", "甲,乙\n1,痛风可以用秋水仙碱治疗。\n2,痛风可以用布洛芬治疗。\n")
    with pytest.raises(KgError, match=r"nothing has failed at good\.md"):
        graph.retry("good.md")
    assert tally(graph.retry()) == (1, 1, 0)
    assert (graph.counts().failed, tally(graph.retry())) == (0, (0, 0, 0))


def test_an_upload_is_known_by_name_and_content_and_kept_only_while_it_fails(graph):
    def upload(name, text):
        return uploads.keep(graph.settings, name, io.BytesIO(text.encode()))

    gout, namesake = upload("../指南/a.md", GOUT), upload("../指南/a.md", ASTHMA)
    broken = upload("a\0" * 300 + ".pdf", "no PDF")
    assert upload("../指南/a.md", GOUT) == gout != namesake
    assert uploads.shown(gout) == "../指南/a.md"
    assert tally(graph.ingest(gout, namesake, broken)) == (2, 0, 1)
    assert [file.read_text() for file in uploads.folder(graph.settings).iterdir()] == ["no PDF"]
    assert tally(graph.ingest(gout)) == (0, 1, 0)
    assert tally(graph.retry(broken)) == (0, 0, 1)
    assert graph.remove(gout, broken) == 2
    assert drugs(graph) == {"沙丁胺醇": 1}
    assert list(uploads.folder(graph.settings).iterdir()) == []


def test_a_stopped_ingest_keeps_its_batches_and_a_rerun_does_the_rest(graph, monkeypatch):
    def stop_soon(report):
        if report.ingested:
            assert report.rate > 0
            assert report.seconds_left > 0
            raise KeyboardInterrupt

    monkeypatch.setattr(batching, "CHARACTERS", 1)
    for number in range(6):
        save(f"pages/{number}.md", f"{GOUT}第{number}版。")
    with pytest.raises(KeyboardInterrupt):
        graph.ingest("pages", progress=stop_soon)
    kept = graph.counts().documents
    assert 0 < kept < 6
    assert tally(graph.ingest("pages")) == (6 - kept, kept, 0)
