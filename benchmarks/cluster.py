"""Times `kg ingest` through Celery and Neo4j beside the embedded store, and each stage alone.

It needs an empty Neo4j and Redis, as `python -m tests.services -- COMMAND` gives them. For the
stages, some files are removed from the full graph and ingested again, by one process at a time.
"""

import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from kg_builder import jobs
from kg_builder.broker import STAGES
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.reading import find_files
from kg_builder.settings import load_settings

KG = (sys.executable, "-m", "kg_builder")
DOCUMENTS = 10_000_000
DAY = 24 * 3600


def ingest(folder: Path, **settings: str) -> dict[str, int]:
    command = [*KG, "ingest", "--json", str(folder)]
    done = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE)
    if not done.stdout:
        sys.exit(done.returncode)
    return dict(json.loads(done.stdout.splitlines()[-1]))


@contextmanager
def worker(*options: str) -> Iterator[subprocess.Popen[bytes]]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen([*KG, "worker", *options], stdout=quiet, stderr=quiet) as process:
        try:
            yield process
        finally:
            process.terminate()


def digest(graph: KnowledgeGraph) -> str:
    return hashlib.sha256(repr(sorted(map(repr, graph.facts()))).encode()).hexdigest()


def stage_seconds(graph: KnowledgeGraph, files: list[Path]) -> tuple[dict[str, float], int, int]:
    """With the characters, and the bytes that the queued files take in Redis."""
    graph.remove(*files)
    seconds = {"queue": graph.ingest(*files, wait=False).seconds}
    queued = jobs.overview(graph.settings)[0][-1].counts["bytes"]
    for position, stage in enumerate(STAGES):
        with worker(f"--queues={stage}", "--concurrency=1") as process:
            while jobs.overview(graph.settings)[1][position].waiting and process.poll() is None:
                time.sleep(1)
        # Leaving the block has let the worker finish its last task.
    job = jobs.overview(graph.settings)[0][-1]
    if job.running or not job.counts["characters"]:
        raise click.ClickException("the stages did not finish; give fewer --pages")
    seconds |= {stage: job.counts[f"{stage}_ms"] / 1000 for stage in STAGES}
    return seconds, job.counts["characters"], queued


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--pages", default=400, show_default=True, help="How many files the stages get.")
def main(folder: Path, pages: int) -> None:
    with KnowledgeGraph() as graph, tempfile.TemporaryDirectory() as data:
        if jobs.overview(graph.settings)[0] or graph.counts().documents:
            raise click.ClickException("the servers are in use; start fresh ones")
        began = time.perf_counter()
        report = ingest(folder, KG_DATA_DIR=data, KG_NEO4J_URI="", KG_BROKER_URL="")
        alone = time.perf_counter() - began
        with KnowledgeGraph(load_settings(data_dir=data, neo4j_uri="", broker_url="")) as embedded:
            expected = digest(embedded)

        began = time.perf_counter()
        with worker():
            ingest(folder)
            queued = time.perf_counter() - began
        click.echo(f"{report}, the same facts: {digest(graph) == expected}\n")
        click.echo("| | Seconds | Characters a second | Ratio |\n|---|---|---|---|")
        for name, took in ("Embedded", alone), ("Celery and Neo4j", queued):
            rate = report["characters"] / took
            click.echo(f"| {name} | {took:,.0f} | {rate:,.0f} | {took / alone:.2f} |")

        files = list(find_files(folder))
        files = sorted(random.Random(0).sample(files, min(pages, len(files))))
        seconds, characters, size = stage_seconds(graph, files)
        same = digest(graph) == expected
    length = report["characters"] / report["ingested"]
    click.echo(f"\n{characters:,} characters, {size:,} bytes queued, the same facts: {same}\n")
    click.echo("| Stage | Characters a second | Days for ten million |\n|---|---|---|")
    for name, took in seconds.items():
        rate = characters / took
        click.echo(f"| {name} | {rate:,.0f} | {DOCUMENTS * length / rate / DAY:,.1f} |")


if __name__ == "__main__":
    main()
