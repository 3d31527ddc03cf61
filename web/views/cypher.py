"""The Cypher console."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Literal

from flask import Response, render_template, url_for
from pydantic import BaseModel, Field

from graph.cypher.reference import Example, Schema, examples
from graph.cypher.results import ROWS, Edge, Node, QueryError
from graph.exporting import csv_chunks
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from web.access import is_from_elsewhere
from web.drawing import Drawing
from web.routes import Query, Routes, download, files

_ROWS_SHOWN = 500
_NODES_DRAWN = 150
_ROWS_DOWNLOADED = 1_000_000


class Cypher(BaseModel):
    query: str = Field(min_length=1, max_length=20_000)
    parameters: dict[str, Any] = {}
    limit: int = Field(ROWS, ge=1, le=_ROWS_DOWNLOADED, description="Of rows")


class Rows(BaseModel):
    columns: list[str]
    rows: list[dict[str, Any]]
    cut: bool = Field(description="Whether the query has more rows than these")
    nodes: list[Node] = Field(description="Those in the rows")
    edges: list[Edge]

    def drawing(self) -> Drawing:
        drawing = Drawing("forces")
        for node in self.nodes[:_NODES_DRAWN]:
            add = drawing.entity if node.label == "Entity" else drawing.node
            add(node.id, node.name, node.type)
        for edge in self.edges:
            if edge.source in drawing.nodes and edge.target in drawing.nodes:
                support, href = edge.properties.get("support"), ""
                if support:
                    ends: dict[str, Any] = {"subject": edge.source, "object": edge.target}
                    href = url_for("pages.fact", **ends, predicate=edge.type)
                drawing.edge(edge.source, edge.type, edge.target, support or 1, href)
        return drawing.as_tree()


class Console(Query):
    query: str = Field("", max_length=20_000)
    parameters: str = Field("", max_length=20_000)
    view: Literal["table", "graph"] = "table"

    def cypher(self, limit: int) -> Cypher:
        with suppress(ValueError, RecursionError):
            parameters = json.loads(self.parameters.strip() or "{}")
            return Cypher(query=self.query or " ", parameters=parameters, limit=limit)
        raise KgError('the parameters must be a JSON object, such as {"disease": "痛风"}')


class Reference(BaseModel):
    model: Schema
    examples: list[Example]


def _offset(error: QueryError, query: str) -> int | None:
    if not error.line:
        return None
    before = query.split("\n")[: error.line - 1]
    return sum(len(line) + 1 for line in before) + (error.column or 1) - 1


def _cell(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def register(routes: Routes, graph: KnowledgeGraph) -> None:
    routes.pages.add_app_template_filter(_cell, "cell")

    def rows_as_csv(body: Cypher) -> Response:
        result = graph.cypher(body.query, body.parameters, body.limit)
        if result.cut:
            raise KgError(f"the query has more than {len(result.rows):,} rows; add a LIMIT")
        rows = (row.values() for row in result.rows)
        return download(csv_chunks(result.columns, rows), "rows", "csv")

    @routes.post("/cypher", "Cypher")
    def run(body: Cypher) -> Rows:
        """Runs a query that only reads. An error's `detail` has its `line` and `column`."""
        return Rows(**asdict(graph.cypher(body.query, body.parameters, body.limit)))

    @routes.api.get("/cypher")
    @routes.api.output(Reference)
    @routes.api.doc(tags=["Cypher"])
    def reference() -> Reference:
        """The graph's labels, relationships and properties, and worked queries."""
        return Reference(model=graph.schema(), examples=examples())

    @routes.api.post("/cypher/download")
    @routes.api.input(Cypher, arg_name="body")
    @routes.api.doc(tags=["Cypher"], responses=files("csv"))
    def download_rows(body: Cypher) -> Response:
        """A query's rows as CSV. One with more than `limit` is refused, as a file cannot say so."""
        return rows_as_csv(body)

    @routes.pages.post("/cypher/download")
    @routes.pages.input(Console, location="form", arg_name="form")
    def download_shown(form: Console) -> Response:
        return rows_as_csv(form.cypher(_ROWS_DOWNLOADED))

    @routes.pages.get("/cypher")
    @routes.pages.input(Console, location="query", arg_name="console")
    def cypher(console: Console) -> str:
        console.query = console.query.replace("\r\n", "\n")  # as the editor counts
        shown: dict[str, object] = {}
        # Another site's link only fills the editor: how long a query takes can tell of the graph.
        if console.query.strip() and not is_from_elsewhere():
            try:
                shown = {"result": run(console.cypher(_ROWS_SHOWN))}
            except QueryError as error:
                shown = {"fault": error, "at": _offset(error, console.query)}
            except KgError as error:
                shown = {"fault": error, "at": None}
        return render_template(
            "cypher.html", console=console, schema=graph.schema(), examples=examples(), **shown
        )
