import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kg_builder.reading.samples import column, parts, pdf, read

BODY = "多数患者起病缓慢。"
LONG = (
    "肺炎常由细菌或病毒引起，患者有发热、咳嗽和胸痛，老年人可以只有食欲下"
    "降，重症患者需要住院并且尽早使用抗菌药物。"
)


def headings(name: str, *lines: str) -> list[str]:
    return [block for block in read(name, "\n\n".join(lines)) if block.startswith("#")]


def test_a_book_nests_by_its_numbering() -> None:
    lines = [
        "内科手册", "目 录", "第一章 感染........ 1", "第一节 肺炎........1", "第一章 感染",
        "第一节 肺炎", "一、治疗", "（一）药物", "1.抗菌药", BODY, "二、预后", BODY, "附录", BODY,
        "第二节 流感", "【病因】", "（一）病毒", BODY, "【治疗】" + BODY, "附录A 剂量表", BODY,
    ]  # fmt: skip
    assert headings("a.txt", *lines) == [
        "# 内科手册", "## 第一章 感染", "### 第一节 肺炎", "#### 一、治疗", "##### （一）药物",
        "###### 1.抗菌药", "#### 二、预后", "#### 附录", "### 第二节 流感", "#### 【病因】",
        "##### （一）病毒", "#### 【治疗】", "## 附录A 剂量表",
    ]  # fmt: skip


def test_decimal_numbers_nest_and_the_abstract_holds_nothing() -> None:
    assert headings(
        "a.txt", "肺炎", "摘要", BODY, "1 诊断", "1.1 症状", BODY, "1.2 体征", BODY, "2 治疗", BODY
    ) == ["# 肺炎", "## 摘要", "## 1 诊断", "### 1.1 症状", "### 1.2 体征", "## 2 治疗"]


@pytest.mark.parametrize(("name", "mark"), [("a.txt", ""), ("a.md", "# ")])
@pytest.mark.parametrize("section", ["一、病因", "【病因】"])
def test_each_article_of_a_collection_has_its_title(name: str, mark: str, section: str) -> None:
    lines = [f"{mark}肺炎", mark + section, BODY, f"{mark}流感", mark + section, BODY]
    assert headings(name, *lines) == ["# 肺炎", f"## {section}", "# 流感", f"## {section}"]


def test_a_heading_with_a_comma_or_its_text_closes_the_one_before() -> None:
    assert headings("a.txt", "1.肺炎", BODY, "2.流感，重型", BODY, f"3.哮喘：{BODY}") == [
        "# 1.肺炎", "# 2.流感，重型", "# 3.哮喘",
    ]  # fmt: skip


def test_lists_are_not_headings() -> None:
    assert read("a.txt", f"肺炎\n症状\n1.发热\n2.咳嗽\n{BODY}\n• 胸痛\n  • 刺痛") == [
        "# 肺炎", "## 症状", "- 发热", "- 咳嗽", BODY, "- 胸痛", "-- 刺痛",
    ]  # fmt: skip


@pytest.mark.parametrize(
    "line",
    [
        "3 个月后复查",
        "2.5 mg 每日一次",
        "一、二期患者可以手术。",
        "第二章中已有介绍",
        "附件炎可引起下腹痛",
        "作者认为，手术更好。",
        "症状 发热 咳嗽",
        "2019年，张某等报道了3例。",
    ],
)
def test_prose_that_looks_like_structure_is_kept(line: str) -> None:
    assert read("a.txt", f"{BODY}\n{line}\n{BODY}") == [BODY, line, BODY]


def test_wrapped_lines_are_joined_across_pages() -> None:
    lines = [LONG[at : at + 20] for at in (0, 20, 40)]
    pages = [f"{lines[0]}\n{lines[1]}\n\n- {n} -\n内科手册\n\n{lines[2]}" for n in (1, 2, 3)]
    assert read("a.txt", "\n".join(pages)) == [LONG] * 3


def test_a_heading_left_at_the_end_of_a_line_is_found() -> None:
    text = f"{LONG[:20]}\n{LONG[20:40]}\n{LONG[40:50]}。 第二节 流感\n{BODY}"
    assert read("a.txt", text) == [LONG[:50] + "。", "# 第二节 流感", BODY]


def test_a_header_run_into_the_text_is_removed() -> None:
    page = "内科通讯 2021 年第 3 卷第 2 期 Med Lett{}患者{}。·· {}"
    text = "\n".join(page.format(who, "发热", n) for n, who in enumerate("甲乙丙丁"))
    assert read("a.txt", text)[1:3] == ["乙患者发热。", "丙患者发热。"]


