"""Which document is this? Compares what a file holds now with what the graph knows of it."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from graph import queries
from graph.model import Source
from graph.store import Store
from kg_builder.documents import Columns, Document, Part
from kg_builder.errors import UnreadableError
from kg_builder.masking import masked
from kg_builder.reading import find_files, read_file, require_chinese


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
    keep: bool = True  # a mistyped path is reported, but not stored


@dataclass(frozen=True, slots=True)
class Gone:
    """A row or member that its file no longer has."""

    id: str


Finding = Read | Unchanged | Failed | Gone


def file_id(path: Path) -> str:
    return os.fsencode(os.path.realpath(path)).decode(errors="backslashreplace")


def checked(parts: Iterable[Part]) -> Iterator[Part]:
    """Masks patients' records, and fails the documents that the model cannot read."""
    for part in masked(parts):
        try:
            if part.document:
                require_chinese(part.document)
        except UnreadableError as error:
            part = replace(part, document=None, error=str(error))
        yield part


@dataclass(frozen=True)
class Survey:
    """`collection` None leaves each source in the collection that it has."""

    store: Store
    version: str
    collection: str | None
    columns: Columns

    def files(self, paths: Sequence[Path]) -> list[Iterator[Finding]]:
        """For each file at or under the paths, what it holds. It is read when that is asked."""
        files: dict[str, Path] = {}
        absent: list[Iterator[Finding]] = []
        for path in paths:
            exists = os.path.exists(path)  # noqa: PTH110 (Path.exists can raise)
            found = {file_id(file): file for file in find_files(path)} if exists else {}
            files |= found
            if not found:
                cause = "the folder has no files" if exists else "no such file or folder"
                absent.append(iter([Failed(Source(file_id(path), "", error=cause), keep=False)]))
        stored = queries.sources_of(self.store, files)
        current = queries.current(self.store, (s.document for s in stored), self.version)
        known: dict[str, dict[str, Source]] = defaultdict(dict)
        for source in stored:
            known[source.file][source.id] = source
        return absent + [self._file(path, id_, known[id_], current) for id_, path in files.items()]

    def _file(
        self, path: Path, file: str, known: dict[str, Source], current: set[str]
    ) -> Iterator[Finding]:
        fingerprint = _fingerprint(path)
        whole = known.get(file)
        same = whole and fingerprint and whole.fingerprint == fingerprint
        if whole and same and whole.document in current and self._collected(whole) == whole:
            yield Unchanged()
            return
        unread = []
        for part in checked(read_file(path, self.columns)):
            id_ = file + part.key
            before = known.pop(id_, None) or Source(id_, file)
            if part.document is None:
                unread.append(id_)
                yield Failed(
                    replace(self._collected(before), error=part.error or "", fingerprint="")
                )
                continue
            source = replace(
                self._collected(before),
                document=part.document.id,
                error="",
                fingerprint="" if part.key else fingerprint,
                date=part.date or "",
                metadata=[f"{column}={value}" for column, value in part.metadata],
            )
            unchanged = source == before and source.document in current
            yield Unchanged() if unchanged else Read(source, part.document)
        # What an unreadable file, member or sheet held before is kept.
        yield from (Gone(id_) for id_ in known if not _inside(id_, unread))

    def _collected(self, source: Source) -> Source:
        return source if self.collection is None else replace(source, collection=self.collection)


def _fingerprint(path: Path) -> str:
    """Lets a rerun skip the parser, for a file that is one document. Empty if it is unreadable."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return ""


def _inside(source: str, containers: Sequence[str]) -> bool:
    return any(source.startswith((f"{c}!", f"{c}#")) for c in containers)


def moved_from(store: Store, sources: Sequence[Source]) -> list[Source]:
    """The sources that hold the same documents as these, in files that no longer exist.

    Left in the graph, they would keep a moved file's old facts alive after it is edited.
    """
    files = {source.file for source in sources}
    twins = queries.sources_holding(store, {s.document for s in sources if not s.error})
    return [twin for twin in twins if twin.file not in files and not os.path.exists(twin.file)]  # noqa: PTH110
