"""The JSON twins: a page's path and query, under /api."""

from apiflask import APIBlueprint
from pydantic import BaseModel

from kg_builder.knowledge_graph import KnowledgeGraph
from web import views
from web.background import BackgroundIngest, Progress


class Ingest(BaseModel):
    progress: Progress


def blueprint(graph: KnowledgeGraph, ingest: BackgroundIngest) -> APIBlueprint:
    api = APIBlueprint("api", __name__, url_prefix="/api", tag="Graph")

    @api.get("/")
    @api.output(views.Overview)
    def home() -> views.Overview:
        """Counts, the best-supported facts, and documents that failed."""
        return views.overview(graph)

    @api.get("/search")
    @api.input(views.SearchQuery, location="query", arg_name="query")
    @api.output(views.Results)
    def search(query: views.SearchQuery) -> views.Results:
        """Facts, the best supported first."""
        return views.search(graph, query)

    @api.get("/entity")
    @api.input(views.EntityQuery, location="query", arg_name="query")
    @api.output(views.Neighbourhood)
    @api.doc(responses=[404])
    def entity(query: views.EntityQuery) -> views.Neighbourhood:
        """An entity and its facts in both directions, the best supported first."""
        return views.neighbourhood(graph, query)

    @api.get("/fact")
    @api.input(views.FactQuery, location="query", arg_name="query")
    @api.output(views.Statements)
    @api.doc(responses=[404])
    def fact(query: views.FactQuery) -> views.Statements:
        """The statements for and against a fact. Offsets count code points in the document."""
        return views.statements(graph, query)

    @api.get("/ingest")
    @api.output(Ingest)
    def progress() -> Ingest:
        """How far the server's own ingest has come."""
        return Ingest(progress=ingest.progress)

    return api
