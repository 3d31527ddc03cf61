"""Which files does an ingest have to read? It lists them, follows moves, and skips the rest."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import get_args

from graph import claims, sources
from graph.claims import Claim
from graph.store import Store
from kg_builder import uploads
from kg_builder.batching import slices
from kg_builder.documents import Columns, Kind
from kg_builder.errors import KgError
from kg_builder.moves import Moves
from kg_builder.outages import patiently
from kg_builder.pipeline import Runner
from kg_builder.reading import find_files, read_file
from kg_builder.removal import Confirm
from kg_builder.reports import Report
from kg_builder.settings import Settings
from kg_builder.sources import (
    File,
    Known,
    StrPath,
    as_path,
    content,
    file_id,
    fingerprint,
    printable,
)


@dataclass(frozen=True, slots=True)
class Request:
    """The arguments of `KnowledgeGraph.ingest`."""

    paths: Sequence[StrPath]
    collection: str | None = None
    kind: str | None = None
    columns: Columns = field(default_factory=Columns)
    progress: Callable[[Report], None] = lambda _: None
    sync: bool = False
    confirm: Confirm = lambda _: False
    wait: bool = True

    def __post_init__(self) -> None:
        if self.kind not in (None, "auto", *get_args(Kind)):
            raise KgError(f"the kind is reference, record or auto, not {self.kind}")


@dataclass(frozen=True, slots=True)
class Changed:
    """A file that may differ from what the graph knows of it."""

    file: File
    path: Path
    known: Known

    def load(self, columns: Columns) -> tuple[File, bytes | None]:
        """It may have been edited again since the survey."""
        data = content(self.path)
        return replace(self.file, fingerprint=fingerprint(data, columns)), data


class Survey:
    """A mistyped path or a locked folder is reported as a failure, but not stored."""

    def __init__(
        self, settings: Settings, store: Store, runner: Runner, request: Request, report: Report
    ) -> None:
        self._settings, self._store, self._request, self._report = settings, store, request, report
        self._version, self._chinese = runner.version, runner.chinese
        self.moves = Moves(store, lambda batch: runner.submit(batch)(), request.collection is None)
        self.files: dict[str, Path] = {}

    def add(self, given: StrPath, may_be_empty: bool) -> None:
        if uploads.is_upload(given):
            self._add_upload(str(given))
            return
        path = as_path(given)
        exists = os.path.exists(path)  # noqa: PTH110 (Path.exists can raise)
        # Were the store's own files opened, closing them would release this process's locks.
        own = file_id(Path(self._store.location)), file_id(uploads.folder(self._settings)) + os.sep
        listed = ((file_id(file), file) for file in (find_files(path) if exists else ()))
        found = {id_: file for id_, file in listed if not id_.startswith(own)}
        if not (found or may_be_empty):
            cause = "it has no documents" if exists else "no such file or folder"
            self._report.fail(file_id(path), cause, may_quote=False)
        for id_, file in found.items():
            if os.path.isdir(file):  # noqa: PTH112
                self._report.fail(id_, next(read_file(file)).error or "", may_quote=False)
            else:
                self.files[id_] = file

    def _add_upload(self, id_: str) -> None:
        if (kept := uploads.path(self._settings, id_)).exists():
            self.files[id_] = kept
        elif (stored := sources.having(self._store, "file", [id_])) and not any(
            source.error for source in stored
        ):
            self._report.unchanged += len(stored)
        else:
            self._report.fail(id_, "its file is no longer kept; upload it again", may_quote=False)

    def changed(self, job: str = "") -> Iterator[Changed]:
        """Counts the other files as unchanged. A `job` claims those that are yielded."""
        parts = list(slices(list(self.files)))
        if len(parts) > 1 and sources.any_given(self._store, "record"):
            # An edited record may have moved along with files that show the move only later.
            for ids in parts:
                patiently(partial(self._follow, ids))
        for ids in parts:
            found = patiently(partial(self._changed, ids, job))
            skipped = len(ids) - len(found)
            self._report.add({"unchanged": skipped, "files_done": skipped})
            self._request.progress(self._report)
            yield from found

    def _follow(self, ids: Sequence[str]) -> dict[str, File]:
        files = {id_: self._file(id_) for id_ in ids}
        self.moves.follow({id_: file.fingerprint for id_, file in files.items()})
        return files

    def _changed(self, ids: Sequence[str], job: str) -> list[Changed]:
        files = self._follow(ids)
        if self._settings.neo4j_uri:
            self._overtake(files)
        known = Known(self._store, ids, self._version, self._chinese)
        changed = [file for file in files.values() if not known.is_unchanged(file)]
        if job and changed:
            staked = (Claim(job, f.id, self._stamp(f), f.collection, f.kind) for f in changed)
            claims.stake(self._store, staked)
        return [Changed(file, self.files[file.id], known) for file in changed]

    def _file(self, id_: str) -> File:
        path, request = self.files[id_], self._request
        name = PurePosixPath(id_).name if uploads.is_upload(id_) else printable(path.name)
        mark = fingerprint(content(path), request.columns)
        return File(id_, name, mark, request.collection, request.kind)

    def _overtake(self, files: dict[str, File]) -> None:
        """Inherits the options of what earlier jobs have queued, and stops what would differ."""
        queued = claims.on(self._store, files)
        for claim in queued:
            file = files[claim.file]
            collection = claim.collection if file.collection is None else file.collection
            files[file.id] = replace(file, collection=collection, kind=file.kind or claim.kind)
        claims.revoke(self._store, [c for c in queued if c.stamp != self._stamp(files[c.file])])

    def _stamp(self, file: File) -> str:
        return repr((file.fingerprint, file.collection, file.kind, self._version))
