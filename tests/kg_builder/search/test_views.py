"""The entity at a glance, its neighbours, paths, documents and the review queue."""

import json
from dataclasses import replace
from math import log
from pathlib import Path

from extractors.cblue import read_examples
from graph.model import Source
from graph.writing import write
from kg_builder.importing import IMPORTED
from tests.graph.samples import document
from tests.kg_builder.search.conftest import TEXTS, add, triples


def test_a_profile_groups_facts_and_shows_conflicts(graph, both_ways):
    add(graph, "其他", "", ["痛风 饮食 低嘌呤 0.5"])
    for explorer in both_ways:
        profile = explorer.profile(graph.entity("痛风"), per_section=2)
        assert [(group.key, group.total) for group in profile.groups] == [
            *[("signs", 1), ("tests", 1), ("treatments", 3), ("causes", 1), ("differential", 1)],
            *[("contraindications", 1), ("synonyms", 1), ("other", 1)],
        ]
        (drugs,) = profile.groups[2].sections
        assert ([fact.object for fact in drugs.facts], drugs.total) == (["秋水仙碱", "别嘌醇"], 3)
        assert [(c.fact.object, c.against) for c in profile.conflicts] == [("别嘌醇", 1)]
        assert triples(profile.denied) == ["痛风 药物治疗 阿司匹林"]
        (uses,) = explorer.profile(graph.entity("秋水仙碱")).groups
        assert (uses.key, uses.sections[0].role, uses.total) == ("indications", "object", 2)


def test_a_hub_opens_with_its_strongest_facts_and_the_totals(graph, both_ways):
    add(graph, "发热", "", [f"病{n} 临床表现 发热 {n / 5000}" for n in range(5000)])
    for explorer in both_ways:
        hub = explorer.neighbourhood(graph.entity("发热"), limit=2, offset=1)
        assert ([fact.subject for fact in hub.facts], hub.total) == (["病4998", "病4997"], 5000)
        drugs = explorer.neighbourhood(graph.entity("痛风"), types=["药物"], min_confidence=0.5)
        assert [fact.object for fact in drugs.facts] == ["秋水仙碱", "别嘌醇"]
        assert [(f.value, f.count) for f in drugs.facets["predicate"]] == [("药物治疗", 2)]
        assert sum(facet.count for facet in drugs.facets["type"]) == 8
        assert explorer.neighbourhood(graph.entity("痛风"), predicates=["没有"]).total == 0


def test_paths_are_the_shortest_first_and_visit_nothing_twice(graph):
    def paths(first, last, limit=5):
        return list(map(triples, graph.explorer.paths(*map(graph.entity, (first, last)), limit)))

    assert paths("历节风", "秋水仙碱") == [
        ["历节风 同义词 痛风", "痛风 药物治疗 秋水仙碱"],
        ["历节风 同义词 痛风", "假性痛风 鉴别诊断 痛风", "假性痛风 药物治疗 秋水仙碱"],
        ["历节风 临床表现 关节痛", "痛风 临床表现 关节痛", "痛风 药物治疗 秋水仙碱"],
        [
            *("历节风 临床表现 关节痛", "痛风 临床表现 关节痛"),
            *("假性痛风 鉴别诊断 痛风", "假性痛风 药物治疗 秋水仙碱"),
        ],
    ]
    assert paths("秋水仙碱", "痛风", 1) == [["痛风 药物治疗 秋水仙碱"]]
    assert paths("痛风", "阿司匹林") == paths("痛风", "咯血") == paths("痛风", "痛风") == []


def test_evidence_leads_to_its_place_in_the_document(graph):
    (evidence,) = graph.evidence("痛风", "临床表现", "关节痛")
    start = evidence.sentence_start
    excerpt = graph.document(evidence.document, start, start + len(evidence.sentence))
    (stated,) = excerpt.statements
    assert (excerpt.text, stated.page, stated.object_id) == (evidence.sentence, 4, "关节痛")
    assert [source.collection for source in excerpt.sources] == ["指南"]
    whole = graph.document(evidence.document)
    assert (len(whole.text), len(whole.statements)) == (excerpt.length, 8)
    assert graph.document(evidence.document, 10**6).text == ""
    assert graph.document("none") is None


