"""Times `kg export` on the graphs that `benchmarks.large` keeps in FOLDER, with its peak memory.

The memory is that of the `kg` process, which includes the embedded store but not Neo4j.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.large import STORES, Environment, copy_of, folder_argument, stores_option, timed

EXPORTS = {
    "CSV": ["--format", "csv"],
    "JSON Lines": ["--format", "jsonl"],
    "GraphML": ["--format", "graphml"],
    "CSV of one collection": ["--format", "csv", "--collection", "手册"],
}


def measure(label: str, environment: Environment, *arguments: str | Path) -> None:
    status, seconds, megabytes = timed(environment, *arguments)
    if status:
        raise click.ClickException(f"{label} failed")
    click.echo(f"| {label} | {seconds:.0f} s | {megabytes:,} MB |")


def counts(environment: Environment) -> list[int]:
    """From another process, since a child's peak memory starts at that of its parent."""
    command = [sys.executable, "-m", "kg_builder", "status", "--json"]
    status = json.loads(subprocess.check_output(command, env=os.environ | environment))
    return [status[key] for key in ("documents", "entities", "facts", "statements")]


@click.command(help=__doc__)
@folder_argument
@stores_option
@click.option("--dump", is_flag=True, help="Instead, move each graph to the other store.")
def main(folder: Path, stores: list[str], dump: bool) -> None:
    for store in stores:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "export")
            with copy_of(store, folder) as source:
                click.echo(f"{store}: {(expected := counts(source))}")
                for label, arguments in ({"Dump": ["--format=dump"]} if dump else EXPORTS).items():
                    measure(f"{label}, {store}", source, "export", *arguments, "-o", file)
            if dump:
                (other,) = set(STORES) - {store}
                with copy_of(other, None) as target:
                    measure(f"Import, {other}", target, "import", file)
                    if (found := counts(target)) != expected:
                        raise click.ClickException(f"the import gave {found}")


if __name__ == "__main__":
    main()
