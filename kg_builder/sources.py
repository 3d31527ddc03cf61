"""Which document is this? Compares what a file holds now with what the graph knows of it."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast, get_args

from graph import queries
from graph.model import Source
from graph.store import Store
from kg_builder.documents import Columns, Document, Kind, Part
from kg_builder.errors import KgError, UnreadableError
from kg_builder.masking import masked
from kg_builder.reading import find_files, read_file, require_chinese
from kg_builder.reading.limits import FILE_BYTES
from kg_builder.records import kind_of


@dataclass(frozen=True, slots=True)
class Read:
    source: Source
    document: Document


@dataclass(frozen=True, slots=True)
class Unchanged:
    pass


@dataclass(frozen=True, slots=True)
class Failed:
    source: Source
    keep: bool = True  # a mistyped path or a locked folder is reported, but not stored


@dataclass(frozen=True, slots=True)
class Gone:
    """A row or member that its file no longer has."""

    id: str


Finding = Read | Unchanged | Failed | Gone


def file_id(path: Path) -> str:
    return os.fsencode(os.path.realpath(path)).decode(errors="backslashreplace")


def sources_at(store: Store, path: Path) -> list[Source]:
    """All that came from a file or folder, and from the files elsewhere that it links to."""
    linked = [file_id(file) for file in find_files(path)]
    return queries.sources_under(store, file_id(path)) + queries.sources_of(store, linked)


def checked(parts: Iterable[Part], kind: str = "") -> Iterator[Part]:
    """Masks patients' records, and fails the documents that the model cannot read."""
    for part in parts if kind == "reference" else masked(parts, kind == "record"):
        try:
            if document := part.document:
                require_chinese(document)
                if kind in get_args(Kind) and kind != kind_of(document):
                    part = replace(part, document=replace(document, kind=cast(Kind, kind)))
        except UnreadableError as error:
            part = replace(part, document=None, error=str(error))
        yield part


@dataclass(frozen=True)
class Survey:
    """`collection` or `kind` None leaves each source with the one that it has."""

    store: Store
    version: str
    collection: str | None
    kind: str | None
    columns: Columns

    def __post_init__(self) -> None:
        if self.kind not in (None, "auto", *get_args(Kind)):
            raise KgError(f"the kind is reference, record or auto, not {self.kind}")

    def files(self, paths: Sequence[Path]) -> dict[str, Iterator[Finding]]:
        """For each file at or under the paths, what it holds. It is read when that is asked."""
        files: dict[str, Path] = {}
        absent: dict[str, Iterator[Finding]] = {}
        # Were the store's own files opened, closing them would release this process's locks.
        own = file_id(Path(self.store.location))
        for path in paths:
            exists = os.path.exists(path)  # noqa: PTH110 (Path.exists can raise)
            listed = ((file_id(file), file) for file in (find_files(path) if exists else ()))
            found = {id_: file for id_, file in listed if not id_.startswith(own)}
            files |= found
            if not found:
                cause = "it has no documents" if exists else "no such file or folder"
                source = Source(file_id(path), "", error=cause)
                absent[source.id] = iter([Failed(source, keep=False)])
        stored = queries.sources_of(self.store, files)
        current = queries.current(self.store, (s.document for s in stored), self.version)
        known: dict[str, dict[str, Source]] = defaultdict(dict)
        for source in stored:
            known[source.file][source.id] = source
        return absent | {id_: self._file(p, id_, known[id_], current) for id_, p in files.items()}

    def _file(
        self, path: Path, file: str, known: dict[str, Source], current: set[str]
    ) -> Iterator[Finding]:
        fingerprint = _fingerprint(path, self.columns)
        whole = known.get(file) if len(known) == 1 else None
        same = whole and fingerprint and whole.fingerprint == fingerprint
        given = self.kind or next((source.kind for source in known.values()), "")
        kind = "" if given == "auto" else given
        if whole and same and whole.document in current and self._marked(whole, kind) == whole:
            yield Unchanged()
            return
        collections = {source.collection for source in known.values()}
        inherited = collections.pop() if len(collections) == 1 else ""
        unread = set()
        for part in checked(read_file(path, self.columns), kind):
            id_ = file + part.key
            before = known.pop(id_, None) or Source(id_, file, collection=inherited)
            source = replace(self._marked(before, kind), error=part.error or "", fingerprint="")
            if part.document is None:
                unread.add(id_)
                yield Failed(source, keep=not os.path.isdir(path))  # noqa: PTH112
                continue
            source = replace(
                source,
                document=part.document.id,
                fingerprint="" if part.key else fingerprint,
                date=part.date or "",
                metadata=[f"{column}={value}" for column, value in part.metadata],
            )
            unchanged = source == before and source.document in current
            yield Unchanged() if unchanged else Read(source, part.document)
        # What an unreadable file, member or sheet held before is kept.
        yield from (Gone(id_) for id_ in known if unread.isdisjoint(_containers(id_)))

    def _marked(self, source: Source, kind: str) -> Source:
        collection = source.collection if self.collection is None else self.collection
        return replace(source, collection=collection, kind=kind)


def _fingerprint(path: Path, columns: Columns) -> str:
    """Lets a rerun skip the parser, for a file that is one document. Empty if it is unreadable."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= FILE_BYTES:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, lambda: hashlib.sha256(ascii(columns).encode()))
            return digest.hexdigest()[:32]
    return ""


def _containers(source: str) -> Iterator[str]:
    return (source[: mark.start()] for mark in re.finditer("[!#]", source))
