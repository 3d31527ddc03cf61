from hypothesis import given, settings
from hypothesis import strategies as st

from kg_builder.documents import Block, Document
from kg_builder.folding import fold
from kg_builder.passages import MAX_LENGTH, cut


def document(*lines):
    """Blocks from Markdown-like lines: `## heading`, `-- nested item`, `! header`, `| row`."""
    blocks = []
    for line in lines:
        mark, _, text = line.partition(" ")
        if kind := {"#": "heading", "-": "item"}.get(mark[0]):
            blocks.append(Block(kind, text, len(mark)))
        elif mark in ("!", "|"):
            blocks.append(Block("row", text, int(mark == "|")))
        else:
            blocks.append(Block("paragraph", line))
    return Document(tuple(blocks))


def texts(*lines):
    return [passage.text for passage in cut(document(*lines))]


def span(passage, words):
    start = passage.text.index(words)
    return start, start + len(words)


def test_a_bare_item_gets_its_topic_and_section():
    (passage,) = cut(document("# 第三章 偏头痛", "## 一、症状", "- 畏光", "- 恶心"))
    assert passage.text == "偏头痛@【症状】*畏光*恶心"
    assert passage.topic == (0, 3)
    assert passage.text[passage.body :] == "畏光*恶心"
    assert passage.headings == ("第三章偏头痛", "一、症状")


def test_without_context_headings_are_left_out():
    (passage,) = cut(document("# 偏头痛", "## 症状", "常有畏光。"), context=False)
    assert (passage.text, passage.body) == ("常有畏光。", 0)
    assert (passage.topic, passage.headings) == (None, ())


def test_a_heading_that_may_be_an_object_is_read_as_text():
    first, second = cut(document("# 痛风", "## 治疗", "### 别嘌醇", "### 非布司他", "每日一次。"))
    assert (first.text[: first.body], first.text[first.body :]) == ("痛风@【治疗】【", "别嘌醇】")
    assert second.text == "痛风@【治疗】【非布司他】每日一次。"


def test_a_drug_is_not_named_beside_a_heading_about_its_harms():
    assert texts("# 头孢曲松", "## 严重不良反应", "偶见溶血。")[-1] == "【严重不良反应】偶见溶血。"


def test_a_differential_diagnosis_keeps_its_own_signs():
    assert texts("# 麻疹", "## 鉴别诊断", "### 风疹", "耳后淋巴结肿大。") == [
        "麻疹@【鉴别诊断】【风疹】",
        "风疹@耳后淋巴结肿大。",
    ]


def test_a_list_shares_no_passage_with_other_text():
    passages = cut(document("可用布洛芬。禁用：", "- 阿司匹林", "- 可待因", "多饮水。"))
    assert [(passage.text, passage.lead_in) for passage in passages] == [
        ("可用布洛芬。", ""),
        ("禁用：*阿司匹林*可待因", "禁用："),
        ("多饮水。", ""),
    ]


def test_a_long_list_repeats_the_end_of_its_lead_in():
    lead_in = "对于肾功能已经明显减退并且尚未开始透析的老年患者，应避免下列药物："
    last = cut(document(lead_in, *["- 氨基糖苷类抗生素"] * 20))[-1]
    assert last.text[: last.body] == "应避免下列药物：*"
    assert last.lead_in == lead_in


def test_a_nested_list_has_every_lead_in_above_it():
    last = cut(document("孕妇禁用：", "- 降压药", "-- 卡托普利"))[-1]
    assert (last.text, last.lead_in) == ("孕妇禁用：*降压药*卡托普利", "孕妇禁用：降压药")


def test_a_long_table_repeats_its_header():
    last = cut(document("! 药物 | 用法", *["| 阿莫西林 | 口服，每日三次 | "] * 12))[-1]
    assert last.text.startswith("药物|用法*阿莫西林|口服，每日三次*阿莫西林")
    assert last.lead_in == ""


def test_unpunctuated_lines_do_not_run_together():
    assert texts("发热", "咳嗽。", "乏力") == ["发热；咳嗽。乏力"]


