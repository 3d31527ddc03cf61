"""An ingest: has the files that changed read, extracted and written, here or by workers."""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from graph import sources
from graph.store import Store
from kg_builder import batching, removal, uploads
from kg_builder.documents import Columns
from kg_builder.errors import KgError
from kg_builder.masking import MASK
from kg_builder.outages import patiently
from kg_builder.pipeline import Batch, Runner, Written
from kg_builder.reading import read_bytes, read_file
from kg_builder.reports import COUNTS, Report
from kg_builder.settings import Settings
from kg_builder.sources import Finding, StrPath, columns_of, id_of, is_gone
from kg_builder.survey import Changed, Request, Survey

if TYPE_CHECKING:
    from kg_builder.jobs import Submission

_RESTARTS = 3

logger = logging.getLogger(__name__)


def ingest(settings: Settings, store: Store, runner: Runner, request: Request) -> Report:
    with closing(runner):
        if not (request.wait or settings.broker_url):
            raise KgError("--no-wait leaves the work to workers, which need KG_BROKER_URL")
        work = _Ingest(settings, store, runner, request)
        if not settings.broker_url:
            return work.run()
        from kg_builder.jobs import JobLostError, submitting

        for restarts_left in reversed(range(_RESTARTS + 1)):
            try:
                with submitting(settings, store, request) as job:
                    work.run(job)
                break
            except JobLostError as error:
                if not restarts_left:
                    raise
                logger.warning("%s; queuing what is left again", error)
        return work.report


def retry(store: Store, paths: Sequence[StrPath], run: Callable[..., Report]) -> Report:
    """Has the files with failures ingested again, each with the columns that it was given."""
    found = {path: [s for s in sources.under(store, id_of(path)) if s.error] for path in paths}
    if unknown := [str(path) for path, own in found.items() if not own]:
        raise KgError(f"nothing has failed at {', '.join(unknown)}")
    failed = [source for own in found.values() for source in own] or sources.failed(store)
    files: dict[Columns, set[str]] = defaultdict(set)
    for source in failed:
        files[columns_of(source)].add(source.file)
    total = Report()
    for columns, alike in files.items():
        report = run(*sorted(alike), columns=columns)
        total.add({name: getattr(report, name) for name in (*COUNTS, "files", "files_done")})
        total.seconds += report.seconds
        total.failures += report.failures
    return total


class _Ingest:
    def __init__(self, settings: Settings, store: Store, runner: Runner, request: Request) -> None:
        self._settings, self._store, self._runner, self._request = settings, store, runner, request
        self._began = time.monotonic()
        self._gone = {
            path: removal.vanished(settings, store, path, request.confirm)
            for path in (request.paths if request.sync else ())
        }
        self.report = Report()

    def run(self, job: "Submission | None" = None) -> Report:
        self.report = report = Report()
        survey = Survey(self._settings, self._store, self._runner, self._request, report)
        for path in self._request.paths:
            survey.add(path, may_be_empty=bool(self._gone.get(path)))
        report.files = len(survey.files)
        self._tell()
        if job is None:
            self._write(survey.changed())
        else:
            if not self._request.wait:  # afterwards it would race with the workers
                patiently(lambda: survey.moves.settle(survey.files))
            # Files that cannot be opened have nothing to send, and are stored as failed from here.
            self._write(job.queue(survey.changed(job.id), report, self._tell))
            job.finish(report, self._tell)
        if self._request.wait:
            patiently(lambda: survey.moves.settle(survey.files))
            self._discard_uploads(list(filter(uploads.is_upload, survey.files)))
            report.files_done, report.seconds_left = report.files, 0
        gone = {file for files in self._gone.values() for file in files if is_gone(file)}
        report.removed = removal.forget(self._settings, self._store, self._runner, gone)
        self._tell()
        return report

    def _tell(self) -> None:
        self.report.seconds = round(time.monotonic() - self._began, 2)
        self._request.progress(self.report)

    def _write(self, files: Iterable[Changed]) -> None:
        report, began, worked = self.report, time.monotonic(), 0
        waiting: deque[tuple[Callable[[], Written], int, int]] = deque()

        def wait_for_one() -> None:
            nonlocal worked
            result, documents, completed = waiting.popleft()
            report.add({**result().counts(documents), "files_done": completed})
            worked, seconds = worked + completed, time.monotonic() - began
            report.rate = report.characters / seconds
            if worked:
                report.seconds_left = (report.files - report.files_done) * seconds / worked
            self._tell()

        findings = map(self._findings, files)
        for batch, completed in batching.batches(findings, report, batching.CHARACTERS):
            if _masks_stored_text(self._store, batch):
                self._store.erase_on_close()
            waiting.append((self._runner.submit(batch), len(batch.documents), completed))
            if len(waiting) >= self._runner.in_flight:
                wait_for_one()
        while waiting:
            wait_for_one()

    def _findings(self, changed: Changed) -> Iterator[Finding]:
        self._tell()
        columns = self._request.columns
        file, data = changed.load(columns)
        parts = read_file(changed.path) if data is None else read_bytes(file.name, data, columns)
        return changed.known.findings(file, parts, columns)

    def _discard_uploads(self, ids: Sequence[str]) -> None:
        stored = sources.having(self._store, "file", ids)
        for id_ in {s.file for s in stored} - {s.file for s in stored if s.error}:
            uploads.discard(self._settings, id_)


def _masks_stored_text(store: Store, batch: Batch) -> bool:
    """Whether files that now hold masked records were stored as references before."""
    masked = {document.id for document in batch.documents if MASK in document.text}
    return sources.hold_references(store, {s.file for s in batch.sources if s.document in masked})
