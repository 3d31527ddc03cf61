import json
import re
import sys
from typing import Any

import click

from graph.cypher.results import ROWS, QueryError
from kg_builder.cli.output import json_option, plain, print_rows
from kg_builder.cli.questions import read_only_graph


def _parameters(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    parameters = {}
    for pair in given:
        if not (found := re.fullmatch(r"\$?([^:=]+)(:?)=(.*)", pair, re.DOTALL)):
            raise click.BadParameter(f"{pair!r} is neither NAME=TEXT nor NAME:=JSON")
        name, is_json, value = found.groups()
        try:
            parameters[name] = json.loads(value) if is_json else value
        except (ValueError, RecursionError) as error:
            raise click.BadParameter(f"{name} is not JSON: {error}") from error
    return parameters


@click.command()
@click.argument("query")
@click.option(
    "-p",
    "--parameter",
    "parameters",
    multiple=True,
    metavar="NAME=TEXT|NAME:=JSON",
    callback=_parameters,
    help="The value of $NAME.",
)
@click.option("--limit", type=click.IntRange(1), default=ROWS, show_default=True, help="Of rows.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that Excel opens.")
@json_option
def cypher(query: str, parameters: dict[str, Any], limit: int, as_csv: bool, as_json: bool) -> None:
    """Run read-only Cypher. QUERY may be - for stdin."""
    if as_csv and as_json:
        raise click.UsageError("choose either --csv or --json")
    if query == "-":
        from kg_builder.reading.text import decode

        query = decode(sys.stdin.buffer.read())
    with read_only_graph() as graph:
        try:
            result = graph.cypher(query, parameters, limit)
        except QueryError as error:
            raise click.ClickException(_pointed(error, query)) from error
    if as_csv:
        from graph.exporting import csv_chunks

        sys.stdout.buffer.writelines(csv_chunks(result.columns, (r.values() for r in result.rows)))
    else:
        print_rows(result.rows, as_json)
    if result.cut:
        why = "--limit allows more" if len(result) == limit else "more would be too large"
        click.echo(f"The result is cut after {len(result):,} rows; {why}.", err=True)


def _pointed(error: QueryError, query: str) -> str:
    """On a terminal, the line of the query, with a mark under the place."""
    if not (error.line and error.column and sys.stderr.isatty()):
        return plain(str(error))
    from rich.cells import cell_len

    line, at = plain(query.split("\n")[error.line - 1]), error.column - 1
    before = line[max(0, at - 35) : at]
    return f"{plain(str(error))}\n  {before}{line[at : at + 35]}\n  {' ' * cell_len(before)}^"
