"""An ingest that runs while the site answers."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import click

from extractors.errors import ExtractorError
from graph.errors import GraphError
from kg_builder.cli.output import plain
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph

if TYPE_CHECKING:
    from kg_builder.ingestion import Report


@dataclass(frozen=True, slots=True)
class Progress:
    """`error` is what ended the ingest early. A document that fails does not end it."""

    running: bool = False
    files: int = 0
    files_done: int = 0
    error: str = ""


class _ClosingError(Exception):
    pass


class BackgroundIngest:
    def __init__(self, graph: KnowledgeGraph) -> None:
        self.progress = Progress()  # replaced whole, so that readers need no lock
        self._graph = graph
        self._thread: threading.Thread | None = None
        self._closing = False
        self._failures_told = 0

    def start(self, paths: Sequence[str]) -> None:
        self.progress, self._failures_told = Progress(running=True), 0
        self._thread = threading.Thread(target=self._run, args=paths, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Waits for the batches in work here. Those in a broker's queue may wait for ever."""
        self._closing = True
        if self._thread and self.progress.running and not self._graph.settings.broker_url:
            _say("Stopping the ingest; the same command resumes it")
            self._thread.join()

    def _run(self, *paths: str) -> None:
        try:
            report = self._graph.ingest(*paths, progress=self._update)
            _say(
                f"Ingest done in {report.seconds} s: {report.ingested} ingested,"
                f" {report.unchanged} unchanged, {report.failed} failed,"
                f" {report.statements} statements"
            )
        except _ClosingError:
            pass
        except Exception as error:
            self.progress = replace(self.progress, error=str(error) or repr(error))
            if not isinstance(error, KgError | GraphError | ExtractorError | OSError):
                raise
            _say(f"Ingest stopped: {error}")
        finally:
            self.progress = replace(self.progress, running=False)

    def _update(self, report: "Report") -> None:
        self.progress = Progress(True, report.files, report.files_done)
        for failure in report.failures[self._failures_told :]:
            _say(f"{failure.source}: {failure.error}")
        self._failures_told = len(report.failures)
        if self._closing:
            raise _ClosingError


def _say(line: str) -> None:
    click.echo(plain(line), err=True)
