"""Commands that move facts, or a whole graph, out to a file and back in."""

import sys
from typing import Any

import click

from kg_builder.cli.output import json_option, plain, print_rows, progress_bar
from kg_builder.cli.questions import read_only_graph, search
from kg_builder.errors import UsageError

_PROBLEMS_SHOWN = 50


@click.command(params=[p for p in search.params if p.name not in ("limit", "as_json")])
@click.option(
    "--format",
    type=click.Choice(["csv", "jsonl", "graphml", "dump"], case_sensitive=False),
    help="A dump is the whole graph with its evidence.  [default: by the file's name, else jsonl]",
)
@click.option(
    "-o",
    "--output",
    default="-",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    help="The file, in place of stdout. It is compressed if its name ends in .gz.",
)
def export(words: tuple[str, ...], output: str, **options: Any) -> None:
    """Write all facts, those of a search, or a dump of the whole graph."""
    from kg_builder.exporting import frugal
    from kg_builder.settings import load_settings

    given = {name: value for name, value in options.items() if value}
    with read_only_graph(frugal(load_settings())) as graph:
        try:
            graph.export(sys.stdout.buffer if output == "-" else output, " ".join(words), **given)
        except UsageError as error:
            raise click.UsageError(str(error)) from error


@click.command("import")
@click.argument("file")
@click.option("--collection", help="A name that groups a table with other sources.")
@json_option
def import_(file: str, collection: str | None, as_json: bool) -> None:
    """Read a table of triples, or a dump. FILE may be - for a dump on stdin."""
    from kg_builder.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph() as graph, progress_bar() as bar:
        task = bar.add_task("Documents", total=None)
        imported = graph.import_file(
            sys.stdin.buffer if file == "-" else file,
            collection,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    problems = imported.problems
    for problem in problems[:_PROBLEMS_SHOWN]:
        click.echo(plain(f"{click.format_filename(file)}: {problem}"), err=True)
    if len(problems) > _PROBLEMS_SHOWN:
        click.echo(f"… and {len(problems) - _PROBLEMS_SHOWN} more.", err=True)
    counts = {"documents": imported.documents, "statements": imported.statements}
    print_rows([{**counts, "failed": len(problems)}], as_json)
    sys.exit(1 if problems else 0)
