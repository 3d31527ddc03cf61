import pytest

from kg_builder.documents import Block, Document
from kg_builder.passages import cut


def context(*headings):
    """What the model sees before the second passage under the last of some Markdown headings."""
    blocks = []
    for heading in headings:
        marks, text = heading.split(" ", 1)
        blocks += [Block("heading", text, len(marks)), Block("paragraph", ("字" * 99 + "。") * 2)]
    last = cut(Document(tuple(blocks)))[-1]
    return last.text[: last.body]


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        (["# 偏头痛", "## 症状"], "偏头痛@【症状】"),
        (["# 偏头痛", "## 概述"], "偏头痛@"),
        (["# 痛风", "## 痛风的治疗", "### 别嘌醇"], "痛风@【别嘌醇】"),
        (["# 痛风", "## 治疗", "### 其他"], "痛风@【治疗】"),
        (["# 心房颤动", "## 房颤的治疗"], "心房颤动@【治疗】"),
        (["# 痛风", "# 治疗"], "痛风@【治疗】"),
        (["# 痛风诊疗指南", "# 降尿酸"], "痛风@【降尿酸】"),
        (["# 《痛风诊疗指南（2024年版）》解读", "# 降尿酸"], "痛风@【降尿酸】"),
    ],
)
def test_the_topic_reaches_its_sections(headings, expected):
    assert context(*headings) == expected


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        (["# 内科学", "## 第一章 肺炎", "### 治疗", "## 第二章 胃炎", "### 病因"], "胃炎@【病因】"),
        (["# 内科学", "## 第一章 肺炎", "## 第二章 输血", "### 方法"], "【输血】"),
        (["# 肺炎", "## 支原体肺炎", "### 治疗"], "支原体肺炎@【治疗】"),
        (["# 肺炎", "## 支原体肺炎", "## 治疗"], "肺炎@【治疗】"),
        (["# 肺炎", "## 临床表现", "### 支原体肺炎"], "支原体肺炎@"),
        (["# 肝硬化", "## 并发症", "### 腹水的治疗"], "腹水@【治疗】"),
        (["# 皮肤病", "## 疖和痈", "### 治疗"], "【疖和痈】【治疗】"),
        (["# 痛风", "## 治疗", "### 疼痛和肿胀"], "痛风@【疼痛和肿胀】"),
        (["# 躯体症状及相关障碍", "## 做作性障碍"], "做作性障碍@"),
    ],
)
def test_the_topic_follows_the_chapters(headings, expected):
    assert context(*headings) == expected


@pytest.mark.parametrize("section", ["并发症", "病因", "临床表现"])
def test_a_complication_cause_or_sign_is_no_new_topic(section):
    assert context("# 麻疹", f"## {section}", "### 中耳炎") == "麻疹@【中耳炎】"


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        (["# 头孢曲松", "## 适应症"], "【头孢曲松】【适应症】"),
        (["# 头孢曲松", "## 适应症", "### 淋病"], "【头孢曲松】【淋病】"),
        (["# 头孢曲松", "## 不良反应"], "【不良反应】"),
        (["# 头孢曲松", "## 不良反应", "### 溶血性贫血"], "【溶血性贫血】"),
        (["# 头孢曲松说明书", "# 【适应症】"], "【头孢曲松】【适应症】"),
        (["# 头孢曲松说明书", "# 溶血性贫血"], "【溶血性贫血】"),
    ],
)
def test_a_drug_has_no_topic_and_is_named_beside_its_indications(headings, expected):
    assert context(*headings) == expected


def test_an_insert_without_a_title_gives_its_drugs_generic_name():
    blocks = (
        Block("heading", "【药品名称】", 1),
        Block("paragraph", "通用名称：维生素B1片 英文名称：Vitamin B1 Tablets"),
        Block("heading", "【适应症】", 1),
        Block("paragraph", "用于脚气病。"),
    )
    assert cut(Document(blocks))[-1].text == "【维生素B1片】【适应症】用于脚气病。"


def test_a_title_repeated_in_english_keeps_its_topic():
    blocks = (
        Block("heading", "麻疹", 1),
        Block("heading", "Measles", 1),
        Block("heading", "症状", 2),
        Block("item", "发热", 1),
    )
    assert cut(Document(blocks))[-1].text == "麻疹@【症状】*发热"
