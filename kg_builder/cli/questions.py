"""Commands that read the graph."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from kg_builder.cli.output import json_line, json_option, plain, print_rows

if TYPE_CHECKING:
    from kg_builder.knowledge_graph import KnowledgeGraph


def read_only_graph() -> "KnowledgeGraph":
    from kg_builder.knowledge_graph import KnowledgeGraph

    graph = KnowledgeGraph(read_only=True)
    if not graph.settings.neo4j_uri and not graph.settings.graph_file.exists():
        click.echo(f"There is no graph at {graph.store.location}; `kg ingest` makes one.", err=True)
    return graph


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--subject", default="", help="The subject's whole name.")
@click.option("--predicate", default="")
@click.option("--object", "object_", default="", help="The object's whole name.")
@click.option("--collection", default="", help="Only facts that this collection states.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True)
@json_option
def search(
    words: tuple[str, ...],
    subject: str,
    predicate: str,
    object_: str,
    collection: str,
    limit: int,
    as_json: bool,
) -> None:
    """Find facts, the best supported first."""
    with read_only_graph() as graph:
        facts = graph.search(" ".join(words), subject, predicate, object_, collection, limit)
    shown = ("subject", "predicate", "object", "support", "references", "records", "confidence")
    print_rows(map(asdict, facts), as_json, shown)


@click.command()
@click.argument("query")
@json_option
def cypher(query: str, as_json: bool) -> None:
    """Run read-only Cypher."""
    with read_only_graph() as graph:
        print_rows(graph.cypher(query), as_json)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Count what the graph holds, and say what failed."""
    with read_only_graph() as graph:
        counts, failures = graph.counts(), graph.failures()
    print_rows([asdict(counts)], as_json)
    for source in failures:
        click.echo(plain(f"{source.id}: {source.error}"), err=True)
    if counts.failed > len(failures):
        click.echo(f"… and {counts.failed - len(failures)} more.", err=True)


@click.command()
@click.option("--format", type=click.Choice(["jsonl"]), default="jsonl", expose_value=False)
@click.option("-o", "--output", default="-", type=click.Path(dir_okay=False, allow_dash=True))
def export(output: str) -> None:
    """Write every fact, one a line."""
    with read_only_graph() as graph:
        lines = (json_line(asdict(fact)) + "\n" for fact in graph.facts())
        first = next(lines, "")  # a failing query must not cost the user an earlier export
        with click.open_file(output, "w", encoding="utf-8") as file:
            file.write(first)
            file.writelines(lines)
