import os
import socket
import sys

import click

_STAGES = ("read", "extract", "write")


def _stages(_context: click.Context, _option: click.Parameter, given: str) -> list[str]:
    names = {name.strip().lower() for name in given.split(",")}
    if not names <= set(_STAGES):
        raise click.BadParameter(f"give any of {', '.join(_STAGES)}, with commas between")
    return [name for name in _STAGES if name in names]


@click.command()
@click.option(
    "--queues",
    default=",".join(_STAGES),
    callback=_stages,
    show_default=True,
    help="The stages that it serves.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    help="Processes; each that extracts has its own copy of the model.  [default: 1 for extract"
    " alone, the cores for read alone, else 2]",
)
@click.option("--check", is_flag=True, help="Only say whether a worker of this host is listening.")
def worker(queues: list[str], concurrency: int | None, check: bool) -> None:
    """Read, extract and write the documents that `kg ingest` has queued."""
    from kg_builder.settings import load_settings

    settings = load_settings()
    if check:  # often, so without the imports of a worker
        from kg_builder.ledger import Ledger

        names = Ledger(settings.queue_url).workers()
        here = any(name.endswith(f"@{socket.gethostname()}") for name in names)
        sys.exit(0 if here else "no worker of this host listens")
    from workers import app

    usual = {"extract": 1, "read": os.cpu_count() or 1}.get(",".join(queues), 2)
    app.run(settings, queues, concurrency or usual)
