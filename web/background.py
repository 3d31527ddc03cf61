"""Ingests that run while the site answers, one after the other."""

import threading
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import click

from extractors.errors import ExtractorError
from graph.errors import GraphError
from kg_builder.cli.output import plain
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.reports import Report
from web.deliveries import Delivery

Job = Callable[[Callable[[Report], None]], Report]  # it takes the progress callback


@dataclass(frozen=True, slots=True)
class Progress:
    """Of all the ingests since the server was last idle.

    `error` is what ended one early. A document that fails does not end it.
    """

    running: bool = False
    files: int = 0
    files_done: int = 0
    ingested: int = 0
    unchanged: int = 0
    failed: int = 0
    error: str = ""


class BackgroundIngest:
    def __init__(self, graph: KnowledgeGraph) -> None:
        self.progress = Progress()  # replaced whole, so that readers need no lock
        self._graph = graph
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Job, int]] = deque()
        self._thread: threading.Thread | None = None
        self._closing = False

    def submit(self, job: Job, files: int = 0) -> None:
        """`files` is how many it is thought to have, until it has counted them."""
        with self._lock:
            self._waiting.append((job, files))
            if self.progress.running:
                self.progress = replace(self.progress, files=self.progress.files + files)
            else:
                self.progress = Progress(running=True, files=files)
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def receive(self, delivery: Delivery) -> None:
        sent = delivery.sent

        def job(progress: Callable[[Report], None]) -> Report:
            delivery.unpack()
            try:
                report = self._graph.ingest(
                    *sent.ids, collection=sent.collection, kind=sent.kind, progress=progress
                )
            except Exception:
                if not self._closing:  # else the next start takes it up
                    delivery.abandon()
                raise
            delivery.finish()
            return report

        self.submit(job, len(sent.ids))

    def close(self) -> None:
        """Waits for the batches in work here. Those in a broker's queue may wait for ever."""
        self._closing = True
        if self._thread and self.progress.running and not self._graph.settings.broker_url:
            _say("Stopping the ingest; the same command resumes it")
            self._thread.join()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self.progress = replace(self.progress, running=False)
                    return
                job, files = self._waiting.popleft()
            try:
                self._run(job, files)
            except Exception as error:
                self._fail(error)

    def _run(self, job: Job, files: int) -> None:
        counted = {"files": files, "files_done": 0, "ingested": 0, "unchanged": 0, "failed": 0}
        failures_told = 0

        def update(report: Report) -> None:
            nonlocal failures_told
            with self._lock:
                for name, before in counted.items():
                    counted[name] = getattr(report, name)
                    total = getattr(self.progress, name) + counted[name] - before
                    self.progress = replace(self.progress, **{name: total})
            for failure in report.failures[failures_told:]:
                why = "it failed; see `kg status`" if failure.may_quote else failure.error
                _say(f"{failure.source}: {why}")
            failures_told = len(report.failures)
            self._stop_if_closing()

        self._stop_if_closing()
        report = job(update)
        self._graph.explorer.index.catch_up()  # before a page is told that it has ended
        _say(
            f"Ingest done in {report.seconds} s: {report.ingested} ingested,"
            f" {report.unchanged} unchanged, {report.failed} failed,"
            f" {report.statements} statements"
        )

    def _stop_if_closing(self) -> None:
        if self._closing:
            raise KgError("the server is stopping; the same command resumes the ingest")

    def _fail(self, error: Exception) -> None:
        with self._lock:
            self.progress = replace(self.progress, error=str(error) or repr(error))
        if not isinstance(error, KgError | GraphError | ExtractorError | OSError):
            traceback.print_exception(error)
        elif not self._closing:
            _say(f"Ingest stopped: {error}")


def _say(line: str) -> None:
    click.echo(plain(line), err=True)
