"""The queues of doubtful facts and suggested merges, and the decisions made on them."""

import json
from itertools import islice
from typing import Literal

from apiflask import abort
from flask import Response
from pydantic import BaseModel, Field

from graph.model import Action, Decision
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.search.model import Doubt
from web.routes import Name, Query, Routes, Text, download, files
from web.views.entities import Statements, statements

_KINDS: tuple[Literal["facts", "merges"], ...] = ("facts", "merges")


class ReviewQuery(Query):
    kind: Literal["facts", "merges"] = "facts"
    skip: int = Field(0, ge=0, le=10_000_000, description="How many to pass over")
    limit: int = Field(6, ge=1, le=1000, description="Of the queue, and of the decisions")


class Review(BaseModel):
    waiting: dict[str, int] = Field(description="The length of each queue")
    items: list[Doubt]
    first: Statements | None = Field(description="The evidence for the first item")
    decisions: list[Decision] = Field(description="The latest first")
    decided: int


class Verdict(BaseModel):
    action: Action = Field(description="`merge` makes the subject a name of the object")
    subject: Name
    predicate: Text = ""
    object: Name


class Undoing(BaseModel):
    id: Name


class Decided(BaseModel):
    decision: Decision


def register(routes: Routes, graph: KnowledgeGraph) -> None:
    @routes.twins("/review", "Review")
    def review(query: ReviewQuery) -> Review:
        """What waits for a person's decision, the most doubtful first."""
        queues = {kind: graph.review.queue(kind, query.limit, query.skip) for kind in _KINDS}
        items, decisions, first = queues[query.kind].items, graph.review.decisions(), None
        if items:
            fact = items[0].fact
            first = statements(graph, fact.subject_id, fact.predicate, fact.object_id, 10)
        return Review(
            waiting={kind: queue.total for kind, queue in queues.items()},
            items=items,
            first=first,
            decisions=list(islice(reversed(decisions), query.limit)),
            decided=len(decisions),
        )

    @routes.action("/review/decide", "Review")
    def decide(body: Verdict) -> Decided:
        """Accepts or rejects a fact, or merges two entities."""
        if body.action == "merge":
            return Decided(decision=graph.review.merge(body.subject, into=body.object))
        judge = graph.review.accept if body.action == "accept" else graph.review.reject
        return Decided(decision=judge(body.subject, body.predicate, body.object))

    @routes.action("/review/undo", "Review")
    def undo(body: Undoing) -> Decided:
        """Takes a decision back."""
        made = (decision for decision in graph.review.decisions() if decision.id == body.id)
        decision = next(made, None) or abort(404, "There is no such decision, or it is undone.")
        graph.review.undo(decision.id)
        return Decided(decision=decision)

    @routes.api.get("/review/training-data")
    @routes.api.doc(tags=["Review"], responses=files("jsonl"))
    def training_data() -> Response:
        """The decisions, as sentences with triples that `kg train` takes."""
        lines = [json.dumps(e, ensure_ascii=False) + "\n" for e in graph.review.training_data()]
        return download(map(str.encode, lines), "reviewed", "jsonl")
