import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from graph import queries
from graph.model import Source
from graph.writing import write
from kg_builder.cli import main
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.search import selection
from kg_builder.search.model import Query, Relation, Word
from tests.graph.samples import document
from tests.kg_builder.search.conftest import add, fill, triples


def load_codes(graph):
    Path("own.csv").write_text("编码,名称,同义词\nM10.900,痛风,白虎病\nE11.9,2型糖尿病,\n", "utf-8")
    graph.load_vocabulary("own.csv")


def add_alias(graph):
    """A text that says HCTZ for 氢氯噻嗪."""
    made = document("高血压 药物治疗 HCTZ 0.9")
    (said,) = made.statements
    said = replace(said, object=replace(said.object, entity="氢氯噻嗪", name="氢氯噻嗪"))
    write(graph.store, [Source("a", "a", made.id)], [replace(made, statements=(said,))])


def test_one_box_takes_every_kind_of_name(graph, both_ways):
    load_codes(graph)
    add_alias(graph)
    graph.review.merge("历节风", into="痛风")
    gout = "痛风 药物治疗 秋水仙碱"
    cases = [
        ("痛风", "name", ["痛风"], gout),
        (" 痛風 ", "name", ["痛风"], gout),
        ("历节风", "alias", ["痛风"], gout),
        ("历节", "part", [], gout),
        ("白虎病", "alias", ["痛风"], gout),
        ("虎", "part", [], gout),
        ("bhb", "initials", ["痛风"], gout),
        ("m10.900", "code", ["痛风"], gout),
        ("E11", "code", [], "2型糖尿病 药物治疗 二甲双胍"),
        ("Ⅱ型糖尿病", "name", ["2型糖尿病"], "2型糖尿病 药物治疗 二甲双胍"),
        ("ｈｃｔｚ", "alias", ["氢氯噻嗪"], "高血压 药物治疗 氢氯噻嗪"),
        ("心衰", "alias", ["心力衰竭"], "心力衰竭 实验室检查 肾功能"),
        ("胍", "part", [], "2型糖尿病 药物治疗 二甲双胍"),
        ("TNB", "initials", ["糖尿病"], "糖尿病 并发症 痛风"),
        ("kx", "initials", ["咯血"], "肺结核 临床表现 咯血"),
        ("2xtn", "initials", [], "2型糖尿病 药物治疗 二甲双胍"),
        ("并发", "predicate", ["并发症"], "糖尿病 并发症 痛风"),
    ]
    for explorer in both_ways:
        for text, how, meant, first in cases:
            found = explorer.search(Query(text))
            assert found.understood.words == [Word(text.strip(), how, meant)]
            assert triples(found.facts)[0] == first, text
        for text in ["900", "霍乱", "%", "' OR 1=1 //", "\0", "痛风 霍乱", "[1,2]", "😀"]:
            assert explorer.find(Query(text)) == [], text
    assert graph.entity("M10.900").name == "痛风"


def test_a_name_that_was_merged_away_is_found_by_a_part(graph, both_ways):
    add(graph, "古籍", "", ["消渴症 临床表现 多饮 0.5"])
    graph.review.merge("消渴症", into="糖尿病")
    write(graph.store, drop=["//古籍.md"])
    for explorer in both_ways:
        assert triples(explorer.find(Query("消渴"))) == ["糖尿病 并发症 痛风"]
        assert [(s.name, s.matched) for s in explorer.suggest("xk")] == [("糖尿病", "消渴症")]
    graph.review.split("糖尿病")
    assert graph.search("消渴") == []


def test_three_initials_find_what_the_part_does(graph, both_ways):
    add_alias(graph)
    add(graph, "古籍", "", ["老年消渴症 临床表现 多饮 0.5"])
    graph.review.merge("老年消渴症", into="肺癌")
    for explorer in both_ways:
        for letters, part in [("tnb", "糖尿病"), ("SXJ", "水仙碱"), ("xkz", "消渴症")]:
            for assertion in ("", "possible"):
                by_part = explorer.find(Query(part, assertion=assertion))
                assert explorer.find(Query(letters, assertion=assertion)) == by_part
        assert [f.subject for f in explorer.find(Query("tnb"))] == ["糖尿病", "2型糖尿病"]
        assert [f.subject for f in explorer.find(Query(subject="tnb"))] == ["糖尿病"]
        assert [s.name for s in explorer.suggest("tnb")] == ["糖尿病", "2型糖尿病"]
        assert [(s.name, s.matched) for s in explorer.suggest("xkz")] == [("肺癌", "老年消渴症")]
        assert explorer.find(Query("xj")) == explorer.find(Query("tnbt")) == []