def test_sources_are_listed_with_failures_first(graph):
    write(graph.store, [Source("/z/Scan.pdf", "/z/Scan.pdf", error="no text")])
    found = graph.sources(limit=2)
    assert [(i.source.error, i.title, i.statements) for i in found.items] == [
        ("no text", "", 0),
        ("", "痛风", 8),
    ]
    assert found.total == 4
    assert graph.sources(failed=True).items == graph.sources("scan").items == found.items[:1]
    assert [i.title for i in graph.sources(collection="教材", offset=1).items] == ["内科"]
    assert graph.sources("关节", "教材").total == 1


def test_decisions_empty_the_queue_and_undo_refills_it(graph):
    def waiting(kind):
        return triples(item.fact for item in graph.review.queue(kind).items)

    before = waiting("facts")
    assert before == ["痛风 药物治疗 别嘌醇", "历节风 临床表现 关节痛", "痛风 药物治疗 泼尼松"]
    assert waiting("merges") == ["历节风 同义词 痛风"]
    made = [
        graph.review.accept("痛风", "药物治疗", "别嘌醇"),
        graph.review.reject("痛风", "药物治疗", "泼尼松"),
        graph.review.merge("历节风", into="痛风"),
    ]
    assert waiting("facts") == waiting("merges") == []
    for decision in made:
        graph.review.undo(decision.id)
    assert (waiting("facts"), graph.review.queue("merges").total) == (before, 1)


def test_decisions_become_training_data(graph):
    page = document("哮喘 药物治疗 沙丁胺醇 0.9", "哮喘 药物治疗 普萘洛爾 0.4")
    first, second = page.statements
    under_heading = replace(
        second, subject=first.subject, start=second.start + 3, section="哮喘 › 治疗"
    )
    write(graph.store, [Source("a", "a", page.id)], [replace(page, statements=(under_heading,))])
    add(graph, "病历", "", ["痛风 药物治疗 别嘌醇 0.1"], kind="record")
    add(graph, "长句", "", [f"痛风 药物治疗 别嘌醇 0.{'1' * 600}"])
    table = replace(document("痛风 药物治疗 别嘌醇 0.2"), runtime=IMPORTED)
    write(graph.store, [Source("b", "b", table.id)], [table])
    graph.review.reject("哮喘", "药物治疗", "普萘洛爾")
    graph.review.accept("痛风", "药物治疗", "别嘌醇")
    graph.review.accept("氢氯噻嗪", "禁忌", "痛风")
    graph.review.merge("历节风", into="痛风")
    lines = graph.review.training_data()
    Path("own.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    read = {
        e.text: ([label.object for label in e.labels], [label.object for label in e.refuted])
        for e in read_examples(Path("own.jsonl"))
    }
    assert read == {
        "哮喘@【治疗】药物治疗 普萘洛尔 0.4": ([], ["普萘洛尔"]),
        TEXTS["痛风", "指南"][1]: (["别嘌醇"], []),
        "历节风 同义词 痛风 0.9": (["痛风"], []),
    }
    assert len(list(graph.review.training_data(records=True))) == 4


def test_linking_follows_merges(graph):
    Path("own.csv").write_text("编码,名称\nM10,痛风\n", encoding="utf-8")
    graph.load_vocabulary("own.csv")
    for name, into in [("历节风", "痛风"), ("痛风", "历节风")]:
        merge = graph.review.merge(name, into=into)
        assert {(link.name, link.code) for link in graph.link(name, into)} == {(into, "M10")}
        graph.review.undo(merge.id)
    assert not graph.link("历节风")[0].linked


def test_similar_entities_share_rare_facts(graph, both_ways):
    add(graph, "关节", "", ["假性痛风 临床表现 关节痛 0.5", "骨折 并发症 关节痛 0.5"])
    for explorer in both_ways:
        found = explorer.similar(graph.entity("痛风"))
        assert [(s.name, s.score, [fact.object for fact in s.shared]) for s in found] == [
            ("假性痛风", round(1 / log(2) + 1 / log(3), 3), ["秋水仙碱", "关节痛"]),
            ("历节风", round(1 / log(3), 3), ["关节痛"]),
        ]
        assert explorer.similar(graph.entity("咯血")) == []
