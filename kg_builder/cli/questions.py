"""Commands that read the graph."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from kg_builder.cli.output import json_option, plain, print_rows

if TYPE_CHECKING:
    from kg_builder.knowledge_graph import KnowledgeGraph
    from kg_builder.search.model import Understood
    from kg_builder.settings import Settings


def read_only_graph(settings: "Settings | None" = None) -> "KnowledgeGraph":
    from kg_builder.knowledge_graph import KnowledgeGraph

    graph = KnowledgeGraph(settings, read_only=True)
    if not graph.settings.neo4j_uri and not graph.settings.graph_file.exists():
        click.echo(f"There is no graph at {graph.store.location}; `kg ingest` makes one.", err=True)
    return graph


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--subject", default="", help="The subject's whole name.")
@click.option("--predicate", default="")
@click.option("--object", default="", help="The object's whole name.")
@click.option("--type", default="", help="The type of either entity, such as 药物.")
@click.option("--collection", default="", help="Only facts that this collection states.")
@click.option("--document", default="", help="Only facts that the document with this id states.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), default=0.0)
@click.option(
    "--assertion",
    type=click.Choice(["affirmed", "possible", "negated"]),
    help="Other than affirmed: what the texts doubt or deny.",
)
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True)
@json_option
def search(words: tuple[str, ...], limit: int, as_json: bool, **filters: Any) -> None:
    """Find facts, the best supported first.

    TEXT is a name, part of one, a code, pinyin initials (tnb) or a question (痛风吃什么药).
    """
    from kg_builder.search.model import Query

    query = Query(" ".join(words), **{name: value for name, value in filters.items() if value})
    with read_only_graph() as graph:
        if query.text.strip():
            results = graph.explorer.search(query, limit)
            facts = results.facts
            for line in _explanation(results.understood):
                click.echo(plain(line), err=True)
        else:
            facts = graph.explorer.find(query, limit)
    shown = ["subject", "predicate", "object", "support", "references", "records", "confidence"]
    if any(fact.limited_to for fact in facts):
        shown.insert(3, "limited_to")
    if any(fact.assertion != "affirmed" for fact in facts):
        shown.insert(3, "assertion")
    print_rows(map(asdict, facts), as_json, shown)


def _explanation(understood: "Understood") -> Iterator[str]:
    """Whatever was not taken just as it was typed."""
    for word in understood.words:
        if word.how == "nothing":
            yield f"No name is like {word.text}."
        elif word.how in ("alias", "code", "initials") and word.names:
            yield f"Taking {word.text} for {'、'.join(word.names)}."
    if understood.relations:
        name = understood.words[0].text
        other = understood.words[1].text if understood.words[1:] else "?"
        asked = (
            f"{other} {r.predicate} {name}"
            if r.role == "object"
            else f"{name} {r.predicate} {other}"
            for r in understood.relations
        )
        asserted: dict[str, list[str]] = {}
        for pattern, relation in zip(asked, understood.relations, strict=True):
            asserted.setdefault(pattern, []).append(relation.assertion)
        notes = (p + " (negated)" * (found == ["negated"]) for p, found in asserted.items())
        yield f"Asking for: {'; '.join(notes)}"
