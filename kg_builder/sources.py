"""Which document is this? Compares what a file holds now with what the graph knows of it."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import cast, get_args

from graph import sources
from graph.model import Source
from graph.store import Store
from kg_builder import uploads
from kg_builder.documents import Columns, Document, Kind, Part
from kg_builder.errors import KgError, UnreadableError
from kg_builder.masking import masked
from kg_builder.reading import require_language
from kg_builder.reading.limits import FILE_BYTES
from kg_builder.records import kind_of

StrPath = str | os.PathLike[str]

_SAMPLED_PARTS = 100  # of a new file, to see whether they are known as records


@dataclass(frozen=True, slots=True)
class File:
    """`collection` or `kind` None leaves each of its sources with the one that it has."""

    id: str
    name: str
    fingerprint: str
    collection: str | None
    kind: str | None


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


@dataclass(frozen=True, slots=True)
class Gone:
    """A row or member that its file no longer has."""

    id: str


Finding = Read | Unchanged | Failed | Gone


def as_path(path: StrPath) -> Path:
    if path == "":  # an unset shell variable, which Path would take for the current folder
        raise KgError("a path is empty")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on ~$a.docx)


def file_id(path: Path) -> str:
    return printable(os.path.realpath(path))


def id_of(given: StrPath) -> str:
    """Of a path as the user gave it, or of an upload."""
    return str(given) if uploads.is_upload(given) else file_id(as_path(given))


def printable(name: str) -> str:
    r"""With \xNN for the bytes of a file's name that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def is_gone(file: str) -> bool:
    """Not if it is merely out of reach, or has a name that cannot be told from its id."""
    if uploads.is_upload(file) or re.search(r"\\x[89a-f][0-9a-f]", file):
        return False
    try:
        Path(file).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def content(path: Path) -> bytes | None:
    """None where `read_file` would say why it cannot be opened."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= FILE_BYTES:
            return path.read_bytes()
    return None


def fingerprint(data: bytes | None, columns: Columns) -> str:
    """Lets a rerun skip the parser, and shows a move before the file is read."""
    if data is None:
        return ""
    digest = hashlib.sha256(ascii(columns).encode())
    digest.update(data)
    return digest.hexdigest()[:32]


def columns_of(source: Source) -> Columns:
    given = json.loads(source.columns or "{}")
    return Columns(tuple(given.get("text") or ()) or None, given.get("title"), given.get("id"))


def checked(parts: Iterable[Part], chinese: bool, kind: str = "") -> Iterator[Part]:
    """Masks patients' records, and fails the documents that the model cannot read."""
    for part in parts if kind == "reference" else masked(parts, kind == "record"):
        try:
            if document := part.document:
                require_language(document, chinese)
                if kind in get_args(Kind) and kind != kind_of(document):
                    part = replace(part, document=replace(document, kind=cast(Kind, kind)))
        except UnreadableError as error:
            part = replace(part, document=None, error=str(error))
        yield part


class Known:
    """What the graph has of some files, at the time of asking."""

    def __init__(self, store: Store, files: Collection[str], version: str, chinese: bool) -> None:
        self._chinese = chinese
        self._store, self._has_given_records = store, sources.any_given(store, "record")
        stored = sources.having(store, "file", files)
        self._current = sources.current(store, (s.document for s in stored), version)
        self._sources: dict[str, dict[str, Source]] = defaultdict(dict)
        for source in stored:
            self._sources[source.file][source.id] = source

    def is_unchanged(self, file: File) -> bool:
        """As far as that shows without reading it: for a file that is one document."""
        known = self._sources[file.id]
        if any(source.kind == "triples" for source in known.values()):  # `kg import` reads those
            return True
        whole = known.get(file.id) if len(known) == 1 else None
        return bool(
            whole
            and file.fingerprint
            and whole.fingerprint == file.fingerprint
            and whole.document in self._current
            and whole.kind == self._kind(file)
            and file.collection in (None, whole.collection)
        )

    def findings(self, file: File, parts: Iterable[Part], columns: Columns) -> Iterator[Finding]:
        known, kind = dict(self._sources[file.id]), self._kind(file)
        if self._has_given_records and not (known or file.kind):
            sample = list(islice(parts := iter(parts), _SAMPLED_PARTS))
            kind, parts = "record" if self._are_given_records(sample) else "", chain(sample, parts)
        collections = {source.collection for source in known.values()}
        inherited = collections.pop() if len(collections) == 1 else ""
        named = "" if columns == Columns() else json.dumps(asdict(columns), ensure_ascii=False)
        # Only the first has it, or adding a row to a table would change the source of every other.
        fingerprints = iter([file.fingerprint])
        unread = set()
        for part in checked(parts, self._chinese, kind):
            id_ = file.id + part.key
            before = known.pop(id_, None) or Source(id_, file.id, collection=inherited)
            collection = before.collection if file.collection is None else file.collection
            source = replace(before, collection=collection, kind=kind, columns=named)
            if part.document is None:
                unread.add(id_)
                yield Failed(replace(source, error=part.error or "", fingerprint=""))
                continue
            source = replace(
                source,
                document=part.document.id,
                error="",
                fingerprint=next(fingerprints, ""),
                date=part.date or "",
                metadata=[f"{column}={value}" for column, value in part.metadata],
            )
            unchanged = source == before and source.document in self._current
            yield Unchanged() if unchanged else Read(source, part.document)
        # What an unreadable file, member or sheet held before is kept.
        yield from (Gone(id_) for id_ in known if unread.isdisjoint(_containers(id_)))

    def _are_given_records(self, parts: Iterable[Part]) -> bool:
        """What the user has called a record must not be stored unmasked from another file."""
        records = checked(parts, self._chinese, "record")
        ids = {part.document.id for part in records if part.document}
        return any(s.kind == "record" for s in sources.having(self._store, "document", ids))

    def _kind(self, file: File) -> str:
        given = file.kind or next((source.kind for source in self._sources[file.id].values()), "")
        return "" if given == "auto" else given


def _containers(source: str) -> Iterator[str]:
    return (source[: mark.start()] for mark in re.finditer("[!#]", source))