LIMITED = [
    "高血压 药物治疗 卡托普利 0.9",
    "高血压 药物治疗 卡托普利 0.9 negated 孕妇",
    "高血压 药物治疗 氯沙坦 0.8 affirmed 老人",
    "高血压 药物治疗 氯沙坦 0.8 negated 孕妇",
    "高血压 药物治疗 氯沙坦 0.8 negated",
    "高血压 药物治疗 利血平 0.7 possible 老人",
]


def test_a_denial_names_its_patients_unless_a_statement_is_about_everyone(graph, both_ways):
    add(graph, "降压", "", LIMITED)
    add(graph, "用药", "", [f"高血压 药物治疗 卡托普利 0.6 negated {p}" for p in ("孕妇", "儿童")])

    def limits(facts):
        return {fact.object: fact.limited_to for fact in facts}

    for explorer in both_ways:
        denied = limits(explorer.find(Query("高血压", assertion="negated")))
        assert denied == {"卡托普利": "儿童；孕妇", "氯沙坦": ""}
        assert limits(explorer.find(Query("高血压不能吃什么药"))).items() >= denied.items()
        assert limits(explorer.stream(Query(assertion="possible")))["利血平"] == "老人"
        assert limits(explorer.find(Query("高血压"))) == {"卡托普利": "", "氯沙坦": ""}
        profile = explorer.profile(graph.entity("高血压"))
        assert limits(profile.denied) == {"卡托普利": "儿童；孕妇"}
        assert [doubt.fact.object for doubt in profile.conflicts] == ["氯沙坦"]
    write(graph.store, drop=["//用药.md"])
    assert limits(graph.search("高血压不能吃什么药"))["卡托普利"] == "孕妇"


def test_the_commands_show_a_limit(store_settings):
    with KnowledgeGraph() as graph:
        add(graph, "降压", "", LIMITED[:2])

    def kg(*arguments):
        return CliRunner().invoke(main, [*arguments, "高血压不能吃什么药"]).stdout

    header, row = (line.split()[2:5] for line in kg("search").splitlines())
    assert (header, row) == (["object", "assertion", "limited_to"], ["卡托普利", "negated", "孕妇"])
    assert json.loads(kg("search", "--json"))["limited_to"] == "孕妇"
    assert json.loads(kg("export"))["limited_to"] == "孕妇"


def test_the_document_facet_breaks_ties_by_id_and_keeps_the_chosen(graph, monkeypatch):
    monkeypatch.setattr(selection, "MOST_DOCUMENTS", 2)
    ids = sorted(add(graph, f"{n}", "", [f"病{n} 临床表现 发热 0.5"]).id for n in range(5))
    facets = graph.explorer.search(Query("发热", document=ids[3])).facets
    assert [facet.value for facet in facets["document"]] == [*ids[:2], ids[3]]


def test_a_whole_name_comes_before_better_supported_parts(both_ways):
    for explorer in both_ways:
        assert triples(explorer.find(Query("痛风 秋水"))) == [
            "痛风 药物治疗 秋水仙碱",
            "假性痛风 药物治疗 秋水仙碱",
        ]
        assert [f.support for f in explorer.find(Query("秋水"))] == [3, 2]


def test_questions_are_answered_for_the_entity_that_they_name(both_ways):
    def answers(text):
        return [(f.subject, f.object, f.assertion) for f in explorer.find(Query(text))]

    for explorer in both_ways:
        found = explorer.search(Query("痛風吃什麼藥？"))
        assert [fact.object for fact in found.facts] == ["秋水仙碱", "别嘌醇", "泼尼松"]
        assert found.understood.relations == [Relation("药物治疗", "subject")]
        assert explorer.find(Query("tf吃什么药")) == found.facts
        assert [f[0] for f in answers("哪些病会引起咯血")] == ["肺结核", "支气管扩张"]
        assert answers("痛风不能吃什么药") == [
            ("氢氯噻嗪", "痛风", "affirmed"),
            ("痛风", "阿司匹林", "negated"),
            ("痛风", "别嘌醇", "negated"),
        ]
        assert answers("痛风能吃阿司匹林吗") == [("痛风", "阿司匹林", "negated")]
        assert answers("秋水仙碱治什么病")[0] == ("假性痛风", "秋水仙碱", "affirmed")
        for disease in ("痛风", "假性痛风"):
            assert len(answers(f"{disease}的鉴别诊断")) == 1
        unknown = explorer.search(Query("霍乱一般吃什么药"))
        assert (unknown.facts, unknown.understood.words) == ([], [Word("霍乱", "nothing", [])])


