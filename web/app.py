"""Puts the site together, and turns what goes wrong into a page or JSON."""

import click
from apiflask import APIFlask, HTTPError
from flask import Response, make_response, render_template, request

from graph.errors import GraphError
from kg_builder.cli.output import plain
from kg_builder.knowledge_graph import KnowledgeGraph
from web import access, api, language, pages
from web.background import BackgroundIngest


def create_app(graph: KnowledgeGraph, ingest: BackgroundIngest, loopback: bool = True) -> APIFlask:
    # The documentation UI would load its scripts from a CDN.
    app = APIFlask("web", title="kg-builder", version="1", docs_path=None)
    app.json.ensure_ascii = False  # type: ignore[attr-defined]
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.context_processor(lambda: {"progress": ingest.progress})
    access.protect(app, graph.settings.token, loopback)
    language.translate(app)
    app.register_blueprint(pages.blueprint(graph))
    app.register_blueprint(api.blueprint(graph, ingest))
    app.error_processor(_explain)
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
            "sign_in.html", next=(request.path if request.endpoint else "/") + pages.here()
        )
    else:
        body = render_template("error.html", error=error)
    return make_response(body, error.status_code, error.headers)


def _unavailable(error: GraphError) -> Response:
    """The cause names the store's address, so only the log has it."""
    click.echo(plain(f"{request.path}: {error}"), err=True)
    return _explain(HTTPError(503, "The graph's store is unavailable."))
