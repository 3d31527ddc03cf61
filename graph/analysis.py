"""Facts as a networkx graph, and its hubs."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, fields

import networkx as nx

from graph.cypher.results import Result
from graph.model import Fact

_ENDS = {"subject", "subject_id", "subject_type", "object", "object_id", "object_type"}


@dataclass(frozen=True, slots=True)
class Hub:
    id: str
    name: str
    type: str
    neighbours: int


def to_networkx(found: Result | Iterable[Fact]) -> "nx.MultiDiGraph[str]":
    """Nodes are ids, with `name` and `type`. An edge's key is its predicate."""
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    if isinstance(found, Result):
        if list(found) and not found.nodes:
            raise ValueError("these rows hold no nodes; return some, as in RETURN a, f, b")
        graph.add_nodes_from((n.id, {"name": n.name, "type": n.type}) for n in found.nodes)
        for edge in found.edges:  # a document may mention an entity many times
            key = edge.type if "predicate" in edge.properties else None
            graph.add_edge(edge.source, edge.target, key, type=edge.type, **edge.properties)
        return graph
    for fact in found:
        graph.add_node(fact.subject_id, name=fact.subject, type=fact.subject_type)
        graph.add_node(fact.object_id, name=fact.object, type=fact.object_type)
        own = {f.name: getattr(fact, f.name) for f in fields(fact) if f.name not in _ENDS}
        graph.add_edge(fact.subject_id, fact.object_id, fact.predicate, type=fact.predicate, **own)
    return graph


def hubs(facts: Iterable[Fact], type_: str = "", limit: int = 20) -> list[Hub]:
    """The entities that these facts join to the most others."""
    graph: nx.Graph[str] = nx.Graph()
    for fact in facts:
        graph.add_node(fact.subject_id, name=fact.subject, type=fact.subject_type)
        graph.add_node(fact.object_id, name=fact.object, type=fact.object_type)
        graph.add_edge(fact.subject_id, fact.object_id)
    found = (
        Hub(id_, node["name"], node["type"], len(graph[id_]))
        for id_, node in graph.nodes.items()
        if type_ in ("", node["type"])
    )
    return heapq.nsmallest(limit, found, key=lambda hub: (-hub.neighbours, hub.id))
