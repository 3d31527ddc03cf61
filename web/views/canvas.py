"""The graph around an entity, or the paths between two. All its state is in the URL."""

from collections import Counter

from pydantic import BaseModel, Field

from graph.model import Entity, Fact
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.search.model import Claim, Facet, Suggestion
from web.drawing import Drawing
from web.language import term
from web.routes import Confidence, Query, Routes, Text, here, named

_FIRST_FACTS = 24  # of the entity in the middle; and as many again at each "more"
_FURTHER_FACTS = 8
_MOST_OPEN = 60


class CanvasQuery(Query):
    name: Text = Field("", description="The entity in the middle, or at the start of the paths")
    to: Text = Field("", description="The entity at their end")
    open: str = Field(
        "",
        pattern=rf"^[^\t]*(\t[^\t]*){{0,{_MOST_OPEN}}}$",
        description="Ids to expand, with tabs between. Each repeat shows more of its facts",
    )
    predicate: Text = ""
    type: Text = Field("", description="Of the neighbours")
    min_confidence: Confidence = 0


class Branch(BaseModel):
    entity: Entity
    facts: list[Claim] = Field(description="The best supported")
    total: int
    times: int = Field(description="How often it has been expanded")


class Canvas(BaseModel):
    start: Entity | None = None
    end: Entity | None = None
    branches: list[Branch] = []
    facets: dict[str, list[Facet]] = Field(default={}, description="Of the first branch")
    paths: list[list[Claim]] = Field(default=[], description="The shortest first")
    entities: list[Suggestion] = Field(default=[], description="To start from, if no name is given")

    def opening(self, id_: str) -> str | None:
        """The URL with this entity expanded once more, unless that would be too many."""
        opened = [*self._opened(), id_]
        return here(open="\t".join(opened)) if len(opened) <= _MOST_OPEN else None

    def closing(self, id_: str) -> str:
        return here(open="\t".join(each for each in self._opened() if each != id_))

    def _opened(self) -> list[str]:
        return [branch.entity.id for branch in self.branches for _ in range(branch.times)]

    def drawing(self) -> Drawing:
        return self._paths(self.start, self.end) if self.start and self.end else self._tree()

    def _tree(self) -> Drawing:
        drawing = Drawing("tree")
        for branch in self.branches:
            entity = branch.entity
            node = drawing.entity(entity.id, entity.name, entity.type, end=True)
            node |= {"open": True, "more": branch.total - len(branch.facts)}
            if "from" in node:
                node["href"] = self.closing(entity.id)
            elif node["more"]:
                node["href"] = self.opening(entity.id)
            for fact in by_predicate(branch):
                id_, name, type_ = other_end(fact, entity.id)
                drawing.node(id_, name, type_, href=self.opening(id_), **{"from": entity.id})
            drawing.facts(branch.facts)
        return drawing

    def _paths(self, start: Entity, end: Entity) -> Drawing:
        drawing, last = Drawing("columns"), max(map(len, self.paths), default=1)
        for entity, step in ((start, 0), (end, last)):
            drawing.entity(entity.id, entity.name, entity.type, step=step, end=True)
        for path in self.paths:
            for step, (_, stop) in enumerate(stops(path, start.id), 1):
                drawing.entity(*stop, step=step, open=True)
            drawing.facts(path)
        return drawing


def other_end(fact: Fact, id_: str) -> tuple[str, str, str]:
    """Its id, name and type."""
    if fact.subject_id == id_:
        return fact.object_id, fact.object, fact.object_type
    return fact.subject_id, fact.subject, fact.subject_type


def by_predicate(branch: Branch) -> list[Claim]:
    """Like with like, in the order of each kind's best fact."""
    kinds = [term(fact.predicate, fact.subject_id != branch.entity.id) for fact in branch.facts]
    pairs = sorted(zip(kinds, branch.facts, strict=True), key=lambda pair: kinds.index(pair[0]))
    return [fact for _, fact in pairs]


def stops(path: list[Claim], start: str) -> list[tuple[Claim, tuple[str, str, str]]]:
    """Each fact, with the entity that it leads to."""
    found = []
    for fact in path:
        found.append((fact, stop := other_end(fact, start)))
        start = stop[0]
    return found


def register(routes: Routes, graph: KnowledgeGraph) -> None:
    for function in (by_predicate, other_end, stops):
        routes.pages.add_app_template_global(function)

    def meant(text: str) -> Entity:
        """Initials or part of a name will do: the page shows which entity they were taken for."""
        if entity := graph.entity(text):
            return entity
        return named(graph, next((best.id for best in graph.explorer.suggest(text, 1)), text))

    @routes.twins("/graph", "Entities")
    def canvas(query: CanvasQuery) -> Canvas:
        """An entity's strongest facts, and those of expanded neighbours; or with `to`, paths."""
        if not query.name:
            return Canvas(entities=graph.explorer.suggest("", 12))
        start = meant(query.name)
        if query.to:
            end = meant(query.to)
            return Canvas(start=start, end=end, paths=graph.explorer.paths(start, end, limit=8))
        view, shown = Canvas(start=start), {start.id}
        opened = Counter(query.open.split("\t"))
        for id_ in dict.fromkeys([start.id, *opened]):
            if id_ not in shown:  # what led to it has been collapsed or filtered out
                continue
            entity, times = named(graph, id_), opened[id_]
            found = graph.explorer.neighbourhood(
                entity,
                limit=_FURTHER_FACTS * times if view.branches else _FIRST_FACTS * (times + 1),
                predicates=[query.predicate] if query.predicate else (),
                types=[query.type] if query.type else (),
                min_confidence=query.min_confidence,
            )
            view.facets = view.facets or found.facets
            branch = Branch(entity=entity, facts=found.facts, total=found.total, times=times)
            view.branches.append(branch)
            shown |= {other_end(fact, id_)[0] for fact in found.facts}
        return view
