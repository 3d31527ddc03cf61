"""Search and the views of entities, from the index or else from just the part that they need."""

from collections.abc import Collection, Iterator
from dataclasses import fields
from itertools import islice
from operator import attrgetter

import numpy as np

from graph import documents, paths, queries, similarity
from graph.mirror import Mirror
from graph.model import Counts, Entity, Fact
from graph.store import Store
from graph.table import Claim, Table
from kg_builder import names
from kg_builder.errors import KgError
from kg_builder.search import entities, lexicon, understanding
from kg_builder.search.index import Index, names_of
from kg_builder.search.model import Neighbourhood, Profile, Query, Results, Suggestion
from kg_builder.search.selection import Selection, counted
from kg_builder.search.understanding import Names, Request

_VALUES = attrgetter(*(field.name for field in fields(Fact)))
_MOST_READ_APART = 50_000  # entities; with more, loading the index is quicker
_SUGGESTED_FROM = 200  # without the index: how many of the best-fitting names are ranked


class Explorer:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.index = Index(store)

    def prepare(self) -> None:
        """For a server: loads the index in the background, and keeps it current."""
        self.index.follow()

    def suggest(self, text: str, limit: int = 10) -> list[Suggestion]:
        """A whole name first; then by the number of facts, favouring names that begin so.

        An empty text gives the entities with the most facts, and takes the index.
        """
        understanding.check_texts(text)
        check_page(limit)
        if not limit:
            return []
        if self.index.is_loaded or not text.strip():
            snapshot = self.index.snapshot()
            return entities.suggestions(snapshot.table, snapshot.names, text, limit)
        mirror, known = self._names_like({text})
        ids = mirror.numbers.entities.texts
        fit = entities.weights(known, text, len(ids))
        best = sorted(np.flatnonzero(fit).tolist(), key=lambda n: (-fit[n], len(ids[n]), ids[n]))
        best = best[: max(limit, _SUGGESTED_FROM)]
        mirror.read_part([ids[number] for number in best])
        mirror.touched = set(best)
        return entities.suggestions(mirror.table(), names_of(mirror), text, limit)

    def search(self, query: Query, limit: int = 25, offset: int = 0) -> Results:
        """With the total and the facets. Without a name in the query, that takes the index."""
        check_page(limit, offset)
        table, request = self._read(query, whole=not _has_names(query))
        found = Selection(table, request)
        return Results(
            found.page(limit, offset), len(found.rows), found.facets(), request.understood
        )

    def find(self, query: Query, limit: int = 50, offset: int = 0) -> list[Claim]:
        """The facts of `search` alone. Only a very common text makes it load the index."""
        check_page(limit, offset)
        if self._suits_the_store(query):
            # Not SKIP: one of thousands that passes the last row crashes Ladybug's process.
            best = queries.best_facts(self._store, offset + limit, _filter(query))
            return list(map(_claim, islice(best, offset, None)))
        return Selection(*self._read(query)).page(limit, offset)

    def stream(self, query: Query) -> Iterator[Claim]:
        """All that `find` would page through. The store itself gives them by subject."""
        if self._suits_the_store(query):
            return map(_claim, queries.facts(self._store, _filter(query)))
        return iter(Selection(*self._read(query)))

    def profile(self, entity: Entity, per_section: int = 12) -> Profile:
        check_page(per_section)
        return entities.profile(self._around(entity.id), entity, per_section)

    def neighbourhood(
        self,
        entity: Entity,
        limit: int = 50,
        offset: int = 0,
        predicates: Collection[str] = (),
        types: Collection[str] = (),
        min_confidence: float = 0.0,
    ) -> Neighbourhood:
        """Its facts in both directions, the best supported first. `types` are the neighbours'."""
        check_page(limit, offset)
        understanding.check(Query(min_confidence=min_confidence))
        table = self._around(entity.id)
        return entities.neighbourhood(
            table, entity, limit, offset, predicates, types, min_confidence
        )

    def paths(self, first: Entity, last: Entity, limit: int = 5) -> list[list[Claim]]:
        """Of at most four facts, the shortest first. It takes the index."""
        check_page(limit)
        return paths.paths(self.index.snapshot().table, first.id, last.id, limit)

    def similar(self, entity: Entity, limit: int = 10) -> list[similarity.Similar]:
        check_page(limit)
        table = self._around(entity.id)
        if not self.index.is_loaded:
            facts = table.claims(similarity.compared(table, entity))
            table = self._around(*{fact.object_id for fact in facts})
        return similarity.similar(table, entity, limit)

    def entity(self, name: str) -> Entity | None:
        """By its id, its name, a synonym, or an alias or code that no other entity has."""
        understanding.check_texts(name)
        table = self.index.snapshot().table if self.index.is_loaded else None
        if table and (indexed := table.entities.get(table.numbers.entities.get(name, -1))):
            return indexed
        curation = queries.curation(self._store)
        for id_ in dict.fromkeys(map(curation.entity, (name, names.key(name) or name.strip()))):
            if stored := queries.entity(self._store, id_):
                return stored
        return queries.entity_with_alias(self._store, name.strip())

    def counts(self) -> Counts:
        """Facts are the one thing that a store takes seconds to count."""
        if not self.index.is_loaded:
            return queries.counts(self._store)
        return queries.counts(self._store, int(self.index.snapshot().table.affirmed.sum()))

    def predicates(self) -> list[str]:
        """Those that the graph has facts for, the commonest first."""
        if not self.index.is_loaded:
            return queries.predicates(self._store)
        table = self.index.snapshot().table
        counts = np.bincount(table.predicate[table.affirmed])
        return [facet.value for facet in counted(counts, table.numbers.predicates.texts)]

    def _around(self, *entities: str) -> Table:
        if self.index.is_loaded:
            return self.index.snapshot().table
        mirror = self._mirror()
        mirror.read_part(entities)
        return mirror.table()

    def _suits_the_store(self, query: Query) -> bool:
        """Its facts have all that such a query needs, and it can pick the best of them itself."""
        understanding.check(query)
        is_plain = not (_has_names(query) or query.document) and query.assertion in ("", "affirmed")
        return is_plain and not self.index.is_loaded

    def _read(self, query: Query, whole: bool = False) -> tuple[Table, Request]:
        understanding.check(query)
        if whole or self.index.is_loaded:
            snapshot = self.index.snapshot()
            return snapshot.table, snapshot.names.understand(query)
        mirror, known = self._names_like(understanding.texts_in(query))
        request = known.understand(query)
        if meanings := [*request.words, *filter(None, (request.subject, request.object))]:
            rarest = min(meanings, key=lambda word: (bool(word.predicates), len(word.entities)))
            ids = {mirror.numbers.entities.texts[number] for number in rarest.entities.tolist()}
            if len(ids) > _MOST_READ_APART:
                return self._read(query, whole=True)
            mirror.read_part(ids, rarest.predicates)
        elif query.document:
            found = documents.excerpt(self._store, query.document)
            mirror.read_part({stated.subject_id for stated in found.statements} if found else ())
        else:
            mirror.read_part(assertion=query.assertion)
        return mirror.table(), request

    def _mirror(self) -> Mirror:
        mirror = Mirror(self._store)
        mirror.curation = queries.curation(self._store)
        return mirror

    def _names_like(self, texts: Collection[str]) -> tuple[Mirror, Names]:
        """At least those that the texts could mean."""
        mirror = self._mirror()
        parts = {form for text in texts for form in lexicon.forms(text, mirror.curation)}
        if parts:
            mirror.read_entities_like(parts)
        joined = {key: entity for entity, keys in mirror.curation.joined.items() for key in keys}
        found = [key for key in joined if any(part in key for part in parts)]
        if letters := list(filter(lexicon.may_be_initials, texts)):
            found += lexicon.with_initials([*queries.entity_ids(self._store), *joined], letters)
        mirror.read_entities({joined.get(key, key) for key in found})
        return mirror, names_of(mirror)


def _filter(query: Query) -> queries.Filter:
    predicate, type_ = names.predicate(query.predicate), names.predicate(query.type)
    return queries.Filter(predicate, type_, query.collection, float(query.min_confidence))


def _claim(fact: Fact) -> Claim:
    return Claim(*_VALUES(fact))


def _has_names(query: Query) -> bool:
    return bool((query.text + query.subject + query.object).strip())


def check_page(limit: int, offset: int = 0) -> None:
    if not (0 <= limit < 2**31 and 0 <= offset < 2**31):
        raise KgError("a limit or an offset lies between 0 and 2,147,483,647")
