from dataclasses import replace

import pytest

from graph.model import Source
from graph.writing import write
from kg_builder import names
from kg_builder.knowledge_graph import KnowledgeGraph
from tests.graph.samples import document

TEXTS = {
    ("痛风", "指南"): [
        "痛风 药物治疗 秋水仙碱 0.9",
        "痛风 药物治疗 别嘌醇 0.95",
        "痛风 药物治疗 阿司匹林 0.8 negated",
        "痛风 药物治疗 泼尼松 0.34",
        "痛风 临床表现 关节痛 0.7",
        "痛风 实验室检查 血尿酸 0.6",
        "痛风 鉴别诊断 假性痛风 0.6",
        "历节风 同义词 痛风 0.9",
    ],
    ("关节病", "教材"): [
        "痛风 药物治疗 秋水仙碱 0.6",
        "痛风 药物治疗 别嘌醇 0.7 negated",
        "假性痛风 药物治疗 秋水仙碱 0.99",
        "假性痛风 药物治疗 秋水仙碱 0.5",
        "假性痛风 药物治疗 秋水仙碱 0.5",
        "历节风 临床表现 关节痛 0.3",
        "苯溴马隆 禁忌 肾结石 0.8",
        "氢氯噻嗪 禁忌 痛风 0.8",
    ],
    ("内科", "教材"): [
        "肺结核 临床表现 咯血 0.9",
        "肺癌 临床表现 咯血 0.8 possible",
        "支气管扩张 临床表现 咯血 0.7",
        "糖尿病 并发症 痛风 0.5",
        "2型糖尿病 药物治疗 二甲双胍 0.9",
        "心力衰竭 实验室检查 肾功能 0.7",
    ],
}


def add(graph, title, collection, lines, kind="reference"):
    made = replace(document(*lines), title=title, kind=kind)
    statements = [replace(s, symmetric=s.predicate in names.SYMMETRIC) for s in made.statements]
    made = replace(made, statements=tuple(statements))
    graph.store.declare({s.predicate for s in statements})
    path = f"/{collection}/{title}.md"
    write(graph.store, [Source(path, path, made.id, collection=collection)], [made])
    return made


def fill(graph):
    return {title: add(graph, title, c, lines) for (title, c), lines in TEXTS.items()}


def triples(facts):
    return [f"{fact.subject} {fact.predicate} {fact.object}" for fact in facts]


@pytest.fixture
def graph(store_settings):
    with KnowledgeGraph() as opened:
        fill(opened)
        yield opened


@pytest.fixture
def both_ways(graph):
    """The explorer before it has the index, and then with it."""

    def ways():
        assert not graph.explorer.index.is_loaded
        yield graph.explorer
        assert not graph.explorer.index.is_loaded
        graph.explorer.index.refresh()
        yield graph.explorer

    return ways()
