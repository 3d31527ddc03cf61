"""Facts as a networkx graph, its hubs, and the entities most like a given one."""

import heapq
from collections.abc import Iterable
from dataclasses import asdict, dataclass

import networkx as nx

from graph.cypher.results import Result
from graph.model import Entity, Fact
from graph.store import Store

_FACTS_COMPARED = 200  # the best supported
_COMMON = 1_000  # a fact that more entities have tells next to nothing about any of them
_IS_FACT = "f.support IS NOT NULL AND f.records IS NOT NULL"  # on Neo4j, users add their own
_ENDS = {"subject", "subject_id", "subject_type", "object", "object_id", "object_type"}


@dataclass(frozen=True, slots=True)
class Hub:
    id: str
    name: str
    type: str
    neighbours: int


@dataclass(frozen=True, slots=True)
class Shared:
    predicate: str
    object: str
    object_id: str


@dataclass(frozen=True, slots=True)
class Similar:
    id: str
    name: str
    type: str
    score: float
    shared: list[Shared]  # the rarest first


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
        own = {name: value for name, value in asdict(fact).items() if name not in _ENDS}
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


def similar(store: Store, entity: Entity, limit: int = 10) -> list[Similar]:
    """Those of its type that have the same facts: the same sign, the same drug.

    The score is the Adamic-Adar index, in which a shared fact counts the more, the fewer entities
    have it. That needs only what lies within two steps.
    """
    best = f"""MATCH (:Entity {{id: $id}})-[f]->(o:Entity) WHERE {_IS_FACT}
        RETURN f.predicate AS predicate, o.name AS object, o.id AS object_id
        ORDER BY f.support DESC, f.confidence DESC, object_id, predicate LIMIT {_FACTS_COMPARED}"""
    own = {
        (r["predicate"], r["object_id"]): Shared(**r) for r in store.read(best, {"id": entity.id})
    }
    sharing = f"""MATCH (o:Entity)<-[f]-(s:Entity) WHERE o.id IN $objects AND {_IS_FACT}
        WITH f.predicate AS predicate, o.id AS object_id, collect(s.id) AS subjects
        WHERE size(subjects) <= {_COMMON} RETURN predicate, object_id, subjects"""
    objects = sorted({object_id for _, object_id in own})
    graph: nx.Graph[str | Shared] = nx.Graph()
    for row in store.read(sharing, {"objects": objects}) if objects else ():
        if fact := own.get((row["predicate"], row["object_id"])):
            graph.add_edges_from((subject, fact) for subject in [entity.id, *row["subjects"]])
    pairs = [(entity.id, node) for node in graph if isinstance(node, str) and node != entity.id]
    scores = {other: round(score, 3) for _, other, score in nx.adamic_adar_index(graph, pairs)}
    alike = """UNWIND $ids AS wanted MATCH (n:Entity {id: wanted})
        RETURN n.id AS id, n.name AS name, n.type AS type"""
    ids = sorted(scores, key=lambda id_: (-scores[id_], id_))[: 5 * limit + 50]
    named = {row["id"]: row for row in store.read(alike, {"ids": ids})} if ids else {}

    def shared(id_: str) -> list[Shared]:
        facts = [fact for fact in graph[id_] if isinstance(fact, Shared)]
        return sorted(facts, key=lambda fact: (len(graph[fact]), fact.object_id, fact.predicate))

    kept = [id_ for id_ in ids if id_ in named and named[id_]["type"] == entity.type][:limit]
    return [Similar(**named[id_], score=scores[id_], shared=shared(id_)) for id_ in kept]
