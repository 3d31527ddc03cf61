"""Puts the site together, and turns what goes wrong into a page or JSON."""

import click
from apiflask import APIFlask, HTTPError
from flask import Response, make_response, render_template, request

from extractors.errors import ExtractorError
from graph.cypher.results import QueryError
from graph.errors import GraphError
from kg_builder.cli.output import plain
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from web import access, language
from web.background import BackgroundIngest
from web.drawing import fact_url
from web.marking import headings, lines, outside, pieces
from web.routes import Routes, here, own_url
from web.views import canvas, cypher, documents, entities, pasting, review, search

_BODY_BYTES = 1 << 20  # of any request but an upload


def create_app(graph: KnowledgeGraph, ingest: BackgroundIngest, loopback: bool = True) -> APIFlask:
    # The documentation UI would load its scripts from a CDN.
    app = APIFlask("web", title="kg-builder", version="1", docs_path=None)
    app.json.ensure_ascii = False  # type: ignore[attr-defined]
    app.config["MAX_CONTENT_LENGTH"] = _BODY_BYTES
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.context_processor(lambda: {"progress": ingest.progress})
    access.protect(app, graph.settings.token, loopback)
    language.translate(app)
    for function in (here, own_url, fact_url, pieces, outside, lines, headings):
        app.add_template_global(function)

    routes = Routes()
    for part in (search, entities, canvas, review, pasting, cypher):
        part.register(routes, graph)
    documents.register(routes, graph, ingest)
    app.register_blueprint(routes.pages)
    app.register_blueprint(routes.api)

    app.error_processor(_explain)
    for refusal in (KgError, QueryError, ExtractorError):
        app.register_error_handler(refusal, _refused)
    app.register_error_handler(GraphError, _unavailable)

    @app.get("/healthz")
    @app.doc(tags=["Server"], responses=[200, 503])
    def healthz() -> dict[str, str]:
        """Whether the store answers. Needs no token."""
        graph.entity("healthz")
        return {"status": "ok"}

    return app


def _explain(error: HTTPError) -> Response:
    body: str | dict[str, object]
    if request.path.startswith(("/api/", "/healthz", "/openapi.json")):
        body = {"message": error.message, "detail": error.detail}
    elif error.status_code == 401:
        body = render_template(
            "sign_in.html", next=own_url() if request.endpoint and request.method == "GET" else "/"
        )
    else:
        body = render_template("error.html", error=error)
    return make_response(body, error.status_code, error.headers)


def _refused(error: Exception) -> Response:
    place = {"line": error.line, "column": error.column} if isinstance(error, QueryError) else {}
    return _explain(HTTPError(400, str(error), place))


def _unavailable(error: GraphError) -> Response:
    """The cause names the store's address, so only the log has it."""
    click.echo(plain(f"{request.path}: {error}"), err=True)
    return _explain(HTTPError(503, "The graph's store is unavailable."))
