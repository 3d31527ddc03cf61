"""Times writing into an empty graph and into a large one, on each store, beside py2neo.

It needs an empty Neo4j: `python -m tests.services -- python -m benchmarks.writing`. The documents
are those of `benchmarks.synthetic`, and generating them is not timed. The embedded store is timed
until its file is closed, so with its checkpoint.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click
import py2neo

from benchmarks import synthetic
from graph import queries
from graph.embedded import EmbeddedStore
from graph.model import Document, Statement
from graph.server import Neo4jStore
from graph.store import Store
from graph.writing import write
from kg_builder.settings import load_settings

BATCH = 40  # documents; an ingest of the MSD Manual writes about as many at once
_LABEL = "KgBaseline"


def _triple(_: Document, statement: Statement) -> py2neo.Subgraph:
    subject, object_ = (
        py2neo.Node(_LABEL, mention.type, id=mention.entity, name=mention.name)
        for mention in (statement.subject, statement.object)
    )
    return py2neo.Relationship(subject, statement.predicate, object_)


def _with_evidence(document: Document, statement: Statement) -> py2neo.Subgraph:
    fact = _triple(document, statement)
    said = {
        **{k: v for k, v in asdict(statement).items() if not isinstance(v, dict)},
        "id": f"{document.id} {statement.object.start}",
        "sentence": document.text[statement.start : statement.end],
    }
    evidence = py2neo.Node(_LABEL, **said)
    ends = {"SUBJECT": fact.start_node, "OBJECT": fact.end_node}
    ends["FOUND_IN"] = py2neo.Node(_LABEL, id=document.id, title=document.title)
    links = [py2neo.Relationship(evidence, type_, node) for type_, node in ends.items()]
    return py2neo.Subgraph(relationships=[fact, *links])


def merge_rate(
    graph: py2neo.Graph, triples: int, subgraph: Callable[[Document, Statement], py2neo.Subgraph]
) -> float:
    """One `merge` for each, on an index. As many again come first, to warm the server up."""
    graph.run(f"CREATE CONSTRAINT kg_baseline FOR (n:{_LABEL}) REQUIRE n.id IS UNIQUE")
    try:
        for seed in (1, 2):
            stated = [(d, s) for _, d in synthetic.documents(triples, seed) for s in d.statements]
            began = time.perf_counter()
            for document, statement in stated:
                graph.merge(subgraph(document, statement), _LABEL, "id")
        return len(stated) / (time.perf_counter() - began)
    finally:
        graph.run(f"MATCH (n:{_LABEL}) DETACH DELETE n")
        graph.run("DROP CONSTRAINT kg_baseline")


def rate(opened: Callable[[], Store], held: Sequence[synthetic.Held]) -> float:
    with closing(opened()) as store:
        store.declare(synthetic.PREDICATES)
        began = time.perf_counter()
        synthetic.put(store, held, BATCH)
    return sum(len(document.statements) for _, document in held) / (time.perf_counter() - began)


def warm_up(store: Store, statements: int) -> None:
    """Leaves the graph empty. A cold server would make the empty graph look slow."""
    held = list(synthetic.documents(statements, seed=1))
    synthetic.put(store, held, BATCH)
    for start in range(0, len(held), BATCH):
        write(store, drop=[source.id for source, _ in held[start : start + BATCH]])


@click.command(help=__doc__)
@click.option("--size", default=1_000_000, show_default=True, help="Statements in the large graph.")
@click.option("--statements", default=100_000, show_default=True, help="How many are timed.")
@click.option("--triples", default=2_000, show_default=True, help="How many py2neo merges.")
def main(size: int, statements: int, triples: int) -> None:
    settings = load_settings()
    if not settings.neo4j_uri:
        raise click.UsageError("run it under `python -m tests.services --`")
    auth = settings.neo4j_user, settings.neo4j_password.get_secret_value()
    server, graph = (
        partial(Neo4jStore, settings.neo4j_uri, *auth),
        py2neo.Graph(settings.neo4j_uri, auth=auth),
    )
    if graph.evaluate("MATCH (n) RETURN count(n)"):
        raise click.UsageError(f"the database at {settings.neo4j_uri} is not empty")
    with closing(server()) as warming:
        warm_up(warming, statements // 3)
    bare, whole = (merge_rate(graph, triples, shape) for shape in (_triple, _with_evidence))
    click.echo(f"py2neo merges a second: {bare:.0f} bare triples, {whole:.0f} with their evidence")
    click.echo("store     statements before  a second  × bare  × with evidence  × empty")
    with tempfile.TemporaryDirectory() as folder:
        stores: dict[str, Callable[[], Store]] = {
            "Neo4j": server,
            "embedded": partial(EmbeddedStore, Path(folder, "graph")),
        }
        for name, opened in stores.items():
            rates = []
            for seed, wanted in enumerate((0, size), 3):
                with closing(opened()) as store:
                    synthetic.fill(store, wanted - queries.counts(store).statements)
                    before = queries.counts(store).statements
                rates.append(now := rate(opened, list(synthetic.documents(statements, seed))))
                ratios = f"{now / bare:7.1f} {now / whole:16.1f} {now / rates[0]:8.2f}"
                click.echo(f"{name:9} {before:17} {now:9.0f} {ratios}")


if __name__ == "__main__":
    main()
