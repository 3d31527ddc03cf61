"""The facts as columns in memory, where counting and ranking a million takes milliseconds."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph.model import Entity, Fact

ASSERTIONS = ("affirmed", "possible", "negated")
AFFIRMED, POSSIBLE, NEGATED = range(3)

Numbers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Scores = NDArray[np.float64]

STATEMENT = np.dtype(
    [
        *((column, np.int32) for column in ("document", "subject", "object")),
        ("predicate", np.int16),
        ("assertion", np.int8),
        ("symmetric", np.bool_),
        ("confidence", np.float64),
        ("limit", np.int32),  # whom a denial or a doubt is about; 0 for everyone
    ]
)


@dataclass(frozen=True, slots=True)
class Claim(Fact):
    """A fact; or, with another assertion, what the statements that deny or doubt one add up to.

    `limited_to` names the patients that those are about, unless one of them is about everyone.
    """

    assertion: str = "affirmed"
    limited_to: str = ""


@dataclass(frozen=True, slots=True)
class Held:
    """A document, without its text."""

    title: str
    is_record: bool
    collections: tuple[str, ...]


class Numbering(dict[str, int]):
    """Gives a text its number on first sight. It only grows, so older tables can share it."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts: list[str] = []
        self._order = np.zeros(0, np.intp)
        self.add(texts)

    def __missing__(self, text: str) -> int:
        self.texts.append(text)
        self[text] = len(self.texts) - 1
        return len(self.texts) - 1

    def add(self, texts: Iterable[str]) -> Numbers:
        return np.fromiter(map(self.__getitem__, texts), np.intp)

    def known(self, texts: Iterable[str]) -> Numbers:
        return np.array([self[text] for text in texts if text in self], np.intp)

    def ranks(self) -> Numbers:
        """Each number's place among the sorted texts. Only the new ones are sorted in."""
        text = self.texts.__getitem__
        new = sorted(range(len(self._order), len(self.texts)), key=text)
        places = [bisect(self._order, text(number), key=text) for number in new]
        self._order = np.insert(self._order, places, new)
        ranks = np.empty_like(self._order)
        ranks[self._order] = np.arange(len(ranks))
        return ranks


class Numberings:
    def __init__(self) -> None:
        self.entities = Numbering()  # ids, and the names that were merged into them
        self.predicates = Numbering()
        self.documents = Numbering()
        self.types = Numbering([""])
        self.limits = Numbering([""])


