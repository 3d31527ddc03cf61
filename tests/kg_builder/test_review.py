"""Review and vocabularies, as a Python program and the command line use them."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from kg_builder.cli import main
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from tests.graph.samples import PREDICATES, document, put

LINES = ["历节风 药物治疗 秋水仙碱 0.5", "痛风 药物治疗 秋水仙碱 0.7", "历节风 同义词 痛风 0.9"]


def fill(graph):
    graph.store.declare([*PREDICATES, "同义词"])
    put(graph.store, a=document(*LINES))


@pytest.fixture
def graph(store_settings):
    with KnowledgeGraph() as opened:
        fill(opened)
        yield opened


def test_a_suggested_merge_is_made_and_split_again(graph):
    before = list(graph.facts())
    (suggestion,) = graph.review.suggestions()
    merge = graph.review.merge(suggestion.subject, into=suggestion.object)
    assert graph.review.suggestions() == []
    assert graph.entity("历节风").name == "痛风"
    for found in (graph.search("历节风"), graph.search(subject="歷節風")):
        assert [(fact.subject, fact.support) for fact in found] == [("痛风", 2)]
    with pytest.raises(KgError, match="one entity already"):
        graph.review.merge("痛风", into="历节风")
    assert graph.review.decisions() == (merge,)
    assert graph.review.split("历节风") == [merge]
    assert list(graph.facts()) == before
    with pytest.raises(KgError, match="no merge made 痛风"):
        graph.review.split("痛风")


def test_a_verdict_needs_a_fact_and_can_be_undone(graph):
    rejection = graph.review.reject("痛风", "同义词", "历节风")
    assert graph.review.suggestions() == []
    graph.review.undo(rejection.id)
    assert len(graph.review.suggestions()) == 1
    graph.review.accept("痛风", "药物治疗", "秋水仙碱")
    assert [fact.subject for fact in graph.facts() if fact.accepted] == ["痛风"]
    with pytest.raises(KgError, match="no statement affirms"):
        graph.review.accept("痛风", "临床表现", "秋水仙碱")
    with pytest.raises(KgError, match="no entity named 肺炎"):
        graph.review.reject("肺炎", "药物治疗", "秋水仙碱")


def test_decisions_outlast_the_vocabulary_that_they_were_made_under(graph):
    Path("own.csv").write_text("名称,同义词\n白虎病,历节风\n", encoding="utf-8")
    graph.load_vocabulary("own.csv")
    graph.review.reject("白虎病", "药物治疗", "秋水仙碱")
    merge = graph.review.merge("痛风", into="历节风")
    graph.remove_vocabulary("own.csv")
    assert graph.entity("痛风").name == "历节风"
    graph.review.undo(merge.id)
    assert [fact.subject for fact in graph.search(predicate="药物治疗")] == ["痛风"]


def test_the_commands_load_link_and_remove(store_settings):
    def kg(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, arguments, stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result.stderr if status else list(map(json.loads, result.stdout.splitlines()))

    with KnowledgeGraph() as graph:
        fill(graph)
    assert "no vocabulary is loaded" in kg("link", "痛风", status=1)
    Path("own.csv").write_text("编码,名称,同义词\nM10,痛风,历节风\nJ18,肺炎,\n", encoding="utf-8")
    loaded = kg("vocabulary", "load", "own.csv", "--json")
    assert loaded == kg("vocabulary", "list", "--json") == [{"name": "own.csv", "terms": 2}]
    assert [(f["subject"], f["support"]) for f in kg("search", "--json")] == [("痛风", 2)]

    synonym, similar = kg("link", "-", "--json", stdin="历节风\r\n痛风发作\r\n")
    assert (synonym["linked"], synonym["name"], synonym["code"]) == (True, "痛风", "M10")
    assert (similar["linked"], similar["code"]) == (False, None)
    assert similar["candidates"][0]["code"] == "M10"
    kg("vocabulary", "remove", "own.csv")
    assert len(kg("search", "--json")) == 3
