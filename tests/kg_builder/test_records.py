from pathlib import Path

import pytest

from kg_builder.documents import Block, Document
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.records import family_history, is_record


def document(text):
    return Document(tuple(Block("paragraph", line) for line in text.split("\n")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("主诉：发热3天。\n现病史：受凉后发热。", True),
        ("主 訴 ：發熱。 現病史：受涼後發熱。", True),
        ("出院记录\n【出院诊断】肺炎", True),
        ("患者，男，45岁。\n查体：咽红。\n诊断：咽炎。", True),
        ("肺炎\n病史\n常有受凉。\n体格检查\n可闻及啰音。\n家族史\n诊断", False),
        ("头痛\n患者的主诉：多为胀痛。应询问现病史：何时起病。", False),
        ("病历书写规范（试行）\n主诉：应简短。\n现病史：应完整。", False),
        ("肺炎\n" + "常有发热。" * 700 + "\n主诉：发热。\n现病史：受凉后发热。", False),
    ],
    ids=range(8),
)
def test_a_record_is_told_by_its_sections(text, expected):
    assert is_record(document(text)) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("家族史：痛风。\n初步诊断：肺炎。", "痛风"),
        ("家族史\n痛风。\n哮喘。\n查体：肺炎。", "痛风 哮喘"),
        ("因肺炎入院，有痛风家族史，伴哮喘。", "痛风"),
        ("其父患痛风，伴哮喘，患者有肺炎。", "痛风 哮喘"),
        ("母亲代诉有哮喘。母亲发现患儿有肺炎。", ""),
    ],
)
def test_family_history_is_a_section_or_a_remark(text, expected):
    told = "".join(text[start:end] for start, end in family_history(document(text)))
    assert [name for name in ("痛风", "哮喘", "肺炎") if name in told] == expected.split()


def test_a_record_is_masked_counted_apart_and_gives_no_facts_of_relatives(store_settings):
    Path("page.md").write_text("# 痛风\n\n可以用秋水仙碱治疗。\n", encoding="utf-8")
    Path("notes.csv").write_text(
        "住院号,姓名,主诉,现病史,家族史\n"
        "0000123,张三,张三足痛两天。,痛风可以用秋水仙碱治疗。,哮喘可以用沙丁胺醇治疗。\n",
        encoding="utf-8",
    )
    with KnowledgeGraph() as graph:
        graph.ingest("page.md", "notes.csv")
        (fact,) = graph.search(predicate="药物治疗")
        assert (fact.object, fact.references, fact.records) == ("秋水仙碱", 1, 1)
        stored = str(list(graph.cypher("MATCH (n) RETURN n")))
        assert "██足痛" in stored
        assert "张三" not in stored
        assert "0000123" not in stored
        assert graph.ingest("notes.csv").unchanged == 1
