"""Generates a large graph on each store in FOLDER, for the other benchmarks to work on copies of.

After an interruption it carries on. Neo4j is the one that the tests start.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click

from benchmarks import synthetic
from graph import queries
from graph.store import Store
from kg_builder.settings import load_settings, open_store
from tests import services

Environment = dict[str, str]

STORES = ("embedded", "neo4j")

folder_argument = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
stores_option = click.option(
    "--store", "stores", type=click.Choice(STORES), multiple=True, default=STORES
)


def kg(environment: Environment, *arguments: str | Path, **options: Any) -> subprocess.Popen[bytes]:
    """Apart from the user's settings, and from any `.env`."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("KG_")}
    home = Path(environment["KG_DATA_DIR"]).parent
    command = [sys.executable, "-m", "kg_builder", *arguments]
    return subprocess.Popen(
        command, env=others | environment, cwd=home, stdout=subprocess.DEVNULL, **options
    )


def timed(
    environment: Environment, *arguments: str | Path, **options: Any
) -> tuple[int, float, int]:
    """A command's wait status, its seconds, and its peak memory in megabytes."""
    began = time.perf_counter()
    with kg(environment, *arguments, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    return status, time.perf_counter() - began, usage.ru_maxrss >> 10


@contextmanager
def _started(store: str, home: Path) -> Iterator[Environment]:
    """Yields the settings that point at the graph there, and at nothing of the user's."""
    own = {"KG_DATA_DIR": str(home / "kg-data"), "KG_NEO4J_URI": "", "KG_BROKER_URL": ""}
    home.mkdir(parents=True, exist_ok=True)
    if store == "embedded":
        yield own
    else:
        with services.neo4j_server(home, brief=False) as server:
            yield own | server


def require(folder: Path, stores: Iterable[str] = STORES) -> None:
    if not all((folder / store).exists() for store in stores):
        raise click.UsageError(f"first run `python -m benchmarks.large {folder}`")


@contextmanager
def copy_of(store: str, folder: Path | None) -> Iterator[Environment]:
    """Of the store's graph in the folder; without one, an empty graph."""
    with tempfile.TemporaryDirectory() as home:
        if folder:
            shutil.copytree(folder / store, home, dirs_exist_ok=True)
            os.sync()  # or the first timed commit would wait for the copy
        with _started(store, Path(home)) as environment:
            yield environment


def opened(environment: Environment) -> closing[Store]:
    given = {name.removeprefix("KG_").lower(): value for name, value in environment.items()}
    return closing(open_store(load_settings(**given)))


@click.command(help=__doc__)
@folder_argument
@stores_option
@click.option("--statements", default=1_180_000, help="By default, enough for a million facts.")
def main(folder: Path, stores: list[str], statements: int) -> None:
    for name in stores:
        with _started(name, folder.resolve() / name) as environment, opened(environment) as store:
            synthetic.put(store, synthetic.documents(statements), batch=100)
            click.echo(f"{name}: {queries.counts(store)}")


if __name__ == "__main__":
    main()
