"""Recall of the facts listed in pages.toml, with and without headings as context.

DATA is the folder that the pages' paths start from. A listed fact is found `exactly` if the graph
has its predicate between the same two entities; `loosely` if the names need only contain one
another (关节痛 and 剧烈关节痛).
"""

import tomllib
from collections.abc import Callable
from functools import cache
from operator import eq
from pathlib import Path

import click

from graph import model
from kg_builder import names
from kg_builder.documents import Document
from kg_builder.pipeline import Pipeline
from kg_builder.reading import read_file
from kg_builder.settings import load_settings

Triple = tuple[str, str, str]


def facts(document: model.Document) -> set[Triple]:
    affirmed = (s for s in document.statements if s.assertion == "affirmed")
    return {(s.subject.entity, s.predicate, s.object.entity) for s in affirmed}


@cache
def _documents(file: Path) -> dict[str, Document | None]:
    return {part.key: part.document for part in read_file(file)}


def read_page(data: Path, path: str) -> Document:
    file, mark, member = path.partition("!")
    if document := _documents(data / file).get(mark + member):
        return document
    raise click.ClickException(f"cannot read {data / path}")


def _overlap(a: str, b: str) -> bool:
    return min(len(a), len(b)) > 1 and (a in b or b in a)


def _is_found(listed: Triple, found: set[Triple], same: Callable[[str, str], bool]) -> bool:
    subjects, objects = ([names.key(name) for name in side.split("|")] for side in listed[::2])
    pairs = [(s, o) for s, predicate, o in found if predicate == listed[1]]
    if listed[1] in names.SYMMETRIC:
        pairs += [(o, s) for s, o in pairs]
    return any(
        any(s == name or same(s, name) for name in subjects)
        and any(o == name or same(o, name) for name in objects)
        for s, o in pairs
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    pages = tomllib.loads(Path(__file__).with_name("pages.toml").read_text("utf-8"))["page"]
    documents = [read_page(data, page["path"]) for page in pages]
    pipeline = Pipeline(load_settings())
    for context in (True, False):
        found = list(map(facts, pipeline.extract(documents, context)))
        click.echo(f"{'With' if context else 'Without'} headings")
        for kind in [*sorted({page["kind"] for page in pages}), "all"]:
            listed = [
                (fact, own)
                for page, own in zip(pages, found, strict=True)
                if kind in (page["kind"], "all")
                for fact in page["facts"]
            ]
            exact, loose = (
                sum(_is_found(fact, own, same) for fact, own in listed) / len(listed)
                for same in (eq, _overlap)
            )
            click.echo(
                f"  {kind:13}{len(listed):4} facts {exact:6.1%} exactly {loose:6.1%} loosely"
            )


if __name__ == "__main__":
    main()
