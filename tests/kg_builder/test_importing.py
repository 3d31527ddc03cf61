import gzip
import json
import os
import stat
from pathlib import Path

import openpyxl
import pytest

from kg_builder import importing
from kg_builder.errors import KgError, UnreadableError
from kg_builder.exporting import frugal
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.settings import load_settings
from kg_builder.triples import read_table
from tests.kg_builder.test_cli import kg, rows

PLAIN = "subject,predicate,object\n痛风,药物治疗,秋水仙碱\n痛风,临床表现,发热\n"
EXPECTED = {("痛风", "药物治疗", "秋水仙碱"), ("痛风", "临床表现", "发热")}


def read(text, name="t.csv", encoding="utf-8"):
    return read_table(name, text.encode(encoding), ["药物治疗", "临床表现"])


def save(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def facts(*keys):
    with KnowledgeGraph(read_only=True) as graph:
        names = ("subject", "predicate", "object", *keys)
        return {tuple(getattr(fact, name) for name in names) for fact in graph.facts()}


def as_json(triples):
    return [dict(zip(("Head", "Relation", "Tail"), triple, strict=True)) for triple in triples]


@pytest.mark.parametrize(
    ("text", "name", "encoding"),
    [
        (PLAIN, "t.csv", "utf-8-sig"),
        (PLAIN.replace(",", ";").replace("\n", "\r\n"), "t.csv", "gb18030"),
        (PLAIN.replace(",", "\t"), "t.txt", "utf-16"),
        ("科室整理,,\n\n" + PLAIN + ",,\n" + PLAIN, "t.csv", "utf-8"),
        (PLAIN.partition("\n")[2].replace(",", "\t"), "t.tsv", "utf-8"),
        (
            "序号,尾實體,關係, 頭實體 \n1,秋水仙碱,藥物治療,痛风\n2,发热 ,临床表现,痛风",
            "t.csv",
            "utf-8",
        ),
        ("\n\n".join(map(json.dumps, as_json(EXPECTED))), "t.jsonl", "utf-8-sig"),
        (json.dumps(as_json(EXPECTED), indent=1), "t.json", "utf-8"),
    ],
)
def test_tables_as_people_save_them_give_the_same_triples(text, name, encoding):
    assert read(text, name, encoding) == read(PLAIN)
    assert {triple[:3] for triple in read(PLAIN).triples} == EXPECTED


def test_every_sheet_of_a_workbook_is_read():
    workbook = openpyxl.Workbook()
    workbook.active.append(["说明"])
    for number, triple in enumerate(EXPECTED):
        sheet = workbook.create_sheet(f"表{number}")
        sheet.append(["头实体", "关系", "尾实体", "置信度"])
        sheet.append([*triple, 1])
    workbook.save("t.xlsx")
    table = read_table("t.xlsx", Path("t.xlsx").read_bytes(), [])
    assert table.triples == read(PLAIN).triples
    assert [problem[:22] for problem in table.problems] == ["sheet Sheet, no header"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",药物治疗,别嘌醇", "it has no subject"),
        ("痛风,药物治疗", "it has no object"),
        ("痛风,药物治疗,其他", "其他 names nothing"),
        ("发烧,同义词,发热", "are one entity"),
        ("痛风,药物治疗,别嘌醇,很高", "its confidence is 很高"),
        ("痛风,药物治疗,别嘌醇,90", "its confidence is 90"),
        ("痛风,药物治疗,别嘌醇,1,也许吧", "its assertion is 也许吧"),
        ("痛风,药物治疗,别嘌醇,1,肯定,Document", "the graph uses the name Document"),
        ("痛风,holds,别嘌醇", "the graph uses the name holds"),
        ("痛风,a`b,别嘌醇", "has a dot, backtick or backslash"),
        ("痛风,a.b,别嘌醇", "has a dot"),
        ("痛风,药物治疗," + "药" * 501, "longer than 500"),
        ("痛风,药物治疗,别嘌醇,1,肯定,药物,多余", "more cells than the header"),
    ],
)
def test_a_bad_row_is_named_and_the_others_are_read(row, cause):
    header = "subject,predicate,object,confidence,assertion,object_type"
    table = read(f"{header}\n痛风,药物治疗,秋水仙碱,85%\n{row}\n")
    assert [triple.confidence for triple in table.triples] == [0.85]
    (problem,) = table.problems
    assert problem.startswith("row 3: ")
    assert cause in problem


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("疾病,药物,剂量\n痛风,秋水仙碱,1mg\n", "t.csv", "the first row is 疾病, 药物, 剂量"),
        ("subject,predicate,object\n", "t.csv", "no triples"),
        ("subject,predicate,object,object\n甲,乙,丙,丁\n", "t.csv", "several columns"),
        ('{"s": "甲", "p"', "t.jsonl", "not valid JSON"),
        ('{"s": "甲", "p": "乙", "o": ["丙", "丁"]}', "t.jsonl", "row 1: a cell holds a list"),
        ("[1]", "t.json", "no header names a subject"),
        ("# 痛风", "t.md", "not a table"),
        ("", "t.csv", "empty"),
        ("\n", "t.jsonl", "empty"),
    ],
)
def test_what_holds_no_triples_is_refused(text, name, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(text, name)


def test_a_table_is_a_source_like_any_other(store_settings):
    table = """头实体,关系,尾实体,断言,来源
        痛風,藥物治療,秋水仙碱,,指南第3页
        痛风,临床表现,发烧,,
        痛风,药物治疗,阿司匹林,否定,
        痛风,Avoid 'x':$y,啤酒,,
        痛风,AVOID 'X':$Y,海鲜,,
        类风湿关节炎,鉴别诊断,痛风,,
        痛风,鉴别诊断,类风湿关节炎,,"""
    Path("own").mkdir()
    done = rows("import", save("own/表.csv", table), "--collection", "科室")
    assert done == [{"documents": 1, "statements": 7, "failed": 0}]
    assert facts("subject_type", "object_type", "support") == {
        ("痛风", "药物治疗", "秋水仙碱", "疾病", "药物", 1),
        ("痛风", "临床表现", "发热", "疾病", "症状", 1),
        ("痛风", "Avoid 'x':$y", "啤酒", "疾病", "其他", 1),
        ("痛风", "Avoid 'x':$y", "海鲜", "疾病", "其他", 1),
        ("痛风", "鉴别诊断", "类风湿关节炎", "疾病", "疾病", 2),
    }
    with KnowledgeGraph() as graph:
        (evidence,) = graph.evidence("痛风", "药物治疗", "秋水仙碱")
        assert (evidence.title, evidence.subject_text) == ("表.csv", "痛風")
        assert evidence.sentence == "痛風 | 药物治疗 | 秋水仙碱 | 指南第3页"
        assert evidence.object_text == "秋水仙碱"
        assert graph.ingest("own").unchanged == 1

    before = facts()
    assert kg("import", save("own/表.csv", "甲,乙\n")).exit_code == 1
    assert facts() == before
    rows("import", save("own/表.csv", PLAIN))
    assert facts() == EXPECTED
    rows("import", str(Path("own/表.csv").rename("moved.csv")))
    assert len(rows("search", "--collection", "科室")) == 2
    assert rows("remove", "moved.csv") == [{"removed": 1}]
    assert facts() == set()


def test_a_long_table_grows_and_shrinks_without_leftovers(monkeypatch):
    monkeypatch.setattr(importing, "ROWS_TO_A_DOCUMENT", 10)
    for count, documents in ((35, 4), (15, 2), (5, 1), (12, 2)):
        triples = {("肺炎", "临床表现", f"症状{number}") for number in range(count)}
        (done,) = rows("import", save("t.csv", "\n".join(map(",".join, triples))))
        assert done["documents"] == documents
        assert facts("support") == {(*triple, 1) for triple in triples}


def test_failed_rows_are_told_and_too_many_predicates_refused():
    result = kg("import", save("t.csv", PLAIN + "痛风,病因,\n"))
    assert (result.exit_code, facts()) == (1, EXPECTED)
    assert result.stderr.startswith("t.csv: row 4: it has no object")
    many = "".join(f"痛风,关系{number},发热\n" for number in range(300))
    assert "302 predicates" in kg("import", save("t.csv", PLAIN + many)).stderr
    assert facts() == EXPECTED


@pytest.mark.parametrize("name", ["facts.csv", "facts.jsonl.gz"])
def test_export_then_import_gives_the_same_facts(name, monkeypatch, pytestconfig):
    rows("ingest", str(pytestconfig.rootpath / "examples" / "痛风.md"))
    odd = 's,p,o\n=1+1病,病因,@某物\n-2度房室阻滞,=2+3,+++蛋白尿\n5\'-核苷酸酶,病因,"a,""b""c"\n'
    rows("import", save("odd.csv", odd))
    kept = ("confidence", "subject_id", "subject_type", "object_id", "object_type")
    before = facts(*kept)
    assert len(before) > 10
    assert kg("export", "-o", name).exit_code == 0
    monkeypatch.setenv("KG_DATA_DIR", "second")
    assert rows("import", name)[0]["statements"] == len(before)
    assert facts(*kept) == before


def test_a_search_is_exported_whole_and_a_denial_stays_one(monkeypatch):
    drugs = "".join(f"痛风,药物治疗,药{number},\n" for number in range(60))
    rows(
        "import",
        save("t.csv", f"s,p,o,assertion\n{drugs}痛风,病因,酒,\n痛风,药物治疗,甲,negated\n"),
    )
    found = kg("export", "痛风", "--predicate", "药物治疗").stdout.splitlines()
    assert {json.loads(line)["object"] for line in found} == {f"药{n}" for n in range(60)}
    kg("export", "--assertion", "negated", "-o", "denied.csv")
    monkeypatch.setenv("KG_DATA_DIR", "second")
    assert (rows("import", "denied.csv")[0]["statements"], facts()) == (1, set())


def test_a_dump_is_a_private_backup_that_only_a_whole_one_replaces(monkeypatch):
    rows("import", save("t.csv", PLAIN))
    assert kg("export", "-o", "graph.dump.gz").exit_code == 0
    backup = Path("graph.dump.gz").read_bytes()
    assert gzip.decompress(backup) == kg("export", "--format", "dump").stdout_bytes
    assert stat.S_IMODE(Path("graph.dump.gz").stat().st_mode) == 0o600
    with KnowledgeGraph() as graph, graph.store.transaction() as run:
        run("MATCH (:Source)-[h:HOLDS]->() DELETE h")
    assert "not linked" in kg("export", "-o", "graph.dump.gz").stderr
    monkeypatch.setenv("KG_DATA_DIR", "second")
    assert "nothing to export" in kg("export", "-o", "graph.dump.gz").stderr
    assert Path("graph.dump.gz").read_bytes() == backup
    assert not list(Path().glob(".kg-export*"))

    Path("cut.gz").write_bytes(backup[:-20])
    assert "cut.gz: it is damaged or cut short" in kg("import", "cut.gz").stderr
    assert facts() == set()
    assert rows("import", "-", stdin=backup) == [{"documents": 1, "statements": 2, "failed": 0}]
    assert facts() == EXPECTED


def test_a_dump_is_taken_from_a_pipe():
    rows("import", save("t.csv", PLAIN))
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(kg("export", "--format", "dump").stdout_bytes)
    with os.fdopen(reading, "rb") as pipe, KnowledgeGraph() as graph:
        assert graph.import_file(pipe).statements == 2


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["export", "-o", "facts.xlsx"], 2, "xlsx is no format"),
        (["export", "痛风", "--format", "dump"], 2, "whole graph"),
        (["export", "-o", "absent/facts.csv"], 1, "cannot write absent/facts.csv"),
        (["import", "absent.csv"], 1, "absent.csv: it cannot be opened"),
        (["import", "."], 1, "it cannot be opened"),
    ],
)
def test_a_refusal_names_its_cause(arguments, status, cause):
    result = kg(*arguments)
    assert (result.exit_code, cause in result.stderr) == (status, True)


def test_an_export_takes_a_small_cache_unless_one_is_set():
    settings = load_settings()
    settings.data_dir.mkdir()
    for megabytes, cache in ((1, 192), (4_000, 400), (50_000, settings.cache_megabytes)):
        with settings.graph_file.open("wb") as file:
            file.truncate(megabytes << 20)  # sparse
        assert frugal(settings).cache_megabytes == cache
    settings.graph_file.write_bytes(b"")
    assert frugal(load_settings(cache_megabytes=2_000)).cache_megabytes == 2_000


def test_python_exports_a_search_and_imports_it():
    with KnowledgeGraph() as graph:
        assert graph.import_file(save("t.csv", PLAIN), collection="科室").statements == 2
        graph.export("drugs.csv", "痛风", predicate="药物治疗")
        graph.remove("t.csv")
        graph.import_file(Path("drugs.csv"))
        with pytest.raises(KgError, match="xlsx is no format"):
            graph.export("facts.xlsx")
    assert facts() == {("痛风", "药物治疗", "秋水仙碱")}
