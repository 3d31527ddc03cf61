"""A pasted text's statements, at once. Nothing is stored."""

from flask import render_template, request
from pydantic import BaseModel, Field, ValidationError

from graph.documents import Stated
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from web.routes import Routes

_MOST_CHARACTERS = 20_000


class Pasting(BaseModel):
    text: str = Field(min_length=1, max_length=_MOST_CHARACTERS, description="Plain or Markdown")


class Extracted(BaseModel):
    text: str = Field(description="As it was read, and masked if it is a record")
    statements: list[Stated]


def register(routes: Routes, graph: KnowledgeGraph) -> None:
    @routes.post("/paste", "Documents")
    def extract(body: Pasting) -> Extracted:
        """The statements of a text, which is not stored."""
        from kg_builder.pasted import read_pasted  # the site starts without the model

        pasted = read_pasted(graph.pipeline, body.text)
        return Extracted(text=pasted.text, statements=pasted.statements)

    @routes.pages.route("/paste", methods=["GET", "POST"])
    def paste() -> tuple[str, int]:
        # A form sends each line break as two characters, though its `maxlength` counts one.
        text, view, refusal = request.form.get("text", "").replace("\r\n", "\n"), None, ""
        try:
            view = extract(Pasting(text=text)) if text.strip() else None
        except KgError as error:
            refusal = str(error)
        except ValidationError as error:
            refusal = error.errors()[0]["msg"]
        context = {"text": text, "view": view, "refusal": refusal, "most": _MOST_CHARACTERS}
        return render_template("paste.html", **context), 400 if refusal else 200
