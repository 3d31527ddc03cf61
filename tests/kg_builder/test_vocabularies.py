import pytest

from graph.model import Term
from kg_builder.errors import KgError
from kg_builder.reading import limits
from kg_builder.vocabularies import read_vocabulary
from tests.kg_builder.reading.samples import workbook

TABLE = "标准名称,编码,同义词\n胃溃疡,K25.9,胃部溃疡；GU\n胆囊炎,K81.9,胆囊发炎\n"
TERMS = [
    Term("胃溃疡", "胃溃疡", "K25.9", ("gu", "胃部溃疡")),
    Term("胆囊炎", "胆囊炎", "K81.9", ("胆囊发炎",)),
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="terms.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_vocabulary(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.encode("gbk"),
        TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        TABLE.replace(",", ";"),
        "消化科术语表,,\n\n" + TABLE.replace("\n", "\n,,\n"),
        TABLE + TABLE,
        TABLE.replace("标准名称,编码,同义词", "Standard Name,ICD-10 CODE,Aliases"),
        "别名,名称,代码\nGU,胃溃疡,K25.9\n胆囊发炎,胆囊炎,K81.9\n胃部溃疡,胃溃疡,\n",
        "名称,编码,别名1,别名2\n胆囊炎,K81.9,胆囊发炎,无\n胃溃疡,K25.9,GU,胃部溃疡\n治疗,Z51\n",
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(read, content):
    assert read(content) == TERMS


def test_sheets_are_joined_and_one_of_notes_is_reported(read, caplog):
    header, first, second = (line.split(",") for line in TABLE.split())
    data = workbook(说明=[["仅供内部使用"]], 胃=[["术语表"], header, first], 胆=[header, second])
    assert read(data, "terms.xlsx") == TERMS
    assert "sheet 说明" in caplog.text


@pytest.mark.parametrize(
    "content", ["K25\t胃溃疡,急性\nK81\t胆囊炎", "诊断表\n胃溃疡,急性;K25\n胆囊炎;K81"]
)
def test_codes_and_names_need_no_header(read, content):
    assert [(t.name, t.code) for t in read(content)] == [("胃溃疡,急性", "K25"), ("胆囊炎", "K81")]


def test_a_drug_has_its_code_and_not_its_row_or_licence_number(read):
    rows = [["序号", "注册证号", "产品名称", "药品编码"], [1, "H20990001", "甲片", 86900000000011]]
    assert read(workbook(药品=rows), "drugs.xlsx") == [Term("甲片", "甲片", "86900000000011")]


@pytest.mark.parametrize(
    ("column", "cell", "synonyms"),
    [
        ("别名", "甲、乙，丙", {"甲", "乙", "丙"}),
        ("别名", "甲,急性|乙", {"甲急性", "乙"}),
        ("别名", "1,2-甲,乙(丙,丁)", {"1,2甲", "乙丙丁"}),
        ("别名", "治疗;本病;胃炎", set()),
        ("原始词", "胃不好，总反酸", {"胃不好总反酸"}),
    ],
)
def test_a_cell_of_synonyms(read, column, cell, synonyms):
    (term,) = read(f"标准词\t{column}\n胃炎\t{cell}")
    assert set(term.synonyms) == synonyms


def test_neither_a_word_with_two_meanings_nor_a_shared_code_merges(read):
    terms = read("name,code,synonyms\n甲病,X1,MS;乙病\n乙病,X1,ms")
    assert terms == [Term("乙病", "乙病", "X1"), Term("甲病", "甲病", "X1")]


@pytest.mark.parametrize(
    ("codes", "code"),
    [
        (["K25", "K25.9", "K25.901"], "K25.901"),
        (["B05.2+", "J17.1*", "B05.201+J17.1*"], "B05.201+J17.1*"),
        (["C92.1", "M986300/3"], "C92.1"),
        (["K42.902", "Q79.2"], "K42.902;Q79.2"),
        (["D12", "D123"], "D12;D123"),
        (["", "-", "7"], "7"),
    ],
)
def test_several_codes_in_any_order(read, codes, code):
    for order in (codes, codes[::-1]):
        (term,) = read("名称,编码\n" + "".join(f"甲病,{c}\n" for c in order))
        assert term.code == code


def test_a_standard_name_keeps_its_own_code(read):
    assert read("A01,发烧\nR50,发热") == [Term("发热", "发热", "R50")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("名称,编码\n", "no terms"),
        ("胃炎,胃发炎\n胆囊炎,胆囊发炎", "no header"),
        ("1,胃炎\n2,胆囊炎", "no header"),
        ("编码,同义词\nK25,胃部溃疡\nK81,胆囊发炎", "no header"),
        ("名称,说法\n胃炎,胃发炎", "codes or synonyms"),
        ("疾病名称,药品名称,编码\n胃炎,甲片,1", "several columns"),
        ("名称,别名\n胃炎,甲,乙", "row 2 has more cells"),
        ("名称,别名\n胃炎,甲\n,乙", "row 3 has a synonym"),
        ("名称,编码\n甲片,8.69E+13", "rounded"),
        ("%PDF-1.7", "not a table"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(KgError, match=f"terms.csv: .*{cause}"):
        read(content)


def test_missing_damaged_and_huge_files(read, tmp_path, monkeypatch):
    with pytest.raises(KgError, match="cannot be opened"):
        read_vocabulary(tmp_path / "missing.csv")
    with pytest.raises(KgError, match="damaged"):
        read(workbook(a=[["名称"]])[:200], "terms.xlsx")
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(KgError, match="larger"):
        read(TABLE)
