import pytest

from kg_builder.documents import Block, Columns, Document, Part
from kg_builder.masking import masked
from kg_builder.reading import read_bytes

NOTE = (Block("paragraph", "主诉：发热。"), Block("paragraph", "现病史：受凉。"))


def mask(*blocks):
    (part,) = masked([Part("", Document((*blocks, *NOTE)))])
    return [block.text for block in part.document.blocks[: len(blocks)]]


def rows(text, **columns):
    return list(masked(read_bytes("a.csv", text.encode(), Columns(**columns))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("姓名：张三 性别：男 年龄：45岁", "姓名：██ 性别：男 年龄：45岁"),
        ("姓名：张三丰性别：男", "姓名：███性别：男"),
        ("姓 名 張三，張三諾。", "姓 名 ██，██諾。"),
        ("【姓名】某某某·某某", "【姓名】██████"),
        ("姓名：John Doe，男", "姓名：████████，男"),
        ("姓名： 性别：男", "姓名： 性别：男"),
        ("患者李四，男，45岁。李四自诉头痛。", "患者██，男，45岁。██自诉头痛。"),
        ("主治医师：王五 联系人：赵六（妻）", "主治医师：██ 联系人：██（妻）"),
        ("陈述者：患者本人。医师：建议复查。", "陈述者：患者本人。医师：建议复查。"),
        ("家庭住址：某市某路1号 电话：010-00000000", "家庭住址：██████ 电话：████████████"),
        ("家住某市某村，务农。", "家住████，务农。"),
        ("住院号：ＺＹ００１２３ 床号：12 病程12天", "住院号：███████ 床号：██ 病程12天"),
        ("证件000000190001010000，可拨138 0000 0000。", f"证件{'█' * 18}，可拨{'█' * 13}。"),
        ("白细胞12.5×10^9/L，血压120/80mmHg。", "白细胞12.5×10^9/L，血压120/80mmHg。"),
    ],
)
def test_identifiers_are_masked_character_for_character(text, expected):
    assert mask(Block("paragraph", text)) == [expected]


def test_tables_are_masked_beside_and_under_their_labels():
    form = Block("row", "姓名 | 张三 | 性别 | 男", 0), Block("row", "职业 | 教师 | 民族 | 汉", 1)
    assert mask(*form) == ["姓名 | ██ | 性别 | 男", "职业 | 教师 | 民族 | 汉"]
    listed = Block("row", "姓名 | 性别 | 住院号", 0), Block("row", "张三 | 男 | 0012", 1)
    assert mask(*listed) == ["姓名 | 性别 | 住院号", "██ | 男 | ████"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [("张三入院记录", "██入院记录"), ("李四 0000123", "██ ███████"), ("高血压", "高血压")],
)
def test_a_title_needs_no_label(title, expected):
    assert mask(Block("heading", title, 1)) == [expected]


def test_a_reference_is_left_as_it_is():
    table = "编号,姓名,正文\n1,张三,痛风可用秋水仙碱。咨询电话：13800000000。\n"
    assert rows(table) == list(read_bytes("a.csv", table.encode()))


def test_every_row_of_a_table_of_patients_is_masked():
    table = (
        "住院号,姓名,科室,备注,正文\n"
        "0000123,张三,内科,电话13800000000,张三发热。\n"
        "0000124,李四,外科,,\n"
    )
    read, failed = rows(table)
    assert read.document.text == "██发热。"
    assert dict(read.metadata) == {
        "住院号": "███████",
        "姓名": "██",
        "科室": "内科",
        "备注": "电话███████████",
    }
    assert failed.error
    assert "000012" not in read.key + failed.key
    assert read.key != failed.key


def test_a_row_keeps_its_key_when_edited_and_its_id_column_is_masked():
    table = "流水,主诉,现病史\nA17,发热。,{}。\n"
    (before,), (after,) = (rows(table.format(text), id="流水") for text in ("受凉", "淋雨"))
    assert before.key == after.key
    assert before.metadata == (("流水", "███"),)


def test_the_document_id_does_not_depend_on_what_is_masked():
    one, other = masked(
        Part(key, Document((Block("paragraph", f"姓名：{name}"), *NOTE)))
        for key, name in (("!a", "张三"), ("!b", "李四"))
    )
    assert one.document.id == other.document.id


def test_a_column_is_personal_by_its_whole_english_name():
    (row,) = rows("patient_name,disease_name,text\n张三,肺炎,张三患肺炎。\n")
    assert row.document.text == "██患肺炎。"
