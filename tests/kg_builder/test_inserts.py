import re
from pathlib import Path

import pytest

from extractors.triples import Extraction, Mention
from kg_builder.inserts import read_insert
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.reading import read_bytes
from kg_builder.statements import of_insert

TYPES = {
    "疾病": "痛风|高血压|肝癌|肺炎|感染|感冒|阿福平综合征",
    "症状": "恶心|皮疹|头痛|发热|过敏|血压升高|不良事件",
    "药物": "阿福平(?!综)|安乐宁|本品|华法林|地高辛",
}
SECTIONS = {"适应症": "用于痛风。", "用法用量": "口服。", "不良反应": "尚不明确。", "禁忌": "无。"}


def markdown(title="阿福平片说明书", **sections):
    body = (f"## 【{name}】\n\n{text}\n" for name, text in (SECTIONS | sections).items())
    return "\n".join([f"# {title}\n\n商品名称：安乐宁\n", *body])


def document(text):
    (part,) = read_bytes("a.md", text.encode())
    return part.document


def statements(text, confidence=0.9):
    source = document(text)
    insert = read_insert(source)
    extractions = [
        Extraction(
            tuple(
                Mention(*match.span(), type_, confidence)
                for type_, words in TYPES.items()
                for match in re.finditer(words, passage.text)
            )
        )
        for passage in insert.passages
    ]
    return of_insert(source, insert, extractions, threshold=0.5)[0]


@pytest.mark.parametrize(
    ("section", "text", "expected"),
    [
        ("适应症", "用于痛风、高血压。", "痛风 高血压"),
        ("适应症", "用于痛风。不用于治疗高血压。", "痛风 -高血压"),
        ("适应症", "用于痛风，不能治疗高血压。", "痛风 -高血压"),
        ("适应症", "不用于治疗肺炎，高血压。", "-肺炎 -高血压"),
        ("适应症", "用于痛风，对高血压无效。", "痛风 -高血压"),
        ("适应症", "本品不适用于下列疾病：\n\n- 肺炎\n- 肝癌", "-肺炎 -肝癌"),
        ("适应症", "用于不能手术的肝癌。", "肝癌"),
        ("适应症", "用于不适合接受化疗的肝癌患者的治疗。", "肝癌"),
        ("适应症", "用于感冒引起的发热。", "发热"),
        ("适应症", "对肝癌的疗效尚未确立。", "?肝癌"),
        ("适应症", "用于痛风。\n\n特别提示：肺炎须先处理。", "痛风"),
        ("不良反应", "常见恶心、皮疹，偶见血压升高。", "恶心 皮疹 血压升高"),
        ("不良反应", "可有恶心，无头痛、皮疹等不良反应。", "恶心 -头痛 -皮疹"),
        ("不良反应", "未见皮疹。本品不会引起头痛。", "-皮疹 -头痛"),
        ("不良反应", "无患者因皮疹停药。", "皮疹"),
        ("不良反应", "阿福平（安乐宁）可致阿福平综合征。", "阿福平综合征"),
        ("不良反应", "痛风的研究中，高血压患者的不良事件为头痛。", "头痛"),
        ("不良反应", "感染及侵染类疾病：肺炎。", "肺炎"),
        ("禁忌", "高血压患者禁用。对阿福平过敏者禁用。", "高血压"),
        ("禁忌", "禁止与华法林合用。", "华法林"),
        ("禁忌", "肝癌患者禁用，高血压患者慎用。", "肝癌 ?高血压"),
        ("禁忌", "高血压不是本品的禁忌。", "-高血压"),
        ("药物相互作用", "本品不宜与华法林合用。", "华法林"),
        ("药物相互作用", "与华法林、地高辛合用，未见相互作用。", "-华法林 -地高辛"),
        ("药物相互作用", "可升高华法林的浓度，但不影响地高辛。", "华法林 -地高辛"),
        ("药物相互作用", "尚未进行与华法林合用的研究。", "?华法林"),
        ("药物相互作用", "安乐宁与华法林合用可致头痛。", "华法林"),
        ("注意事项", "高血压患者可出现头痛，可用地高辛治疗。", ""),
    ],
)
def test_a_section_says_what_its_mentions_are_to_the_drug(section, text, expected):
    marks = {"affirmed": "", "negated": "-", "possible": "?"}
    found = [s for s in statements(markdown(**{section: text})) if section in s.section]
    others = [(s.subject if section == "适应症" else s.object, s.assertion) for s in found]
    assert " ".join(marks[assertion] + m.name for m, assertion in others) == expected


def test_statements_point_at_the_drug_and_are_as_sure_as_their_mentions():
    text = markdown(不良反应="噁心。", 禁忌="肝癌。", 药物相互作用="華法林。")
    stored, found = document(text).text, statements(text, confidence=0.7)
    assert [
        (
            stored[s.subject.start : s.subject.end],
            s.predicate,
            stored[s.object.start : s.object.end],
        )
        for s in found
    ] == [
        ("痛风", "药物治疗", "阿福平"),
        ("阿福平", "不良反应", "噁心"),
        ("阿福平", "禁忌", "肝癌"),
        ("阿福平", "相互作用", "華法林"),
    ]
    assert {s.confidence for s in found} == {0.7}
    assert statements(text, confidence=0.4) == ()


@pytest.mark.parametrize(
    ("title", "drug"),
    [
        ("盐酸阿福平缓释胶囊说明书", "阿福平"),
        ("注射用阿福平", "阿福平"),
        ("硫酸镁注射液说明书", "硫酸镁"),
        ("硫酸亚铁片说明书", "硫酸亚铁"),
        ("阿福平眼膏说明书", "阿福平眼膏"),
        ("感冒片说明书", "感冒片"),
        ("【药品名称】\n\n通用名称：阿福平片商品名称：安乐宁", "阿福平"),
        ("安乐宁说明书\n\n## 【成份】\n\n阿福平", "阿福平"),
    ],
)
def test_the_drug_is_its_generic_name(title, drug):
    assert read_insert(document(markdown(title))).drug.text == drug


def test_a_sub_heading_or_a_broken_cross_reference_opens_no_section():
    dosing = "减量。\n\n### 不良反应\n\n皮疹时停药（参见\n\n## 【禁忌】\n\n高血压时减量。"
    assert [s.subject.name for s in statements(markdown(用法用量=dosing))] == ["痛风"]


@pytest.mark.parametrize(
    "text",
    [
        markdown("痛风"),
        markdown() + "\n" + markdown("布洛芬片", 适应症="用于头痛。"),
        "# 阿福平片\n\n## 适应症\n\n用于痛风。\n",
    ],
    ids=["a disease", "two drugs", "too few sections"],
)
def test_other_documents_are_no_inserts(text):
    assert read_insert(document(text)) is None


def test_an_insert_becomes_facts_about_its_drug(store_settings):
    text = markdown(
        "秋水仙碱片说明书", 不良反应="常见恶心、呕吐、腹泻。", 注意事项="痛风可有发热。"
    )
    Path("a.md").write_text(text, encoding="utf-8")
    with KnowledgeGraph() as graph:
        graph.ingest("a.md")
        facts = {(f.subject, f.predicate, f.object) for f in graph.facts()}
    assert {("痛风", "药物治疗", "秋水仙碱"), ("秋水仙碱", "不良反应", "呕吐")} <= facts
    assert {predicate for _, predicate, _ in facts} == {"药物治疗", "不良反应"}
