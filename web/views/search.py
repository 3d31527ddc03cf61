"""The home page, search, suggestions and downloads."""

from dataclasses import fields
from typing import Any, Literal

from flask import Response
from pydantic import BaseModel, Field

from graph.exporting import chunks
from graph.model import Counts, Entity
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.search import model
from web.routes import Confidence, Page, Query, Routes, Text, download, files


class Overview(BaseModel):
    counts: Counts
    facts: list[model.Claim] = Field(description="The best supported")
    entities: list[model.Suggestion] = Field(description="Some with many facts")


class Filters(Query):
    q: Text = Field("", description="Names, parts of names, pinyin initials, codes, or a question")
    subject: Text = Field("", description="A whole name")
    predicate: Text = ""
    object: Text = Field("", description="A whole name")
    type: Text = Field("", description="Of either entity")
    collection: Text = ""
    document: Text = Field("", description="An id")
    min_confidence: Confidence = 0
    assertion: Literal["", "affirmed", "possible", "negated"] = ""

    def asked(self) -> model.Query:
        given: dict[str, Any] = self.model_dump() | {"text": self.q}
        return model.Query(**{field.name: given[field.name] for field in fields(model.Query)})


class SearchQuery(Filters):
    page: Page = 1
    limit: int = Field(25, ge=1, le=1000, description="Facts on a page")


class DownloadQuery(Filters):
    format: Literal["csv", "jsonl", "graphml"] = "csv"


class Results(BaseModel):
    facts: list[model.Claim]
    total: int
    facets: dict[str, list[model.Facet]] = Field(description="By the parameter that they set")
    understood: model.Understood
    entity: Entity | None = Field(description="The one that `q` is about, if there is just one")


class SuggestionQuery(Query):
    q: Text = ""
    limit: int = Field(8, ge=1, le=100)


class Suggestions(BaseModel):
    entities: list[model.Suggestion]


def register(routes: Routes, graph: KnowledgeGraph) -> None:
    @routes.twins("/", "Search")
    def home(query: Query) -> Overview:
        """Counts, and the best-supported facts."""
        facts = graph.explorer.search(model.Query(), limit=10).facts
        return Overview(counts=graph.counts(), facts=facts, entities=graph.explorer.suggest("", 6))

    @routes.twins("/search", "Search")
    def search(query: SearchQuery) -> Results:
        """Facts, the best supported first."""
        found = graph.explorer.search(query.asked(), query.limit, (query.page - 1) * query.limit)
        names = [name for w in found.understood.words if w.how != "predicate" for name in w.names]
        return Results(
            facts=found.facts,
            total=found.total,
            facets=found.facets,
            understood=found.understood,
            entity=graph.entity(names[0]) if len(names) == 1 else None,
        )

    @routes.twins("/suggestions", "Search")
    def suggestions(query: SuggestionQuery) -> Suggestions:
        """Entities for what has been typed so far."""
        return Suggestions(entities=graph.explorer.suggest(query.q, query.limit))

    @routes.api.get("/download")
    @routes.api.input(DownloadQuery, location="query", arg_name="query")
    @routes.api.doc(tags=["Search"], responses=files("csv", "jsonl", "graphml"))
    def download_facts(query: DownloadQuery) -> Response:
        """All that a search finds, as a file."""
        facts = graph.explorer.stream(query.asked())
        return download(chunks(facts, query.format), "facts", query.format)
