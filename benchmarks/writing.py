"""Times writing into an empty graph and into the large one in FOLDER, beside py2neo.

`benchmarks.large` makes that graph. Generating the documents is not timed. The embedded store is
timed until its file is closed, so with its checkpoint; the default number of statements is about
what a long ingest writes between two of those.
"""

import gc
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click
import py2neo

from benchmarks import large, synthetic
from graph import queries
from graph.model import Document, Statement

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


def rate(environment: large.Environment, statements: int) -> tuple[int, float]:
    """The statements that were there before, and those written in a second."""
    held = list(synthetic.documents(statements, seed=3))
    gc.freeze()  # an ingest holds no such heap for the collector to walk
    with large.opened(environment) as store:
        store.declare(synthetic.PREDICATES)
        before, began = queries.counts(store).statements, time.perf_counter()
        synthetic.put(store, held, BATCH)
    written = sum(len(document.statements) for _, document in held)
    return before, written / (time.perf_counter() - began)


def warm_up(environment: large.Environment, statements: int) -> None:
    """A Java server is several times slower until it has compiled its code."""
    with large.opened(environment) as store:
        synthetic.put(store, synthetic.documents(statements, seed=1), BATCH)


@click.command(help=__doc__)
@large.folder_argument
@click.option("--statements", default=200_000, show_default=True, help="How many are timed.")
@click.option("--triples", default=2_000, show_default=True, help="How many py2neo merges.")
def main(folder: Path, statements: int, triples: int) -> None:
    large.require(folder)
    rates = {}
    with large.copy_of("neo4j", None) as empty:
        auth = empty["KG_NEO4J_USER"], empty["KG_NEO4J_PASSWORD"]
        graph = py2neo.Graph(empty["KG_NEO4J_URI"], auth=auth)
        warm_up(empty, statements // 2)
        graph.run("MATCH (n) WHERE NOT n:KgMeta CALL (n) { DETACH DELETE n } IN TRANSACTIONS")
        bare, whole = (merge_rate(graph, triples, shape) for shape in (_triple, _with_evidence))
        rates["neo4j"] = [rate(empty, statements)]
    with large.copy_of("neo4j", folder) as full:
        warm_up(full, statements // 2)
        rates["neo4j"].append(rate(full, statements))
    for source in (None, folder):
        with large.copy_of("embedded", source) as environment:
            rates.setdefault("embedded", []).append(rate(environment, statements))
    click.echo(f"py2neo merges a second: {bare:.0f} bare triples, {whole:.0f} with their evidence")
    click.echo("store     statements before  a second  × bare  × with evidence  × empty")
    for name, own in rates.items():
        for before, now in own:
            ratios = f"{now / bare:7.1f} {now / whole:16.1f} {now / own[0][1]:8.2f}"
            click.echo(f"{name:9} {before:17} {now:9.0f} {ratios}")


if __name__ == "__main__":
    main()