def test_the_fields_of_a_note_are_not_joined() -> None:
    lines = [
        "主诉：发热三天，伴有咳嗽、咳痰和胸痛两天",
        "既往：没有高血压，没有糖尿病，没有手术史",
        "印象：肺炎。",
    ]
    assert read("a.txt", "\n".join(lines)) == lines


@pytest.mark.parametrize(
    ("raw", "meant"),
    [
        ("肺炎可致发热[1]，也可致胸痛［２，５－７］。", "肺炎可致发热，也可致胸痛。"),
        ("肺 炎 可 致 发 热。", "肺炎可致发热。"),
        ("肺\u200b炎\0可致咳⾎。", "肺炎可致咳血。"),
        ("首選ＣＴ檢查。", "首選ＣＴ檢查。"),
        ("含有吡唑并[1,5]-嘧啶。", "含有吡唑并[1,5]-嘧啶。"),
        ("详见https://example.org/a?b=1的说明。", "详见的说明。"),
    ],
)
def test_marks_go_and_the_authors_characters_stay(raw: str, meant: str) -> None:
    assert read("a.txt", raw) == [meant]


def test_references_and_bylines_go_but_prose_after_them_stays() -> None:
    lines = [
        "作者：某甲", BODY, "參考文獻", "[1] 某甲, 某乙. 肺炎的治疗[J]. 内科通讯, 2020, 3(2): 1-4.",
        "2. Doe J. Pneumonia. 2019.", LONG, "第 3 页 共 3 页", "版权所有 © 某医院",
    ]  # fmt: skip
    assert read("a.txt", "\n".join(lines)) == [BODY, LONG]


CLAUSES = st.text("患者发热咳嗽肺炎头痛的和用药治疗一二三第章节", min_size=2, max_size=15)
SENTENCES = st.lists(CLAUSES, min_size=1, max_size=4).map(lambda c: "某" + "，".join(c) + "。")
OPENINGS = st.sampled_from(
    ["", "", "一、", "（二）", "3. ", "2.1 ", "【病因】", "- ", "参考文献\n"]
)
PARAGRAPHS = st.lists(
    st.tuples(OPENINGS, st.lists(SENTENCES, min_size=1, max_size=3)), min_size=1, max_size=6
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(PARAGRAPHS, st.integers(16, 40))
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.pdf"])
def test_no_prose_is_lost(name: str, paragraphs: list[tuple[str, list[str]]], width: int) -> None:
    lines = "\n".join(opening + "".join(text) for opening, text in paragraphs).split("\n")
    wrapped = "\n".join(
        line[at : at + width] for line in lines for at in range(0, len(line), width)
    )
    files: dict[str, str | bytes] = {
        "a.pdf": pdf(column(50, 50, wrapped, width)),
        "a.html": "<p>".join(lines),
    }
    document = parts(name, files.get(name, wrapped))[""].document
    assert document
    remaining = iter(document.text)
    written = "".join(sentence for _, text in paragraphs for sentence in text)
    assert all(character in remaining for character in written if character.isalpha())


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("肺炎。一、（）【】1.#*|<>[]$\"',{}: \t\n\r\0\x85\u2028", max_size=60))
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv"])
def test_any_text_gives_clean_blocks_or_a_reason(name: str, text: str) -> None:
    for part in parts(name, text.encode("utf-8-sig")).values():
        assert (part.document is None) != (part.error is None)
        assert "damaged" not in (part.error or "")
        for block in part.document.blocks if part.document else ():
            assert block.text.strip().splitlines() == [block.text]
            assert "\0" not in block.text


def test_a_numbered_sentence_closes_the_section_before_it() -> None:
    assert read("a.txt", f"（一）肺炎\n{BODY}\n（二）{LONG}") == [
        "# （一）肺炎",
        BODY,
        "# （二）",
        LONG,
    ]


def test_a_title_and_headings_run_into_the_text_are_recovered() -> None:
    lines = [
        "·指南·社区肺炎诊疗指南中国某某学会呼吸学组。",
        f"一、病因{LONG}",
        f"二、肺炎的药物治疗{LONG}",
    ]
    assert headings("a.txt", *lines) == ["# 社区肺炎诊疗指南"]
    assert headings("a.txt", *lines, f"三、随访管理（一）预后{LONG}") == [
        "# 社区肺炎诊疗指南", "## 一、病因", "## 二、肺炎的药物治疗", "## 三、随访管理",
        "### （一）预后",
    ]  # fmt: skip
