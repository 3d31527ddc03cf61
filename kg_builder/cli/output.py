"""Rows on stdout, as a table or JSON Lines; progress on stderr."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.progress import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


def json_line(row: Mapping[str, Any]) -> str:
    return json.dumps(row, ensure_ascii=False, default=str)


def print_rows(
    rows: Iterable[Mapping[str, Any]], as_json: bool, columns: Sequence[str] = ()
) -> None:
    """A table shows `columns`, or else all; JSON always has all."""
    if as_json:
        for row in rows:
            click.echo(json_line(row))
        return
    from rich.cells import cell_len

    listed = list(rows)
    if not listed:
        click.echo("Nothing found.", err=True)
        return
    header = list(columns or listed[0])
    lines = [header, *([plain(row[column]) for column in header] for row in listed)]
    widths = [min(40, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        )
        click.echo(
            click.style(
                "  ".join(cells).rstrip(), bold=line is header or None, reset=line is header
            )
        )


def plain(value: object) -> str:
    """A document's control characters must not reach the terminal."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return _CONTROL.sub(" ", text)


def progress_bar(pace: str = "") -> "Progress":
    """Shown on a terminal only. `pace` formats the last column, which is else the time left."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(pace, markup=False) if pace else progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
