"""What each page and its JSON twin ask for, and what they show."""

from typing import Annotated

from apiflask import abort
from pydantic import BaseModel, Field, StringConstraints, field_validator

from graph.model import Counts, Entity, Evidence, Fact, Source
from kg_builder.knowledge_graph import KnowledgeGraph

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Page = Annotated[int, Field(ge=1, le=100_000)]

MOST_STATEMENTS = 1000
_MOST_WORDS = 12  # each adds conditions to the query, and Neo4j plans hundreds slowly


class Overview(BaseModel):
    counts: Counts
    facts: list[Fact]
    failures: list[Source]


def overview(graph: KnowledgeGraph) -> Overview:
    return Overview(
        counts=graph.counts(), facts=graph.search(limit=12), failures=list(graph.failures())
    )


class SearchQuery(BaseModel):
    q: Text = Field(default="", description="Words, each part of a name or of the predicate")
    subject: Text = Field(default="", description="A whole name")
    predicate: Text = ""
    object: Text = Field(default="", description="A whole name")
    collection: Text = ""
    page: Page = 1
    limit: int = Field(default=25, ge=1, le=1000, description="Facts on a page")

    @field_validator("q")
    @classmethod
    def _few_words(cls, q: str) -> str:
        if len(q.split()) > _MOST_WORDS:
            raise ValueError(f"search for at most {_MOST_WORDS} words")
        return q


class Results(BaseModel):
    facts: list[Fact]
    more: bool


def search(graph: KnowledgeGraph, query: SearchQuery) -> Results:
    facts = graph.search(
        query.q,
        query.subject,
        query.predicate,
        query.object,
        query.collection,
        limit=query.limit + 1,
        offset=(query.page - 1) * query.limit,
    )
    return Results(facts=facts[: query.limit], more=len(facts) > query.limit)


class EntityQuery(BaseModel):
    name: Name = Field(description="An id, a name or a synonym")
    page: Page = 1
    limit: int = Field(default=30, ge=1, le=1000, description="Facts on a page")


class Neighbourhood(BaseModel):
    entity: Entity
    facts: list[Fact]
    total: int
    remaining: int = Field(description="How many facts the later pages hold")


def neighbourhood(graph: KnowledgeGraph, query: EntityQuery) -> Neighbourhood:
    entity = _entity(graph, query.name)
    facts, total = graph.neighbourhood(entity, query.page * query.limit)
    return Neighbourhood(
        entity=entity,
        facts=facts[(query.page - 1) * query.limit :],
        total=total,
        remaining=max(0, total - len(facts)),
    )


class FactQuery(BaseModel):
    subject: Name
    predicate: Name
    object: Name
    limit: int = Field(default=50, ge=1, le=MOST_STATEMENTS, description="Statements on each side")


class Statements(BaseModel):
    subject: Entity
    predicate: str
    object: Entity
    fact: Fact | None = Field(description="Null if no statement affirms it, or if rejected")
    supporting: list[Evidence]
    against: list[Evidence] = Field(description="Negated, or only possible")
    more: bool


def statements(graph: KnowledgeGraph, query: FactQuery) -> Statements:
    subject, object_ = _entity(graph, query.subject), _entity(graph, query.object)
    found = graph.evidence(subject.id, query.predicate, object_.id, query.limit + 1)
    if not found:
        abort(404, "No statement joins these entities by this predicate.")
    facts = graph.search(subject=subject.id, predicate=query.predicate, object=object_.id)
    supporting = [e for e in found if e.assertion == "affirmed"]
    against = found[len(supporting) :]
    return Statements(
        subject=subject,
        predicate=query.predicate,
        object=object_,
        fact=next(iter(facts), None),
        supporting=supporting[: query.limit],
        against=against[: query.limit],
        more=max(len(supporting), len(against)) > query.limit,
    )


def _entity(graph: KnowledgeGraph, name: str) -> Entity:
    return graph.entity(name) or abort(404, f"The graph has no entity named {name}.")