def test_each_facet_counts_what_choosing_it_finds(graph):
    queries = [Query(), Query("痛风", collection="教材"), Query(type="药物", min_confidence=0.7)]
    for query in [*queries, Query("痛风吃什么药"), Query(assertion="negated")]:
        found = graph.explorer.search(query, limit=100)
        assert found.total == len(found.facts) > 0
        for field, facets in found.facets.items():
            assert facets
            for facet in facets:
                value = float(facet.value) if field == "min_confidence" else facet.value
                assert graph.explorer.search(replace(query, **{field: value})).total == facet.count
    facets = graph.explorer.search(Query("痛风吃什么药", collection="教材")).facets
    assert [(f.value, f.count) for f in facets["collection"]] == [("指南", 3), ("教材", 1)]
    assert {(f.label, f.count) for f in facets["document"]} == {("痛风", 1), ("关节病", 1)}


def test_pages_and_the_stream_agree(graph, both_ways, monkeypatch):
    monkeypatch.setattr(queries, "_FACTS_AT_ONCE", 2)
    add(graph, "并列", "", [f"病{n} 临床表现 发热 0.5" for n in (3, 1, 4, 2, 5)])
    for explorer in both_ways:
        for query in (Query(), Query("发热"), Query(predicate="临床表现", collection="教材")):
            pages = [f for offset in range(0, 30, 4) for f in explorer.find(query, 4, offset)]
            assert Counter(pages) == Counter(explorer.stream(query)) != Counter()
        assert [f.subject for f in explorer.find(Query("发热"), 2, 1)] == ["病2", "病3"]
        assert explorer.find(Query(), 5, 100_000) == explorer.find(Query(), 0) == []


def test_suggestions(graph, both_ways):
    load_codes(graph)
    add_alias(graph)

    def suggested(explorer, text):
        return [(s.name, s.matched) for s in explorer.suggest(text, 3)]

    for explorer in both_ways:
        assert suggested(explorer, "痛") == [("痛风", ""), ("关节痛", ""), ("假性痛风", "")]
        assert suggested(explorer, "糖尿病") == [("糖尿病", ""), ("2型糖尿病", "")]
        assert suggested(explorer, "tn") == [("糖尿病", "")]
        assert suggested(explorer, "hct") == [("氢氯噻嗪", "HCTZ")]
        assert suggested(explorer, "m10") == [("痛风", "M10.900")]
        assert suggested(explorer, "心衰") == [("心力衰竭", "心衰")]
        assert suggested(explorer, "霍乱") == []
    assert [(s.name, s.facts) for s in explorer.suggest("", 1)] == [("痛风", 9)]


def test_an_empty_graph_has_no_answers(store_settings):
    with KnowledgeGraph(read_only=True) as graph:
        for _ in range(2):
            assert (
                graph.search("痛风吃什么药") == graph.search() == graph.search(document="x") == []
            )
            assert graph.explorer.suggest("t") == graph.sources().items == []
            found = graph.explorer.search(Query(collection="指南", document="x", type="药物"))
            assert (found.total, any(found.facets.values())) == (0, False)
            assert graph.review.queue().total == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": "痛 " * 13}, "12 words"),
        ({"subject": "痛" * 1001}, "1,000 characters"),
        ({"text": "\udcff"}, "UTF-8"),
        ({"assertion": "denied"}, "one of affirmed"),
        ({"min_confidence": float("nan")}, "between 0 and 1"),
        ({"offset": -1}, "offset"),
    ],
)
def test_a_bad_query_is_refused(arguments, cause, monkeypatch):
    monkeypatch.setenv("KG_DATA_DIR", "data")
    with KnowledgeGraph(read_only=True) as graph, pytest.raises(KgError, match=cause):
        graph.search(**arguments)


def test_the_command_says_how_it_read_the_text(store_settings):
    with KnowledgeGraph() as graph:
        fill(graph)

    def kg(*arguments):
        return CliRunner().invoke(main, ["search", *arguments], catch_exceptions=False)

    asked = kg("tf吃什么药", "--json", "--min-confidence", "0.5")
    assert [json.loads(line)["object"] for line in asked.stdout.splitlines()] == [
        "秋水仙碱",
        "别嘌醇",
    ]
    assert asked.stderr == "Taking tf for 痛风.\nAsking for: tf 药物治疗 ?\n"
    assert kg("--assertion", "possible").stdout.splitlines()[1].split()[:4] == [
        *("肺癌", "临床表现", "咯血", "possible")
    ]
    assert "No name is like 霍乱." in kg("霍乱").stderr
