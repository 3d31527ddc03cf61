"""Each view is a page and a JSON twin: the same path and query under /api."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypeVar, get_type_hints
from urllib.parse import urlencode

from apiflask import APIBlueprint, abort
from flask import Response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field, StringConstraints, create_model, model_validator

from graph.exporting import MEDIA_TYPES
from graph.model import Entity
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.search.understanding import LONGEST_TEXT
from web.access import OwnUrl

# Names go in the query, not in the path, because they may hold any character.
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_TEXT)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=LONGEST_TEXT)]
Page = Annotated[int, Field(ge=1, le=100_000)]
Confidence = Annotated[float, Field(ge=0, le=1)]

View = TypeVar("View", bound=Callable[[Any], BaseModel])


class Query(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """A form sends its empty fields too."""
        return {k: v for k, v in given.items() if v != ""} if isinstance(given, dict) else given


class Routes:
    def __init__(self) -> None:
        self.pages = APIBlueprint("pages", __name__, enable_openapi=False)
        self.api = APIBlueprint("api", __name__, url_prefix="/api")

    def twins(self, path: str, tag: str) -> Callable[[View], View]:
        """The function's name is its template's, and its annotations describe the API."""

        def register(view: View) -> View:
            hints, name = get_type_hints(view), view.__name__

            def page(query: BaseModel) -> str:
                return render_template(f"{name}.html", view=view(query), query=query)

            reads = self.api.input(hints["query"], location="query", arg_name="query")
            self.pages.get(path, endpoint=name)(reads(page))
            twin = reads(self.api.output(hints["return"])(view))
            self.api.get(path)(self.api.doc(tags=[tag], responses=[400, 404])(twin))
            return view

        return register

    def action(self, path: str, tag: str) -> Callable[[View], View]:
        """A change: JSON under /api, or a form that leads on to its `next` page."""

        def register(view: View) -> View:
            hints = get_type_hints(view)
            fields = create_model("Form", __base__=hints["body"], next=(OwnUrl, "/"))

            def submit(body: Any) -> ResponseReturnValue:
                view(body)
                return redirect(body.next, 303)

            reads = self.pages.input(fields, location="form", arg_name="body")
            self.pages.post(path, endpoint=view.__name__)(reads(submit))
            self.post(path, tag)(view)
            return view

        return register

    def post(self, path: str, tag: str) -> Callable[[View], View]:
        """In the API alone."""

        def register(view: View) -> View:
            hints = get_type_hints(view)
            route = self.api.output(hints["return"])(view)
            route = self.api.input(hints["body"], arg_name="body")(route)
            self.api.post(path)(self.api.doc(tags=[tag], responses=[400, 404])(route))
            return view

        return register


def here(**changes: object) -> str:
    """This request's query string, with some parameters changed, or dropped by None."""
    parameters = {**request.args.to_dict(), "lang": None, **changes}
    return "?" + urlencode({name: value for name, value in parameters.items() if value})


def own_url(**changes: object) -> str:
    return request.path + here(**changes)


def named(graph: KnowledgeGraph, name: str) -> Entity:
    return graph.entity(name) or abort(404, f"The graph has no entity named {name}.")


def download(chunks: Iterator[bytes], name: str, format_: str) -> Response:
    """`name` is never a user's text."""
    disposition = {"Content-Disposition": f'attachment; filename="{name}.{format_}"'}
    return Response(chunks, mimetype=MEDIA_TYPES[format_], headers=disposition)


def files(*formats: str) -> dict[int, Any]:
    """What a route that gives a download answers, for OpenAPI."""
    content = {MEDIA_TYPES[format_]: {"schema": {"type": "string"}} for format_ in formats}
    return {200: {"description": "A file", "content": content}, 400: "Bad Request"}
