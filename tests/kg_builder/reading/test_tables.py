import datetime
import json

import pytest

from kg_builder.documents import Columns
from tests.kg_builder.reading.samples import error, parts, sketch, workbook

A, B = "患者发热，咳嗽。", "患者头痛。"
CSV = f"ID,标题,正文,日期,科室\n1,肺炎,{A},2023/7/1,内科\n2,偏头痛,{B},,\n"


def texts(name: str, content: str | bytes, columns: Columns | None = None) -> dict[str, list[str]]:
    return {key: sketch(part) for key, part in parts(name, content, columns).items()}


@pytest.mark.parametrize(
    "table",
    [
        CSV,
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", ", "),
        CSV.replace("\n", "\n\n,,,,\n"),
        CSV.replace("ID,标题,正文", " id ,TITLE,Text"),
        CSV.replace("标题,正文", "標題,內容"),
        "出院记录\n导出人,某甲\n\n" + CSV,
        CSV + CSV,
    ],
)
def test_a_tables_dress_changes_nothing(table: str) -> None:
    assert texts("a.csv", table) == {"#1": ["# 肺炎", A], "#2": ["# 偏头痛", B]}


def test_other_columns_are_kept() -> None:
    part = parts("a.csv", CSV)["#1"]
    assert part.date == "2023-07-01"
    assert dict(part.metadata) == {"ID": "1", "日期": "2023/7/1", "科室": "内科"}


def test_a_date_that_could_be_two_is_not_guessed() -> None:
    assert parts("a.csv", CSV.replace("2023/7/1", "01/07/2023"))["#1"].date is None


@pytest.mark.parametrize("header", ["序号,病历号,正文", "序号,备注,正文"])
def test_sorting_changes_nothing_even_where_ids_repeat(header: str) -> None:
    found = parts("a.csv", f"{header}\n1,7,{A}\n2,7,{B}\n3,8,{B}")
    assert len(found) == 3
    assert parts("a.csv", f"{header}\n1,8,{B}\n2,7,{B}\n3,7,{A}") == found


def test_ambiguity_lists_the_columns_and_an_option_settles_it() -> None:
    table = f"号,甲,乙\n9,{A},{B}"
    assert "columns: 号, 甲, 乙" in error("a.csv", table)
    assert "no column 丙; its columns are 号, 甲, 乙" in error("a.csv", table, Columns(("丙",)))
    assert texts("a.csv", table, Columns(("甲", "乙"), id="号")) == {"#9": ["## 甲", A, "## 乙", B]}


def test_the_only_prose_or_a_notes_sections_are_the_text() -> None:
    assert texts("a.csv", f"id,姓名,情况\n1,某甲,{A}") == {"#1": [A]}
    assert texts("a.csv", f"id,现病史,主诉\n1,{A},发热") == {
        "#1": ["## 主诉", "发热", "## 现病史", A]
    }


def test_a_bad_row_fails_alone() -> None:
    found = parts("a.csv", f"id,text\n1,{A}\n2,\n3,发热,咳嗽。")
    assert sketch(found["#1"]) == [A]
    assert "nothing in text" in str(found["#2"].error)
    assert "more cells than the header" in str(found["#3"].error)


@pytest.mark.parametrize(
    ("table", "cause"),
    [(f"1,{A}\n2,{B}", "no header"), ("id,text", "no rows"), (f'id,text\n1,"{A}\n2,{B}', "quote")],
)
def test_a_bad_table_fails_whole(table: str, cause: str) -> None:
    assert cause in error("a.csv", table)


def test_a_long_cell_and_an_unquoted_tsv_are_read() -> None:
    assert texts("a.csv", f"id,text\n1,{A * 20_000}") == {"#1": [A * 20_000]}
    assert texts("a.tsv", f'id\ttext\n1\t"三高"{A}') == {"#1": [f'"三高"{A}']}


def test_each_sheet_is_a_table() -> None:
    rows: list[list[object]] = [
        ["名单"],
        [],
        ["编号", "内容", "日期"],
        [7, A, datetime.date(2023, 7, 1)],
    ]
    found = parts("a.xlsx", workbook(病历=rows, 统计=[["月", "人数"], [1, 2]]))
    assert list(found) == ["!病历#7", "!统计"]
    assert (sketch(found["!病历#7"]), found["!病历#7"].date) == ([A], "2023-07-01")
    assert "月, 人数" in str(found["!统计"].error)


ROWS = [{"id": 1, "text": A}, {"id": 2, "text": B}]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "source",
    [
        json.dumps(ROWS, indent=1),
        "\n\n".join(map(json.dumps, ROWS)),
        json.dumps({"total": 2, "data": {"rows": ROWS}}),
        json.dumps({"1": {"text": A}, "2": {"text": B}}),
        json.dumps([{"id": row["id"], "note": {"text": [row["text"]]}} for row in ROWS]),
    ],
)
def test_json_shapes(name: str, source: str) -> None:
    assert texts(name, source) == {"#1": [A], "#2": [B]}


def test_a_broken_line_is_reported_and_the_rest_read() -> None:
    found = parts("a.jsonl", '{"id": 1, "text": "发\\ud800热。"}\n{"id": 2, "te')
    assert sketch(found["#1"]) == ["发热。"]
    assert "line 2" in str(found["#invalid"].error)
