"""Commands that take documents."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, TypeVar

import click

from kg_builder.cli.output import json_option, plain, print_rows
from kg_builder.cli.progress import conclude, shown_progress
from kg_builder.documents import Columns, Kind

Command = TypeVar("Command", bound=Callable[..., Any])

confidence_option = click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="The confidence that a statement needs.  [default: the model's own]",
)
kind_option = click.option(
    "--kind",
    type=click.Choice(["reference", "record", "auto"], case_sensitive=False),
    help="Records are masked, and counted apart.  [default: as last time, else auto]",
)


def column_options(command: Command) -> Command:
    click.option("--id-column", help="A table's column that identifies a row.")(command)
    click.option("--title-column", help="A table's column of titles.")(command)
    return click.option("--text-column", multiple=True, help="A table's column of text.")(command)


def _columns(
    text_column: tuple[str, ...], title_column: str | None, id_column: str | None
) -> Columns:
    return Columns(text_column or None, title_column, id_column)


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--collection", help="A name that groups these documents.")
@kind_option
@column_options
@confidence_option
@click.option("--sync", is_flag=True, help="Also remove the documents whose files are gone.")
@click.option("--yes", is_flag=True, help="With --sync: even if that is most of them.")
@click.option("--no-wait", is_flag=True, help="Return once all is queued for the workers.")
@json_option
def ingest(
    paths: tuple[str, ...],
    collection: str | None,
    kind: Kind | Literal["auto"] | None,
    min_confidence: float | None,
    sync: bool,
    yes: bool,
    no_wait: bool,
    as_json: bool,
    **columns: Any,
) -> None:
    """Read files, folders and archives into the graph."""
    from kg_builder.knowledge_graph import KnowledgeGraph
    from kg_builder.settings import load_settings

    def confirm(loss: str) -> bool:
        question = f"{plain(loss)}. Remove their documents?"
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    with (
        KnowledgeGraph(load_settings(min_confidence=min_confidence)) as graph,
        shown_progress(as_json) as progress,
    ):
        report = graph.ingest(
            *paths,
            collection=collection,
            kind=kind,
            columns=_columns(**columns),
            progress=progress,
            sync=sync,
            confirm=confirm,
            wait=not no_wait,
        )
    more: dict[str, object] = {"removed": report.removed} if sync else {}
    if no_wait:
        more |= {"job": report.job, "queued": report.files - report.files_done}
    conclude(report, as_json, **more)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False, allow_dash=True))
@click.option("--by-subject", is_flag=True, help="One row for each subject, with keys and values.")
@kind_option
@column_options
@confidence_option
@json_option
def extract(
    file: Path,
    by_subject: bool,
    kind: str | None,
    min_confidence: float | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Print a document's statements, without a store. FILE may be - for stdin."""
    from kg_builder.extracted import described, extracted
    from kg_builder.pipeline import Pipeline
    from kg_builder.reading import read_bytes, read_file
    from kg_builder.settings import load_settings

    pipeline = Pipeline(load_settings(min_confidence=min_confidence))
    if str(file) == "-":
        read = read_bytes("stdin.md", sys.stdin.buffer.read())
    else:
        read = read_file(file, _columns(**columns))
    statements, failed = (described if by_subject else extracted)(pipeline, read, kind or "")
    if statements or not failed:
        shown = ("subject", "predicate", "object", "assertion", "confidence", "sentence")
        values = ("subject", "affirmed", "possible", "negated")
        print_rows([asdict(row) for row in statements], as_json, values if by_subject else shown)
    for part in failed:
        click.echo(plain(f"{click.format_filename(file)}{part.key}: {part.error}"), err=True)
    sys.exit(1 if failed else 0)


@click.command()
@click.argument("paths", nargs=-1, required=True)
@json_option
def remove(paths: tuple[str, ...], as_json: bool) -> None:
    """Take documents and their facts out of the graph."""
    from kg_builder.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph() as graph:
        print_rows([{"removed": graph.remove(*paths)}], as_json)
