"""An entity at a glance, and the sentences behind a fact."""

from apiflask import abort
from pydantic import BaseModel, Field

from graph import queries
from graph.model import Decision, Entity, Evidence, Fact
from graph.similarity import Similar
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.search.doubts import UNSURE
from kg_builder.search.model import Profile
from web.routes import Name, Query, Routes, named


class EntityQuery(Query):
    name: Name = Field(description="An id, a name or a synonym")
    limit: int = Field(8, ge=1, le=1000, description="Facts of each predicate")


class EntityView(BaseModel):
    profile: Profile
    similar: list[Similar] = Field(description="Those that share the most, and the rarest, facts")


class FactQuery(Query):
    subject: Name
    predicate: Name
    object: Name
    limit: int = Field(50, ge=1, le=1000, description="Statements on each side")


class Statements(BaseModel):
    subject: Entity
    predicate: str
    object: Entity
    fact: Fact | None = Field(description="Null if no statement affirms it, or if rejected")
    verdict: Decision | None = Field(description="The last one made on it in review")
    supporting: list[Evidence]
    against: list[Evidence] = Field(description="Negated, or only possible")
    more: bool


def statements(
    graph: KnowledgeGraph, subject: str, predicate: str, object_: str, limit: int
) -> Statements:
    first, second = named(graph, subject), named(graph, object_)
    found = graph.evidence(first.id, predicate, second.id, limit + 1)
    if not found:
        abort(404, "No statement joins these entities by this predicate.")
    facts = graph.search(subject=first.id, predicate=predicate, object=second.id)
    curation = queries.curation(graph.store)  # a verdict follows its entities through a merge
    verdicts = (
        each
        for each in reversed(curation.decisions)
        if each.predicate == predicate
        and curation.fact(each.subject_id, predicate, each.object_id, each.symmetric)
        == curation.fact(first.id, predicate, second.id, each.symmetric)
    )
    supporting = [e for e in found if e.assertion == "affirmed"]
    against = found[len(supporting) :]
    return Statements(
        subject=first,
        predicate=predicate,
        object=second,
        fact=next(iter(facts), None),
        verdict=next(verdicts, None),
        supporting=supporting[:limit],
        against=against[:limit],
        more=max(len(supporting), len(against)) > limit,
    )


def register(routes: Routes, graph: KnowledgeGraph) -> None:
    routes.pages.context_processor(lambda: {"unsure": UNSURE})

    @routes.twins("/entity", "Entities")
    def entity(query: EntityQuery) -> EntityView:
        """An entity's facts in groups, and the evidence that conflicts with them."""
        found = named(graph, query.name)
        profile = graph.explorer.profile(found, query.limit)
        return EntityView(profile=profile, similar=graph.similar(found, limit=6))

    @routes.twins("/fact", "Entities")
    def fact(query: FactQuery) -> Statements:
        """The statements for and against a fact. Offsets count code points in the document."""
        return statements(graph, query.subject, query.predicate, query.object, query.limit)