class Table:
    """A row for each subject, predicate, object and assertion that has a statement.

    The rows are in the order of those texts. A rejected fact has none. The table never changes,
    so threads can share it.
    """

    def __init__(
        self,
        numbers: Numberings,
        statements: NDArray[Any],
        entities: Mapping[int, Entity],
        types: Numbers,
        documents: Mapping[int, Held],
        verdicts: Mapping[str, str],
    ) -> None:
        """The statements of one document lie together, and are filed under their entities."""
        self.numbers, self.entities, self.types = numbers, entities, types
        self.documents = documents
        self.size = len(types)  # of a column with a place for each entity
        self.document_ranks = numbers.documents.ranks()
        self._ranks = numbers.entities.ranks(), numbers.predicates.ranks()
        keys = self._keys(*(statements[n] for n in ("subject", "predicate", "object", "assertion")))
        rejected = np.isin(keys, self._judged(verdicts, "reject"))
        kept = np.flatnonzero((statements["subject"] != statements["object"]) & ~rejected)
        order = kept[np.argsort(keys[kept], kind="stable")]
        keys, statements = keys[order], statements.take(order)
        is_first = _changes(keys)
        firsts, rows = np.flatnonzero(is_first), np.cumsum(is_first) - 1

        heads, keys = statements.take(firsts), keys[firsts]
        self.subject, self.object, self.predicate, self.assertion = (
            heads[name].astype(np.intp) for name in ("subject", "object", "predicate", "assertion")
        )
        self.symmetric: Mask = heads["symmetric"].copy()
        self.affirmed: Mask = self.assertion == AFFIRMED
        self.accepted = np.isin(keys, self._judged(verdicts, "accept"))
        self.support = np.bincount(rows)
        self.confidence: Scores = np.maximum.reduceat(statements["confidence"], firsts)
        self.strength: Scores = self.support + self.confidence / 2
        self.subject_type, self.object_type = types[self.subject], types[self.object]
        ends = np.concatenate([self.subject[self.affirmed], self.object[self.affirmed]])
        self.degree = np.bincount(ends, minlength=self.size)
        self.is_limited: Mask = np.minimum.reduceat(statements["limit"], firsts) > 0
        limited = np.flatnonzero(self.is_limited[rows])
        self._limits = _listed(rows[limited], statements["limit"][limited], numbers.limits.texts)

        # The rows of one triple are neighbours. Each learns what the others say.
        triples = np.cumsum(_changes(keys // len(ASSERTIONS))) - 1
        denials = self.support * ((self.assertion == NEGATED) & ~self.is_limited)
        self.against = np.bincount(triples, denials).astype(np.intp)[triples]
        self.is_fact: Mask = np.bincount(triples, self.affirmed)[triples] > 0

        distinct = is_first | _changes(statements["document"])
        stating = statements["document"][distinct].astype(np.intp)
        self.by_document = Pairs(rows[distinct], stating, len(keys))
        records = [number for number, held in documents.items() if held.is_record]
        self.records = np.bincount(rows[distinct][np.isin(stating, records)], minlength=len(keys))
        self.references = np.bincount(rows[distinct]) - self.records
        self.collections = Numbering()
        self.by_collection = self._by_collection()

    def __len__(self) -> int:
        return len(self.subject)

    def _keys(
        self, subjects: Numbers, predicates: Numbers, objects: Numbers, assertions: Numbers
    ) -> Numbers:
        entity, predicate = self._ranks
        pairs = entity[subjects] * len(predicate) + predicate[predicates]
        return (pairs * len(entity) + entity[objects]) * len(ASSERTIONS) + assertions

    def _judged(self, verdicts: Mapping[str, str], action: str) -> Numbers:
        entities, predicates = self.numbers.entities, self.numbers.predicates
        facts = (fact.split("\t") for fact, verdict in verdicts.items() if verdict == action)
        known = [
            (entities[subject], predicates[predicate], entities[object_], AFFIRMED)
            for subject, predicate, object_ in facts
            if subject in entities and predicate in predicates and object_ in entities
        ]
        return self._keys(*np.array(known, np.intp).reshape(-1, 4).T)

    def _by_collection(self) -> "Pairs":
        rows, documents = self.by_document.rows, self.by_document.values
        lists: list[tuple[str, ...]] = [()] * len(self.numbers.documents)
        for number, held in self.documents.items():
            lists[number] = held.collections
        flat = self.collections.add(name for names in lists for name in names)
        counts = np.fromiter(map(len, lists), np.intp)
        # Each pair of row and document is repeated for each of that document's collections.
        repeats = counts[documents]
        shifts = np.repeat(np.cumsum(counts)[documents] - np.cumsum(repeats), repeats)
        width = len(self.collections) + 1
        packed = np.sort(np.repeat(rows, repeats) * width + flat[shifts + np.arange(len(shifts))])
        rows, collections = np.divmod(packed[_changes(packed)], width)
        return Pairs(rows, collections, len(self))

    def marked(self, entities: Numbers) -> Mask:
        """A column with a place for each entity. Those newer than the table are left out."""
        mask = np.zeros(self.size, np.bool_)
        mask[entities[entities < self.size]] = True
        return mask

    def about(self, entity: str) -> tuple[Numbers, Mask]:
        """An entity's rows, and in which of them it is the subject."""
        number = self.numbers.entities.get(entity, -1)
        rows = np.flatnonzero((self.subject == number) | (self.object == number))
        return rows, self.subject[rows] == number

    def best(
        self, rows: Numbers, limit: int, offset: int = 0, scores: Scores | None = None
    ) -> list[int]:
        """A page of the ascending `rows`, by falling strength or score. Ties keep their order."""
        end = min(offset + limit, len(rows))
        if offset >= end:
            return []
        costs = -(self.strength[rows] if scores is None else scores)
        top = np.partition(costs, end - 1)[:end]
        least, most = np.partition(top, offset)[offset], top[-1]
        above = np.flatnonzero((costs >= least) & (costs < most))
        near = np.concatenate([above, np.flatnonzero(costs == most)[:end]])
        ordered = near[np.argsort(costs[near], kind="stable")]
        before = np.count_nonzero(top < least)
        page: list[int] = rows[ordered[offset - before : end - before]].tolist()
        return page

    def entity(self, number: int) -> Entity:
        """While a write lands, a statement may be read before its entity."""
        id_ = self.numbers.entities.texts[number]
        return self.entities.get(number) or Entity(id_, id_, "", [], None)

    def claims(self, rows: Sequence[int]) -> list[Claim]:
        columns = (
            *(self.subject, self.predicate, self.object, self.assertion),
            *(self.support, self.confidence, self.references, self.records, self.accepted),
        )
        found, page = [], np.array(rows, np.intp)
        cells = zip(rows, *(column[page].tolist() for column in columns), strict=True)
        for row, s, p, o, assertion, *counts in cells:
            subject, object_ = self.entity(s), self.entity(o)
            named = subject.name, self.numbers.predicates.texts[p], object_.name
            ends = subject.id, subject.type, object_.id, object_.type
            limit = self._limits.get(row, "")
            values: list[Any] = [*named, *counts, *ends, ASSERTIONS[assertion], limit]
            found.append(Claim(*values))
        return found


@dataclass(frozen=True, slots=True)
class Pairs:
    """A column in which each of `size` rows has any number of values."""

    rows: Numbers
    values: Numbers
    size: int

    def having(self, value: int) -> Mask:
        mask = np.zeros(self.size, np.bool_)
        mask[self.rows[self.values == value]] = True
        return mask

    def counts(self, rows: Numbers) -> Numbers:
        """How many of these rows have each value."""
        mask = np.zeros(self.size, np.bool_)
        mask[rows] = True
        return np.bincount(self.values[mask.take(self.rows)])


def _listed(rows: Numbers, values: Numbers, texts: Sequence[str]) -> dict[int, str]:
    """Each row's distinct texts, as one."""
    found = defaultdict(set)
    for row, value in zip(rows.tolist(), values.tolist(), strict=True):
        found[row].add(texts[value])
    return {row: "；".join(sorted(own)) for row, own in found.items()}


def _changes(column: NDArray[Any]) -> Mask:
    """Where a run of equal values begins. None is negative."""
    changed: Mask = np.diff(column, prepend=-1) != 0
    return changed
