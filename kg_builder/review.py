"""A person's decisions: two entities are one, or a fact is right or wrong."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from graph import curating, queries
from graph.model import Action, Decision, Entity
from graph.store import Row
from kg_builder import names
from kg_builder.errors import KgError
from kg_builder.search import doubts
from kg_builder.search.explorer import check_page
from kg_builder.search.model import Claim, Queue

if TYPE_CHECKING:
    from kg_builder.knowledge_graph import KnowledgeGraph


class Review:
    """Decisions are stored in the graph, and hold for documents that come later too."""

    def __init__(self, graph: "KnowledgeGraph") -> None:
        self._graph = graph

    def suggestions(self, limit: int = 50) -> list[Claim]:
        """Pairs that the documents call synonyms, the best supported first; merge or reject."""
        return self._graph.search(predicate=names.SYNONYM, limit=limit)

    def queue(
        self, kind: Literal["facts", "merges"] = "facts", limit: int = 20, offset: int = 0
    ) -> Queue:
        """What waits for a decision. It takes the index."""
        check_page(limit, offset)
        if kind not in ("facts", "merges"):
            raise KgError(f"the queue has facts and merges, not {kind!r}")
        waiting = doubts.facts if kind == "facts" else doubts.merges
        return waiting(self._graph.explorer.index.snapshot().table, limit, offset)

    def training_data(self, records: bool = False) -> Iterator[Row]:
        """The decisions as lines for `kg train`. Sentences of patients' records only on request."""
        from kg_builder.judgements import training_lines

        return training_lines(self._graph.store, records)

    def merge(self, name: str, into: str) -> Decision:
        """Makes two entities one, which keeps the id and name of the second."""
        merged, kept = self._entity(name), self._entity(into)
        if merged.id == kept.id:
            raise KgError(f"{name} and {into} are one entity already")
        return self._decide("merge", self._as_named(merged, name), "", self._as_named(kept, into))

    def split(self, name: str) -> list[Decision]:
        """Undoes all the merges that made this entity, and returns them."""
        curation, entity = queries.curation(self._graph.store), self._entity(name)
        merges = [
            decision
            for decision in curation.decisions
            if decision.action == "merge" and curation.entity(decision.object_id) == entity.id
        ]
        if not merges:
            raise KgError(f"no merge made {name}; a synonym in a vocabulary cannot be split off")
        self._undo([merge.id for merge in merges])
        return merges

    def accept(self, subject: str, predicate: str, object: str) -> Decision:
        """Marks a fact as `accepted`."""
        return self._judge("accept", subject, predicate, object)

    def reject(self, subject: str, predicate: str, object: str) -> Decision:
        """Takes a fact out of the graph. Its statements stay."""
        return self._judge("reject", subject, predicate, object)

    def decisions(self) -> Sequence[Decision]:
        """The oldest first."""
        return tuple(queries.curation(self._graph.store).decisions)

    def undo(self, decision_id: str) -> None:
        self._undo([decision_id])

    def _undo(self, ids: list[str]) -> None:
        curating.undo(self._graph.store, ids)
        self._graph.explorer.index.catch_up()

    def _judge(self, action: Action, subject: str, predicate: str, object_: str) -> Decision:
        predicate, ends = names.predicate(predicate), [self._entity(subject), self._entity(object_)]
        first, second = sorted(ends, key=lambda e: e.id) if predicate in names.SYMMETRIC else ends
        pairs = queries.affirming_pairs(self._graph.store, first.id, predicate, second.id)
        if not pairs:
            raise KgError(f"no statement affirms {subject} {predicate} {object_}")
        return self._decide(action, first, predicate, second, pairs)

    def _decide(
        self,
        action: Action,
        first: Entity,
        predicate: str,
        second: Entity,
        pairs: Sequence[str] = (),
    ) -> Decision:
        decision = Decision(
            id=uuid.uuid4().hex[:12],
            action=action,
            subject=first.name,
            predicate=predicate,
            object=second.name,
            subject_id=first.id,
            object_id=second.id,
            symmetric=predicate in names.SYMMETRIC,
            made=datetime.now(UTC).isoformat(timespec="seconds"),
            pairs=list(pairs),
        )
        curating.decide(self._graph.store, decision)
        self._graph.explorer.index.catch_up()
        return decision

    def _as_named(self, entity: Entity, name: str) -> Entity:
        """A merge is of the names given, and outlasts the vocabulary that now gives their ids."""
        own, curation = names.normalise(name), queries.curation(self._graph.store)
        is_synonym = own and own.id != entity.id and curation.entity(own.id) == entity.id
        return replace(entity, id=own.id, name=own.name) if own and is_synonym else entity

    def _entity(self, name: str) -> Entity:
        if entity := self._graph.entity(name):
            return entity
        raise KgError(f"the graph has no entity named {name}")
