"""How commands show an ingest: its progress and failures meanwhile, and its counts at the end."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, NoReturn

import click

from kg_builder.cli.output import json_line, plain, print_rows, progress_bar
from kg_builder.reports import Failure, Report

if TYPE_CHECKING:
    from rich.progress import Progress

_LINE_SECONDS = 60  # between lines of progress, where there is no terminal for a bar


def pace(rate: float, seconds_left: float | None) -> str:
    left = "" if seconds_left is None else f", {timedelta(seconds=round(seconds_left))} left"
    return f"{rate:,.0f} characters/s{left}"


class _Display:
    def __init__(self, bar: "Progress", as_json: bool) -> None:
        self._bar, self._as_json = bar, as_json
        self._task = bar.add_task("Files", total=None, pace="")
        self._next_line = time.monotonic() + _LINE_SECONDS
        self._failures: list[Failure] = []
        self._told = 0

    def update(self, report: Report) -> None:
        done, documents = report.files_done, report.ingested + report.unchanged
        speed = f"{documents:,} documents, {pace(report.rate, report.seconds_left)}"
        self._bar.update(self._task, total=report.files, completed=done, pace=speed)
        self._bar.start()  # not before, or it would draw over the question that --sync asks
        if self._bar.disable and time.monotonic() > self._next_line:
            self._next_line = time.monotonic() + _LINE_SECONDS
            click.echo(f"{done:,} of {report.files:,} files, {speed}", err=True)
        if report.failures is not self._failures:  # a retry may take several ingests
            self._failures, self._told = report.failures, 0
        for failure in report.failures[self._told :]:
            print(plain(f"{failure.source}: {failure.error}"), file=sys.stderr)
            if self._as_json:
                click.echo(json_line({"source": failure.source, "error": failure.error}))
        self._told = len(report.failures)

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()


@contextmanager
def shown_progress(as_json: bool) -> Iterator[Callable[[Report], None]]:
    with closing(_Display(progress_bar("{task.fields[pace]}"), as_json)) as display:
        yield display.update


def conclude(report: Report, as_json: bool, **more: object) -> NoReturn:
    if report.superseded:
        why = "were not written: their files were removed or ingested anew meanwhile"
        click.echo(f"{report.superseded:,} documents {why}.", err=True)
    keys = ("ingested", "unchanged", "failed", "characters", "statements", "seconds")
    print_rows([{key: getattr(report, key) for key in keys} | more], as_json)
    sys.exit(1 if report.failed else 0)
