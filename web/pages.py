"""The HTML pages. Names go in the query, because they may hold any character."""

from collections import defaultdict
from urllib.parse import urlencode

from apiflask import APIBlueprint
from flask import render_template, request

from graph.model import Fact
from kg_builder.knowledge_graph import KnowledgeGraph
from web import marking, views


def blueprint(graph: KnowledgeGraph) -> APIBlueprint:
    pages = APIBlueprint("pages", __name__, enable_openapi=False)
    pages.add_app_template_global(here)
    pages.add_app_template_global(marking.pieces)
    pages.add_app_template_global(marking.outside)

    def choices() -> dict[str, list[str]]:
        return {"predicates": graph.predicates(), "collections": graph.collections()}

    @pages.get("/")
    def home() -> str:
        view = views.overview(graph)
        return render_template("home.html", view=view, query=views.SearchQuery(), **choices())

    @pages.get("/search")
    @pages.input(views.SearchQuery, location="query", arg_name="query")
    def search(query: views.SearchQuery) -> str:
        view = views.search(graph, query)
        named = graph.entity(query.q) if query.q else None
        return render_template("search.html", view=view, query=query, named=named, **choices())

    @pages.get("/entity")
    @pages.input(views.EntityQuery, location="query", arg_name="query")
    def entity(query: views.EntityQuery) -> str:
        view = views.neighbourhood(graph, query)
        return render_template("entity.html", view=view, query=query, groups=_grouped(view))

    @pages.get("/fact")
    @pages.input(views.FactQuery, location="query", arg_name="query")
    def fact(query: views.FactQuery) -> str:
        view = views.statements(graph, query)
        return render_template("fact.html", view=view, query=query, most=views.MOST_STATEMENTS)

    return pages


def here(**changes: object) -> str:
    """This request's query string, with some parameters changed, or dropped by None."""
    parameters = {**request.args.to_dict(), "lang": None, **changes}
    return "?" + urlencode({name: value for name, value in parameters.items() if value})


def _grouped(view: views.Neighbourhood) -> dict[tuple[str, bool], list[Fact]]:
    """By predicate, and by whether the entity is the subject."""
    groups = defaultdict(list)
    for fact in view.facts:
        groups[fact.predicate, fact.subject_id == view.entity.id].append(fact)
    return groups
