"""A copy in memory of what search needs: of the whole graph, kept current, or of a small part.

It keeps statements under their names as extracted, which only a document's change can alter, and
applies vocabularies and decisions itself. So a merge reads no statement again.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph import changes, queries, rows
from graph.curation import Curation
from graph.model import Entity
from graph.store import EACH, Row, Store
from graph.table import AFFIRMED, ASSERTIONS, STATEMENT, Held, Numbering, Numberings, Numbers, Table

# Ladybug holds a query's whole result in its buffer pool.
_STATEMENTS_AT_ONCE = 100_000
_IDS_AT_ONCE = 10_000
_ENTITY = "UNWIND $ids AS wanted MATCH (n:Entity {id: wanted})"
_STORED = {"subject": "subject_key", "object": "object_key"}
_LISTED = ("subject", "object", "predicate", "assertion", "symmetric", "confidence")
# `collect` skips nulls, so the many affirmed statements send nothing.
_LIMITS = "collect(CASE WHEN n.assertion <> 'affirmed' THEN coalesce(n.limited_to, '') END)"


class Mirror:
    """For one thread at a time. Use `catch_up`, or else the `read_` methods."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.numbers = Numberings()
        self.curation = Curation()
        self.entities: dict[int, Entity] = {}
        self._types = np.zeros(0, np.intp)
        self._documents: dict[int, Held] = {}
        self._statements = np.zeros(0, STATEMENT)
        self._mentions = np.zeros((0, 2), np.intp)  # document and name
        self._position: changes.Position | None = None
        self._unsettled: set[str] = set()
        self.touched: set[int] = set()  # the entities that were read again, or are gone
        self.stopped = False  # set from any thread, to give up a long read

    def catch_up(self) -> bool:
        """Returns whether anything changed. After an error, the next call does it all again."""
        position, curation = changes.latest(self._store), queries.curation(self._store)
        is_recurated = (curation.terms, curation.decisions) != (
            self.curation.terms,
            self.curation.decisions,
        )
        if position == self._position and not (is_recurated or self._unsettled):
            return False
        changed: set[str] | None = set()
        if position != self._position:
            seen = self._position
            changed = changes.between(self._store, seen, position) if seen else None
        if changed is None:
            self._read_all()
        else:
            self._read_changed(changed, curation, is_recurated)
        self._position, self.curation = position, curation
        return True

    def _read_all(self) -> None:
        ids = [row["id"] for row in self._store.read("MATCH (d:Document) RETURN d.id AS id", {})]
        self._read_documents({*ids, *self.numbers.documents})
        self._put_entities(queries.entities(self._store, "MATCH (n:Entity)", {}), {*self.entities})

    def _read_changed(self, changed: set[str], curation: Curation, is_recurated: bool) -> None:
        documents = changed | self._unsettled
        numbers = self.numbers.documents.add(documents)
        self._touch(self._names_in(numbers), curation)
        self._read_documents(documents)
        self._touch(self._names_in(numbers), curation)
        if is_recurated:
            self.touched.update(
                self.numbers.entities[e] for e in _recurated(self.curation, curation)
            )
        self.read_entities([self.numbers.entities.texts[number] for number in self.touched])
        # Neo4j may show a change a moment before its indexes have it: so look twice for the gone.
        self._unsettled = {d for d in changed if self.numbers.documents[d] not in self._documents}

    def _touch(self, names: Iterable[int], curation: Curation) -> None:
        entities = self.numbers.entities
        self.touched.update(entities[curation.entity(entities.texts[name])] for name in names)

    def _names_in(self, documents: Numbers) -> list[int]:
        statements = self._statements[np.isin(self._statements["document"], documents)]
        mentioned = self._mentions[np.isin(self._mentions[:, 0], documents), 1]
        names = np.concatenate([statements["subject"], statements["object"], mentioned])
        return list(set(names.tolist()))

    def _read_documents(self, ids: Collection[str]) -> None:
        documents, numbers = self.numbers.documents, self.numbers.documents.add(ids)
        found = [
            self._read_statements(*_statements_of("Document", "FOUND_IN", some))
            for some in self._batches(ids, self._documents_at_once())
        ]
        mentions = [
            (documents[row["id"]], self.numbers.entities[row["name"]])
            for row in self._about(ids, "-[m:MENTIONS]->(:Entity)", "m.`key`", "m.`key` AS name")
        ]
        self._read_held(ids)
        kept = self._statements.compress(~np.isin(self._statements["document"], numbers))
        self._statements = np.concatenate([kept, *found])
        others = self._mentions[~np.isin(self._mentions[:, 0], numbers)]
        self._mentions = np.concatenate([others, np.array(mentions, np.intp).reshape(-1, 2)])

    def _documents_at_once(self) -> int:
        documents, statements = (
            queries.count(self._store, f"MATCH (:{label})") for label in ("Document", "Statement")
        )
        return min(documents * _STATEMENTS_AT_ONCE // (statements + 1) + 1, _IDS_AT_ONCE)

    def _read_held(self, ids: Collection[str]) -> None:
        for id_ in ids:
            self._documents.pop(self.numbers.documents[id_], None)
        columns = "e.title AS title, e.kind AS kind, collect(s.collection) AS collections"
        for row in self._about(ids, "<-[:HOLDS]-(s:Source)", "s.id", columns):
            collections = tuple(sorted(set(row["collections"]) - {""}))
            held = Held(row["title"], row["kind"] == "record", collections)
            self._documents[self.numbers.documents[row["id"]]] = held

    def _about(self, ids: Collection[str], link: str, key: str, columns: str) -> Iterator[Row]:
        for some in self._batches(ids):
            match, parameters = _linked("Document", link, key, some)
            yield from self._store.read(f"{match} RETURN e.id AS id, {columns}", parameters)

    def _read_statements(
        self, match: str, parameters: Row, ids: list[str] | None = None
    ) -> NDArray[Any]:
        """A row for each document, since a driver's cost is by the row. Adds to `ids`, if given."""
        names = _LISTED if ids is None else (*_LISTED, "id")
        lists = ", ".join(f"collect(n.{_STORED.get(name, name)}) AS {name}" for name in names)
        query = f"{match} RETURN n.document AS document, {lists}, {_LIMITS} AS limits"
        columns: dict[str, list[Any]] = defaultdict(list, id=[] if ids is None else ids)
        for row in self._store.read(query, parameters):
            columns["document"] += [row["document"]] * len(row["subject"])
            columns["limits"] += row["limits"] or ()  # Ladybug collects nothing as null
            for name in names:
                columns[name] += row[name]
        numbered: dict[str, Callable[[list[str]], Numbers]] = {
            "document": self.numbers.documents.add,
            "subject": self.numbers.entities.add,
            "object": self.numbers.entities.add,
            "predicate": self.numbers.predicates.add,
            "assertion": Numbering(ASSERTIONS).add,
        }
        statements = np.zeros(len(columns["document"]), STATEMENT)
        for name in ("document", *_LISTED):
            statements[name] = numbered.get(name, np.array)(columns[name])
        limits = self.numbers.limits.add(columns["limits"])
        statements["limit"][statements["assertion"] != AFFIRMED] = limits
        return statements

    def _batches(self, ids: Iterable[str], size: int = _IDS_AT_ONCE) -> Iterator[list[str]]:
        listed = list(ids)
        for start in range(0, len(listed), size):
            if self.stopped:
                raise InterruptedError
            yield listed[start : start + size]

    def read_entities(self, ids: Collection[str]) -> None:
        found = [
            entity
            for some in self._batches(ids)
            for entity in queries.entities(self._store, _ENTITY, {"ids": some})
        ]
        self._put_entities(found, set(self.numbers.entities.add(ids).tolist()))

    def read_entities_like(self, parts: Collection[str]) -> None:
        """Those with an alias or a code, and those whose id has one of these parts."""
        named = {f"part{number}": part for number, part in enumerate(parts)}
        tests = ["size(n.aliases) > 0", "n.code <> ''", *(f"n.id CONTAINS ${p}" for p in named)]
        match = f"MATCH (n:Entity) WHERE {' OR '.join(tests)}"
        self._put_entities(queries.entities(self._store, match, named), set())

    def _put_entities(self, found: Iterable[Entity], asked: set[int]) -> None:
        read = {self.numbers.entities[entity.id]: entity for entity in found}
        self.touched.update(asked, read)
        for number in asked - read.keys():
            self.entities.pop(number, None)
        self.entities.update(read)
        self._types = self._grown_types()
        self._types[list(read)] = self.numbers.types.add(entity.type for entity in read.values())

    def _grown_types(self) -> Numbers:
        return np.pad(self._types, (0, len(self.numbers.entities) - len(self._types)))

    def read_part(
        self, entities: Collection[str] = (), predicates: Collection[str] = (), assertion: str = ""
    ) -> None:
        """The statements that have one of these entities or predicates, or this assertion."""
        matches: list[tuple[str, Row]] = [
            _statements_of("Entity", end, some)
            for some in self._batches(entities)
            for end in ("SUBJECT", "OBJECT")
        ]
        for column, values in (("predicate", predicates), ("assertion", filter(None, [assertion]))):
            matches += [(f"MATCH (n:Statement) WHERE n.{column} = $v", {"v": v}) for v in values]
        ids: list[str] = []
        found = [self._read_statements(match, parameters, ids) for match, parameters in matches]
        _, distinct = np.unique(Numbering().add(ids), return_index=True)
        statements = np.concatenate([self._statements, *found]).take(distinct)
        self._statements = statements.take(np.argsort(statements["document"]))
        self._read_held(self.numbers.documents)
        needed = map(self.curation.entity, self.numbers.entities.texts)
        self.read_entities({n for n in needed if self.numbers.entities.get(n) not in self.entities})

    def table(self) -> Table:
        statements = self._filed()
        entities, documents, types = dict(self.entities), dict(self._documents), self._grown_types()
        return Table(self.numbers, statements, entities, types, documents, self.curation.verdicts)

    def _filed(self) -> NDArray[Any]:
        """As `Curation.fact` does it for the store."""
        numbers, statements = self.numbers.entities, self._statements.copy()
        joined = [
            name for names in self.curation.joined.values() for name in names if name in numbers
        ]
        standards = numbers.add(map(self.curation.entity, joined))
        entity_of = np.arange(len(numbers))
        entity_of[numbers.known(joined)] = standards
        subjects, objects = entity_of[statements["subject"]], entity_of[statements["object"]]
        ranks = numbers.ranks()
        turned = np.flatnonzero(statements["symmetric"] & (ranks[subjects] > ranks[objects]))
        subjects[turned], objects[turned] = objects[turned], subjects[turned]
        statements["subject"], statements["object"] = subjects, objects
        return statements


def _linked(label: str, link: str, key: str, ids: list[str]) -> tuple[str, Row]:
    """Follows `link` from each of these nodes `e` to something that has the property `key`."""
    match = rows.along(f"(e){link}", f"{key} IS NOT NULL", e=label)
    return EACH + match, {"rows": [{"e": id_} for id_ in ids]}


def _statements_of(label: str, link: str, ids: list[str]) -> tuple[str, Row]:
    return _linked(label, f"<-[:{link}]-(n:Statement)", "n.document", ids)


def _recurated(old: Curation, new: Curation) -> set[str]:
    """The entities whose name, aliases or code may differ."""
    renamed = (old.names.items() ^ new.names.items()) | (old.codes.items() ^ new.codes.items())
    return old.moved(new) | new.moved(old) | {entity for entity, _ in renamed}
