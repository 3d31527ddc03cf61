"""Commands that look after ingests."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from kg_builder.cli.documents import confidence_option
from kg_builder.cli.output import json_option, plain, print_rows
from kg_builder.cli.progress import conclude, pace, shown_progress
from kg_builder.cli.questions import read_only_graph

if TYPE_CHECKING:
    from kg_builder.ledger import Job
    from kg_builder.settings import Settings


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Count what the graph holds, show the jobs, and say what failed."""
    from graph import claims

    with read_only_graph() as graph:
        counts, failures = graph.counts(), graph.failures()
        # Before the jobs, so that one which begins between the two is not taken for lost.
        claiming = claims.jobs(graph.store) if graph.settings.neo4j_uri else set()
    row, work, notes = asdict(counts), {}, []
    notes += [f"{source.id}: {source.error}" for source in failures]
    if counts.failed > len(failures):
        notes.append(f"… and {counts.failed - len(failures)} more.")
    try:
        if graph.settings.broker_url:
            work = _work(graph.settings, claiming, notes)
    finally:  # the counts are of use even while Redis is away
        print_rows([row | work], as_json, list(row))
        for name in () if as_json else ("jobs", "queues"):
            if rows := work.get(name):
                click.echo()
                print_rows(rows, as_json, _SHOWN[name])
        for note in notes:
            click.echo(plain(note), err=True)


_SHOWN = {"jobs": ("job", "state", "files", "files_done", "failed", "pace", "paths"), "queues": ()}


def _work(settings: "Settings", claiming: set[str], notes: list[str]) -> dict[str, Any]:
    from kg_builder.jobs import advice_on, lost, overview

    jobs, queues = overview(settings)
    running = [job for job in jobs if job.running]
    notes += [f"job {job.id} is incomplete: {job.error}" for job in jobs if job.error]
    notes += [
        f"Redis has lost job {job}; ingest its paths again" for job in lost(settings, claiming)
    ]
    if running and (advice := advice_on(queues)):
        notes.append(advice)
    return {
        "queued": sum(job.counts["files"] - job.counts["files_done"] for job in running),
        "jobs": list(map(_job_row, jobs)),
        "queues": list(map(asdict, queues)),
    }


def _job_row(job: "Job") -> dict[str, object]:
    from kg_builder.broker import TERMS

    counted = ("files", "files_done", "ingested", "failed", "characters", "statements")
    return {
        "job": job.id,
        "state": "running" if job.running else "stopped" if job.error else "done",
        **{name: job.counts[name] for name in counted},
        "seconds": round(job.seconds),
        "rate": round(job.rate),
        "seconds_left": job.seconds_left and round(job.seconds_left),
        "pace": pace(job.rate, job.seconds_left),
        "paths": " ".join(TERMS.validate_json(job.terms).paths),
    }


@click.command()
@click.argument("paths", nargs=-1)
@confidence_option
@json_option
def retry(paths: tuple[str, ...], min_confidence: float | None, as_json: bool) -> None:
    """Ingest again what has failed: all of it, or what is at or under PATHS."""
    from kg_builder.knowledge_graph import KnowledgeGraph
    from kg_builder.settings import load_settings

    with (
        KnowledgeGraph(load_settings(min_confidence=min_confidence)) as graph,
        shown_progress(as_json) as progress,
    ):
        report = graph.retry(*paths, progress=progress)
    conclude(report, as_json)


@click.command()
@click.argument("job", required=False)
@json_option
def cancel(job: str | None, as_json: bool) -> None:
    """Stop the workers' job, or JOB if there are several. What is written stays."""
    from kg_builder import jobs
    from kg_builder.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph() as graph:
        print_rows([{"cancelled": jobs.cancel(graph.settings, graph.store, job)}], as_json)