def test_script_width_and_spaces_change_only_the_evidence():
    original = document("# 氣 喘", "😷𠮷 可用 ＩＣＳ 或 布 地 奈 德，見 step  two。")
    (passage,) = cut(original)
    assert passage.text == "气喘@😷𠮷可用ICS或布地奈德，见step two。"
    for words, evidence in [("气喘", "氣 喘"), ("ICS", "ＩＣＳ"), ("布地奈德", "布 地 奈 德")]:
        assert original.text[slice(*passage.locate(*span(passage, words)))] == evidence


def test_a_span_with_glue_or_from_two_blocks_is_nowhere():
    (passage,) = cut(document("# 麻疹", "## 症状", "发热。", "皮疹。", "- 咳嗽"))
    for words in ("麻疹@", "@", "【症状", "症状】发热", "发热。皮疹", "*咳嗽"):
        assert passage.locate(*span(passage, words)) is None


def test_evidence_is_the_sentence_around_a_span():
    source = document("# 麻疹概述", "先有发热。后有皮疹。终会痊愈。")
    (passage,) = cut(source)
    for words, sentence in [
        ("皮疹", "后有皮疹。"),
        ("发热。后有皮疹", "先有发热。后有皮疹。"),
        ("麻疹@先有发热", "先有发热。"),
        ("麻疹", "麻疹概述"),
    ]:
        assert source.text[slice(*passage.sentence(*span(passage, words)))] == sentence


def test_evidence_is_bounded_without_punctuation():
    for passage in cut(document("咳" * 5000)):
        start, end = passage.sentence(0, 1)
        assert end - start < 400


def test_a_passage_may_cross_pages():
    blocks = (Block("paragraph", "发热。", page=4), Block("paragraph", "皮疹。", page=5))
    (passage,) = cut(Document(blocks))
    assert (passage.page(0), passage.page(3)) == (4, 5)


def test_the_longest_context_fits_before_the_longest_text():
    lines = ("# " + "甲" * 14 + "炎和" + "乙" * 13 + "炎", "## " + "丙" * 20, "丁" * 90 + "：")
    assert max(map(len, texts(*lines, "- " + "戊" * 999))) <= MAX_LENGTH


WORDS = [
    "肺炎",
    "的治疗",
    "鉴别诊断",
    "發熱",
    "如下：",
    "一、",
    "ＣＴ",
    "1.5 mg",
    "😷",
    "𠮷",
    "咳" * 70,
]
TEXTS = st.lists(
    st.sampled_from([*WORDS, *"。，；：*@【】|. \u3000\n"]) | st.characters(), max_size=25
).map("".join)
KINDS = st.sampled_from(["heading", "paragraph", "item", "row"])
DOCUMENTS = st.lists(st.builds(Block, KINDS, TEXTS, st.integers(0, 3)), max_size=8).map(
    lambda blocks: Document(tuple(blocks))
)
quickly = settings(derandomize=True, deadline=None, max_examples=100)


@quickly
@given(DOCUMENTS, st.booleans())
def test_no_prose_is_lost(source, context):
    read = set()
    for passage in cut(source, context):
        assert len(passage.text) <= MAX_LENGTH
        places = (passage.locate(i, i + 1) for i in range(passage.body, len(passage.text)))
        read |= {place[0] for place in places if place}
    offset = 0
    for block in source.blocks:
        if block.kind != "heading":
            prose = {offset + i for i, c in enumerate(fold(block.text)) if c not in " \n|"}
            assert prose <= read
        offset += len(block.text) + 1


@quickly
@given(DOCUMENTS, st.integers(1, 9))
def test_every_offset_points_at_its_text_inside_its_sentence(source, width):
    folded = fold(source.text)
    for passage in cut(source):
        for start in range(len(passage.text) - width + 1):
            if place := passage.locate(start, start + width):
                found, expected = folded[slice(*place)], passage.text[start : start + width]
                assert "".join(found.split()) == "".join(expected.split())
                first, last = passage.sentence(start, start + width)
                assert first <= place[0] < place[1] <= last or expected != expected.strip()
