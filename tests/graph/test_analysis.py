import networkx
import pytest

import kg_builder
from graph.analysis import Hub
from graph.similarity import Shared
from tests.graph.samples import PREDICATES, document, put

FACTS = [f"{disease} 临床表现 发热" for disease in ("狼疮", "流感", "肺炎", "皮肌炎")]
FACTS += ["狼疮 临床表现 红斑", "皮肌炎 临床表现 红斑", "狼疮 药物治疗 羟氯喹"]
FACTS += ["疟疾 药物治疗 羟氯喹", "晒伤 相关（导致） 红斑", "狼疮 相关（导致） 发热"]


@pytest.fixture
def graph(store_settings):
    with kg_builder.connect() as opened:
        opened.store.declare(PREDICATES)
        stated = [*(f"{fact} 0.9" for fact in FACTS), "痛风 临床表现 红斑 0.9 negated"]
        put(opened.store, a=document(*stated))
        yield opened


def test_diseases_are_alike_by_networkxs_adamic_adar_index(graph):
    having = networkx.Graph(fact.split(" ", 1) for fact in FACTS)
    others = ["皮肌炎", "疟疾", "流感"]
    expected = networkx.adamic_adar_index(having, [("狼疮", other) for other in others])
    alike = graph.similar("狼疮", limit=3)
    assert [(one.name, one.score) for one in alike] == [(o, round(n, 3)) for _, o, n in expected]
    assert alike[0].shared == [Shared("临床表现", sign, sign) for sign in ("红斑", "发热")]
    assert graph.similar("羟氯喹") == []


def test_neighbours_make_hubs(graph):
    assert graph.hubs(limit=1) == [Hub("发热", "发热", "症状", 4)]
    assert graph.hubs("疾病", 1) == [Hub("狼疮", "狼疮", "疾病", 3)]
    network = kg_builder.to_networkx(graph.facts())
    assert network.number_of_edges() == len(FACTS)
    assert set(network["狼疮"]["发热"]) == {"临床表现", "相关（导致）"}
