"""The graph as the commands, the site and Python programs use it."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self

from graph import curating, documents, queries, sources
from graph.curation import Curation
from graph.cypher import reference
from graph.cypher.results import ROWS, Result
from graph.model import Counts, Entity, Evidence, Fact, Source, Vocabulary
from graph.store import Row
from kg_builder.cypher import Sandbox
from kg_builder.documents import Columns, Kind
from kg_builder.errors import KgError
from kg_builder.names import SYMMETRIC
from kg_builder.reports import Report
from kg_builder.review import Review
from kg_builder.search.explorer import Explorer, check_page
from kg_builder.search.model import Claim, Query
from kg_builder.search.understanding import check_texts
from kg_builder.settings import Settings, load_settings, open_store

if TYPE_CHECKING:
    from graph.analysis import Hub
    from graph.similarity import Similar
    from kg_builder.importing import Imported
    from kg_builder.linking import Link, Linker
    from kg_builder.pipeline import Pipeline, Runner

StrPath = str | os.PathLike[str]


class KnowledgeGraph:
    """Safe to share between threads. The model and the readers are loaded by the first ingest."""

    def __init__(self, settings: Settings | None = None, read_only: bool = False) -> None:
        self.settings = settings or load_settings()
        self.store = open_store(self.settings, read_only)
        self.explorer = Explorer(self.store)
        self.review = Review(self)
        self._sandbox = Sandbox(self.settings, self.store)
        self._linker: tuple[Curation, Linker] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.explorer.index.close()
        self._sandbox.close()
        self.store.close()

    @cached_property
    def pipeline(self) -> "Pipeline":
        from kg_builder.pipeline import Pipeline

        return Pipeline(self.settings)

    def _runner(self) -> "Runner":
        from kg_builder.pipeline import Runner

        return Runner(self.pipeline, self.store)

    def ingest(
        self,
        *paths: StrPath,
        collection: str | None = None,
        kind: Kind | Literal["auto"] | None = None,
        columns: Columns = Columns(),  # noqa: B008 (frozen)
        progress: Callable[[Report], None] = lambda _: None,
        sync: bool = False,
        confirm: Callable[[str], bool] = lambda _: False,
        wait: bool = True,
    ) -> Report:
        """Files, folders, archives and uploads. An exception from `progress` stops it.

        `sync` also removes what came from files that are gone; if that is most of a path's,
        `confirm` is told so and must agree. Without `wait`, it returns once workers have it all.
        """
        from kg_builder.ingestion import ingest
        from kg_builder.survey import Request

        request = Request(paths, collection, kind, columns, progress, sync, confirm, wait)
        return ingest(self.settings, self.store, self._runner(), request)

    def retry(self, *paths: StrPath, progress: Callable[[Report], None] = lambda _: None) -> Report:
        """Ingests again the files with failures: all of them, or those at or under these paths."""
        from kg_builder.ingestion import retry

        return retry(self.store, paths, partial(self.ingest, progress=progress))

    def remove(self, *paths: StrPath) -> int:
        """Forgets the files at or under these paths, which need not exist any more.

        Returns how many sources that was. Nothing is removed if a path is unknown to the graph.
        """
        from kg_builder.removal import remove

        removed = remove(self.settings, self.store, self._runner(), paths)
        self.explorer.index.catch_up()
        return removed

    def import_file(
        self,
        file: StrPath | IO[bytes],
        collection: str | None = None,
        progress: Callable[[int, int], None] = lambda *_: None,
    ) -> "Imported":
        """A table of triples, or a dump. `progress` is told the documents done, and all."""
        from kg_builder.importing import import_file

        imported = import_file(self.store, self.settings, file, collection, progress)
        self.explorer.index.catch_up()
        return imported

    def export(
        self, file: StrPath | IO[bytes], text: str = "", *, format: str = "", **filters: Any
    ) -> None:
        """All facts, or all that `search` finds; or a dump. By default, as the file's name says."""
        from kg_builder.exporting import export

        output = _path(file) if isinstance(file, str | os.PathLike) else file
        export(self, output, format, Query(text, **filters))

    def load_vocabulary(self, path: StrPath) -> Vocabulary:
        """Named by its file, in place of an earlier one of that name."""
        from kg_builder.vocabularies import read_vocabulary

        file = _path(path)
        terms, name = read_vocabulary(file), os.fsencode(file.name).decode(errors="replace")
        curating.put_vocabulary(self.store, name, terms)
        return Vocabulary(name, len(terms))

    def remove_vocabulary(self, name: str) -> None:
        curating.drop_vocabulary(self.store, name)

    def vocabularies(self) -> list[Vocabulary]:
        return queries.vocabularies(self.store)

    def link(self, *terms: str) -> list["Link"]:
        """Each term's exact match in the vocabularies, if any, and the entries most like it."""
        from kg_builder.linking import Linker

        curation = queries.curation(self.store)
        if not curation.terms:
            raise KgError("no vocabulary is loaded; `kg vocabulary load FILE` loads one")
        if not (self._linker and self._linker[0] is curation):
            self._linker = curation, Linker(curation.terms, curation.decisions)
        return list(map(self._linker[1].link, terms))

    def search(
        self,
        text: str = "",
        subject: str = "",
        predicate: str = "",
        object: str = "",
        collection: str = "",
        limit: int = 50,
        offset: int = 0,
        *,
        type: str = "",
        document: str = "",
        min_confidence: float = 0.0,
        assertion: str = "",
    ) -> list[Claim]:
        """The best supported first. `explorer.search` also counts them, and says what it read."""
        texts = text, subject, predicate, object, type, collection, document
        return self.explorer.find(Query(*texts, min_confidence, assertion), limit, offset)

    def entity(self, name: str) -> Entity | None:
        """By its id, its name, a synonym, or an alias or code that no other entity has."""
        return self.explorer.entity(name)

    def evidence(
        self, subject: str, predicate: str, object: str, limit: int = 50
    ) -> list[Evidence]:
        """Up to `limit` statements that affirm a fact, then as many that do not."""
        ids = [entity.id for name in (subject, object) if (entity := self.entity(name))]
        if len(ids) < 2:
            return []
        first, second = sorted(ids) if predicate in SYMMETRIC else ids
        return queries.evidence(self.store, first, predicate, second, limit)

    def document(self, id: str, start: int = 0, end: int | None = None) -> documents.Excerpt | None:
        """Its text from `start` to `end`, with the statements there."""
        return documents.excerpt(self.store, id, start, end)

    def sources(
        self,
        text: str = "",
        collection: str = "",
        failed: bool = False,
        limit: int = 50,
        offset: int = 0,
    ) -> documents.Listing:
        """Those that failed come first. `text` is part of the path or of the title."""
        check_texts(text, collection)
        check_page(limit, offset)
        return documents.listing(self.store, text.strip(), collection, failed, limit, offset)

    def facts(self) -> Iterator[Fact]:
        return queries.facts(self.store)

    def predicates(self) -> list[str]:
        return self.explorer.predicates()

    def collections(self) -> list[str]:
        return queries.collections(self.store)

    def cypher(self, query: str, parameters: Row | None = None, limit: int = ROWS) -> Result:
        """Read-only, and limited in time, memory and rows."""
        return self._sandbox.run(query, parameters, limit)

    def schema(self) -> reference.Schema:
        return reference.schema(self.predicates())

    def hubs(self, type: str = "", limit: int = 20) -> list["Hub"]:
        """The entities that facts join to the most others."""
        from graph.analysis import hubs

        return hubs(self.facts(), type, limit)

    def similar(self, entity: Entity | str, limit: int = 10) -> list["Similar"]:
        """The diseases that share the most, and the rarest, facts with this one."""
        if not (found := self.entity(entity) if isinstance(entity, str) else entity):
            raise KgError(f"the graph has no entity named {entity}")
        return self.explorer.similar(found, limit)

    def counts(self) -> Counts:
        return self.explorer.counts()

    def failures(self, limit: int = 20) -> Sequence[Source]:
        return sources.failed(self.store, limit)


def _path(path: StrPath) -> Path:
    if path == "":  # an unset shell variable, which Path would take for the current folder
        raise KgError("a path is empty")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on ~$a.docx)
