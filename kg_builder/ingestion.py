"""An ingest: reads files, gathers what has changed into batches, and has them written."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from graph import queries
from graph.store import Store
from kg_builder.masking import MASK
from kg_builder.moves import Moves
from kg_builder.pipeline import Batch, Pipeline, Written
from kg_builder.sources import Failed, Finding, Gone, Read, Survey

BATCH_CHARACTERS = 100_000
BATCH_SOURCES = 1_000


@dataclass(frozen=True, slots=True)
class Failure:
    source: str
    error: str


@dataclass(slots=True)
class Report:
    """The first three count documents. One whose content the graph had already is unchanged."""

    ingested: int = 0
    unchanged: int = 0
    failed: int = 0
    characters: int = 0
    statements: int = 0
    seconds: float = 0.0
    files: int = 0
    files_done: int = 0
    failures: list[Failure] = field(default_factory=list)


class Runner(Protocol):
    """Where batches are extracted and written."""

    in_flight: int  # how many to hand over before waiting for the first

    def submit(self, batch: Batch) -> Callable[[], Written]:
        """Returns the function that waits for it."""

    def close(self) -> None: ...


class LocalRunner:
    in_flight = 2  # one keeps the cores busy while the other is being cut or written

    def __init__(self, pipeline: Pipeline, store: Store) -> None:
        self._pipeline, self._store = pipeline, store
        self._pool = ThreadPoolExecutor(self.in_flight)

    def submit(self, batch: Batch) -> Callable[[], Written]:
        return self._pool.submit(self._pipeline.write, self._store, batch).result

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def ingest(
    paths: Sequence[Path], survey: Survey, runner: Runner, progress: Callable[[Report], None]
) -> Report:
    report, began = Report(), time.monotonic()
    waiting: deque[tuple[Callable[[], Written], int, int]] = deque()

    def wait_for_one() -> None:
        result, documents, files_done = waiting.popleft()
        written = result()
        report.ingested += written.documents
        report.unchanged += documents - written.documents
        report.characters += written.characters
        report.statements += written.statements
        report.files_done = files_done
        progress(report)

    files = survey.files(paths)
    report.files = len(files)
    moves = Moves(survey.store, keep_collections=survey.collection is None)
    for batch, files_done in _batches(files.values(), report, progress):
        if _masks_stored_text(survey.store, batch):
            survey.store.erase_on_close()
        waiting.append((runner.submit(moves.follow(batch)), len(batch.documents), files_done))
        if len(waiting) >= runner.in_flight:
            wait_for_one()
    while waiting:
        wait_for_one()
    if leftovers := moves.leftovers(files):
        runner.submit(Batch(drop=leftovers))()
    report.files_done, report.seconds = report.files, round(time.monotonic() - began, 2)
    progress(report)
    return report


def _masks_stored_text(store: Store, batch: Batch) -> bool:
    """Whether files that now hold masked records were stored as references before."""
    masked = {document.id for document in batch.documents if MASK in document.text}
    return queries.hold_references(store, {s.file for s in batch.sources if s.document in masked})


def _batches(
    files: Iterable[Iterator[Finding]], report: Report, progress: Callable[[Report], None]
) -> Iterator[tuple[Batch, int]]:
    """Each with the number of files that are done once it is written."""
    batch, characters = Batch(), 0
    for files_done, findings in enumerate(files):
        progress(report)
        for finding in findings:
            if isinstance(finding, Read):
                batch.sources.append(finding.source)
                batch.documents.append(finding.document)
                characters += len(finding.document.text)
            elif isinstance(finding, Failed):
                report.failed += 1
                report.failures.append(Failure(finding.source.id, finding.source.error))
                batch.sources += [finding.source] if finding.keep else []
            elif isinstance(finding, Gone):
                batch.drop.append(finding.id)
            else:
                report.unchanged += 1
            if characters >= BATCH_CHARACTERS or len(batch.sources + batch.drop) >= BATCH_SOURCES:
                yield batch, files_done
                batch, characters = Batch(), 0
    if batch.sources or batch.drop:
        yield batch, report.files
