"""Commands for vocabularies."""

import sys
from dataclasses import asdict

import click

from kg_builder.cli.output import json_option, print_rows
from kg_builder.cli.questions import read_only_graph


@click.group()
def vocabulary() -> None:
    """Give entities codes and synonyms from a list, such as ICD-10."""


@vocabulary.command()
@click.argument("file")
@json_option
def load(file: str, as_json: bool) -> None:
    """Load a list, in place of an earlier one with the same file name."""
    from kg_builder.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph() as graph:
        print_rows([asdict(graph.load_vocabulary(file))], as_json)


@vocabulary.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Name the loaded lists, in order of priority."""
    with read_only_graph() as graph:
        print_rows(map(asdict, graph.vocabularies()), as_json)


@vocabulary.command()
@click.argument("name")
def remove(name: str) -> None:
    """Take a list's codes and synonyms out of the graph."""
    from kg_builder.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph() as graph:
        graph.remove_vocabulary(click.format_filename(name))


@click.command()
@click.argument("terms", nargs=-1, required=True)
@json_option
def link(terms: tuple[str, ...], as_json: bool) -> None:
    """Look terms up in the vocabularies. - reads one a line from stdin."""
    from kg_builder.reading.text import decode

    wanted: list[str] = []
    for term in terms:
        lines = decode(sys.stdin.buffer.read()).splitlines() if term == "-" else [term]
        wanted += (click.format_filename(line.strip()) for line in lines)
    with read_only_graph() as graph:
        links = graph.link(*wanted)
    rows = list(map(asdict, links))
    if not as_json:
        for row, found in zip(rows, links, strict=True):
            similar = "; ".join(f"{c.name} {c.code or ''}".strip() for c in found.candidates)
            row.update(name=found.name or "", code=found.code or "", candidates=similar)
    print_rows(rows, as_json, ("term", "name", "code", "candidates"))
