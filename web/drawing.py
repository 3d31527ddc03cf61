"""What a page tells its canvas to draw. static/canvas.js reads it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from flask import url_for

from graph.model import Fact
from web.language import term

_TREE_NODES = 60  # each takes a row


@dataclass(frozen=True)
class Drawing:
    layout: Literal["tree", "columns", "forces"]
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    edges: dict[tuple[str, str, str], dict[str, Any]] = field(default_factory=dict)

    def node(self, id_: str, name: str, type_: str, **details: object) -> dict[str, Any]:
        """A node that is there already keeps its details."""
        return self.nodes.setdefault(id_, {"id": id_, "name": name, "type": type_, **details})

    def entity(self, id_: str, name: str, type_: str, **details: object) -> dict[str, Any]:
        return self.node(id_, name, type_, href=url_for("pages.entity", name=id_), **details)

    def edge(self, source: str, label: str, target: str, support: int = 1, href: str = "") -> None:
        ends = {"source": source, "target": target}
        self.edges[source, label, target] = {
            **ends,
            "label": term(label),
            "support": support,
            "href": href,
        }

    def facts(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            self.entity(fact.subject_id, fact.subject, fact.subject_type)
            self.entity(fact.object_id, fact.object, fact.object_type)
            self.edge(fact.subject_id, fact.predicate, fact.object_id, fact.support, fact_url(fact))

    def as_tree(self) -> "Drawing":
        """Around the node with the most neighbours, if the graph is a small and shallow tree."""
        import networkx  # the site starts without it

        if not self.edges or len(self.nodes) > _TREE_NODES:
            return self
        graph = networkx.Graph([(source, target) for source, _, target in self.edges])
        root = max(graph, key=lambda node: len(graph[node]))
        nodes = {root: self.nodes[root] | {"end": True}}
        for parent, child in networkx.bfs_edges(graph, root, depth_limit=2):
            nodes[parent]["open"] = True
            nodes[child] = self.nodes[child] | {"from": parent}
        fits = len(nodes) == len(self.nodes) and networkx.is_tree(graph)
        return Drawing("tree", nodes, self.edges) if fits else self

    @property
    def types(self) -> list[str]:
        return list(dict.fromkeys(node["type"] for node in self.nodes.values()))

    @property
    def json(self) -> dict[str, object]:
        nodes, edges = list(self.nodes.values()), list(self.edges.values())
        return {"layout": self.layout, "nodes": nodes, "edges": edges}


def fact_url(fact: Fact) -> str:
    ends: dict[str, Any] = {"subject": fact.subject_id, "object": fact.object_id}
    return url_for("pages.fact", **ends, predicate=fact.predicate)
