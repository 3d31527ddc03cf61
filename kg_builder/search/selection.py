"""The rows of a table that answer a request: their order, and the counts of their facets."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from graph.table import ASSERTIONS, Claim, Mask, Numbers, Table
from kg_builder import names
from kg_builder.search.model import Facet, Role
from kg_builder.search.understanding import Request

CONFIDENCES = (0.9, 0.7, 0.5)
MOST_DOCUMENTS = 20  # in their facet

_STREAMED_AT_ONCE = 20_000


class Selection:
    def __init__(self, table: Table, request: Request) -> None:
        self._table, self._request = table, request
        self._asked = self._answering()
        self._filters = dict(self._narrowing())
        self.rows = self._passing()

    def _answering(self) -> Numbers:
        """What the texts ask for. The facets count within that."""
        table, request = self._table, self._request
        rows = np.arange(len(table))
        for role, end in (("subject", request.subject), ("object", request.object)):
            if end:
                rows = rows[self._playing(rows, end.entities, role)]
        for word in request.words:
            found = self._playing(rows, word.entities, "either")
            if word.predicates:
                found |= self._with_predicate(rows, word.predicates)
            rows = rows[found]
        if not request.relations:
            return rows
        found = np.zeros(len(rows), np.bool_)
        for relation in request.relations:
            has = self._with_predicate(rows, [relation.predicate])
            if self._asks_for_denials:
                has &= table.assertion[rows] == ASSERTIONS.index(relation.assertion)
            found[has] |= self._playing(rows[has], request.words[0].entities, relation.role)
        return rows[found]

    @property
    def _asks_for_denials(self) -> bool:
        return any(relation.assertion != "affirmed" for relation in self._request.relations)

    def _of(self, column: np.ndarray, rows: Numbers) -> np.ndarray:
        return column if len(rows) == len(column) else column.take(rows)

    def _playing(self, rows: Numbers, entities: Numbers, role: Role | str) -> Mask:
        """In a symmetric fact each entity plays both roles."""
        table, marked = self._table, self._table.marked(entities)
        ends = [marked.take(self._of(column, rows)) for column in (table.subject, table.object)]
        own, other = ends[::-1] if role == "object" else ends
        found: Mask = own | (other if role == "either" else other & self._of(table.symmetric, rows))
        return found

    def _with_predicate(self, rows: Numbers, predicates: Sequence[str]) -> Mask:
        wanted = self._table.numbers.predicates.known(predicates)
        return np.isin(self._of(self._table.predicate, rows), wanted, kind="sort")

    def _narrowing(self) -> Iterator[tuple[str, Mask]]:
        table, query, rows = self._table, self._request.query, self._asked
        if assertion := query.assertion or ("" if self._asks_for_denials else "affirmed"):
            yield "assertion", self._of(table.assertion, rows) == ASSERTIONS.index(assertion)
        if query.predicate:
            yield "predicate", self._with_predicate(rows, [names.predicate(query.predicate)])
        if query.type:
            type_ = table.numbers.types.get(names.predicate(query.type), -1)
            yield (
                "type",
                self._of((table.subject_type == type_) | (table.object_type == type_), rows),
            )
        if query.collection:
            collection = table.collections.get(query.collection, -1)
            yield "collection", self._of(table.by_collection.having(collection), rows)
        if query.document:
            document = table.numbers.documents.get(query.document, -1)
            yield "document", self._of(table.by_document.having(document), rows)
        if query.min_confidence:
            yield "min_confidence", self._of(table.confidence, rows) >= query.min_confidence

    def _passing(self, but: str = "") -> Numbers:
        masks = [mask for field, mask in self._filters.items() if field != but]
        return self._asked[reduce(np.logical_and, masks)] if masks else self._asked

    def page(self, limit: int, offset: int = 0) -> list[Claim]:
        """The facts of an entity that a word names in full come first."""
        table, rows = self._table, self.rows
        scores = table.strength.take(rows)
        step = np.ceil(scores.max(initial=0)) + 1
        for word in self._request.words:
            if len(word.named):
                scores += step * self._playing(rows, word.named, "either")
        return table.claims(table.best(rows, limit, offset, scores))

    def __iter__(self) -> Iterator[Claim]:
        for offset in range(0, len(self.rows), _STREAMED_AT_ONCE):
            yield from self.page(_STREAMED_AT_ONCE, offset)

    def facets(self) -> dict[str, list[Facet]]:
        """Each leaves its own filter out, so that it shows the other choices."""
        table, numbers = self._table, self._table.numbers

        def rows(field: str) -> Numbers:
            return self._passing(but=field) if field in self._filters else self.rows

        typed, confidences = rows("type"), table.confidence.take(rows("min_confidence"))
        subjects, objects = table.subject_type.take(typed), table.object_type.take(typed)
        sure = ((least, np.count_nonzero(confidences >= least)) for least in CONFIDENCES)
        predicates = np.bincount(table.predicate.take(rows("predicate")))
        collections = table.by_collection.counts(rows("collection"))
        return {
            "predicate": counted(predicates, numbers.predicates.texts),
            "type": counted(_either(subjects, objects, len(numbers.types)), numbers.types.texts),
            "collection": counted(collections, table.collections.texts),
            "document": self._documents(table.by_document.counts(rows("document"))),
            "min_confidence": [Facet(str(c), f"≥ {c}", int(count)) for c, count in sure if count],
            "assertion": counted(
                np.bincount(self._of(table.assertion, rows("assertion"))), ASSERTIONS
            ),
        }

    def _documents(self, counts: Numbers) -> list[Facet]:
        """The commonest, and the chosen one."""
        table, ids = self._table, self._table.numbers.documents
        stating = np.flatnonzero(counts)
        order = table.document_ranks[stating] - counts[stating] * len(table.document_ranks)
        chosen = stating[stating == ids.get(self._request.query.document, -1)]
        kept = np.union1d(stating[np.argsort(order)[:MOST_DOCUMENTS]], chosen)
        shown = counted(counts[kept], [ids.texts[number] for number in kept])
        held = ((facet, table.documents.get(ids[facet.value])) for facet in shown)
        return [Facet(f.value, document.title if document else "", f.count) for f, document in held]


def _either(first: Numbers, second: Numbers, size: int) -> Numbers:
    """How many rows have each value in one column or in both."""
    pairs = np.bincount(first * size + second, minlength=size * size).reshape(size, size)
    counts: Numbers = pairs.sum(0) + pairs.sum(1) - pairs.diagonal()
    return counts


def counted(counts: Numbers, values: Sequence[str]) -> list[Facet]:
    """The commonest first."""
    found = sorted((-int(counts[n]), values[n]) for n in np.flatnonzero(counts).tolist())
    return [Facet(value, value, -count) for count, value in found if value]
