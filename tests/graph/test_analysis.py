import math

import pytest

from graph import analysis, queries
from graph.analysis import Hub, Shared
from tests.graph.samples import PREDICATES, document, put


def test_rare_facts_make_diseases_alike_and_neighbours_make_hubs(store):
    store.declare(PREDICATES)
    facts = [f"{disease} 临床表现 发热" for disease in ("狼疮", "流感", "肺炎", "皮肌炎")]
    facts += ["狼疮 临床表现 红斑", "皮肌炎 临床表现 红斑", "狼疮 药物治疗 羟氯喹"]
    facts += ["疟疾 药物治疗 羟氯喹", "晒伤 相关（导致） 红斑", "狼疮 相关（导致） 发热"]
    put(store, a=document(*(f"{fact} 0.9" for fact in facts), "痛风 临床表现 红斑 0.9 negated"))

    alike = analysis.similar(store, queries.entity(store, "狼疮"), limit=3)
    assert [other.name for other in alike] == ["皮肌炎", "疟疾", "流感"]
    assert alike[0].score == pytest.approx(1 / math.log(2) + 1 / math.log(4), abs=0.001)
    assert alike[0].shared == [
        Shared("临床表现", "红斑", "红斑"),
        Shared("临床表现", "发热", "发热"),
    ]
    assert analysis.similar(store, queries.entity(store, "羟氯喹")) == []

    assert analysis.hubs(queries.facts(store), limit=1) == [Hub("发热", "发热", "症状", 4)]
    assert analysis.hubs(queries.facts(store), "疾病", 1) == [Hub("狼疮", "狼疮", "疾病", 3)]
    graph = analysis.to_networkx(queries.facts(store))
    assert graph.number_of_edges() == len(facts)
    assert set(graph["狼疮"]["发热"]) == {"临床表现", "相关（导致）"}
