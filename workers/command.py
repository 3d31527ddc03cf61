import os

import click


@click.command()
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    default=2,
    show_default=True,
    help="Batches in work at once. Each has its own copy of the model.",
)
def worker(concurrency: int) -> None:
    """Extract queued documents and write them into Neo4j."""
    from kg_builder.settings import load_settings
    from workers.tasks import worker_app

    options = [f"--concurrency={concurrency}", f"--hostname=kg-{os.getpid()}@%h", "--loglevel=INFO"]
    worker_app(load_settings()).worker_main(
        ["worker", *options, "--without-mingle", "--without-gossip"]
    )
