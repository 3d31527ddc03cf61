"""Times search on copies of the large graphs in FOLDER, which `benchmarks.large` makes.

First `kg search` without a server; then the site through HTTP: with one client, with many at once,
and during an ingest.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import click
import psutil
from pypinyin import Style, lazy_pinyin

from benchmarks import large, synthetic

COLLECTION = "benchmark"
ONE_OFF = ["霍乱", "痛风吃什么药", "tnb", "发热", "肺"]  # the first is not in the graph

Call = tuple[str, dict[str, Any]]


def one_off(environment: large.Environment, *arguments: str) -> int:
    """Returns the number of errors."""
    status, seconds, megabytes = large.timed(environment, *arguments, stderr=subprocess.DEVNULL)
    click.echo(f"kg {' '.join(arguments)}: {seconds:.1f} s, {megabytes:,} MB, status {status}")
    return bool(status)


class Site:
    def __init__(self, url: str) -> None:
        self._url, self._opener = url, build_opener(ProxyHandler({}))

    def read(self, path: str, parameters: dict[str, Any]) -> bytes:
        with self._opener.open(f"{self._url}{path}?{urlencode(parameters)}", timeout=600) as answer:
            return bytes(answer.read())

    def get(self, view: str, **parameters: Any) -> Any:
        return json.loads(self.read(f"api/{view}", parameters))

    def timed(self, call: Call) -> tuple[str, float | None]:
        """Milliseconds; None for an error."""
        began = time.perf_counter()
        try:
            self.read(*call)
        except OSError as error:
            click.echo(f"{call}: {error}", err=True)
            return call[0], None
        return call[0], (time.perf_counter() - began) * 1000


@contextmanager
def serving(environment: large.Environment) -> Iterator[tuple[Site, psutil.Process]]:
    with tempfile.NamedTemporaryFile("a+") as log:
        server = large.kg(environment, "serve", "--port", "0", stderr=log)
        try:
            while not (url := re.search(r"http://\S+/", Path(log.name).read_text("utf-8"))):
                if server.poll() is not None:
                    raise click.ClickException(Path(log.name).read_text("utf-8"))
                time.sleep(0.1)
            yield Site(url[0]), psutil.Process(server.pid)
        finally:
            server.terminate()
            server.wait()


def workload(site: Site, rounds: int) -> list[Call]:
    """Half of the names are among the 100 largest hubs, and half are those of random facts."""
    dice, everything = random.Random(0), site.get("search")
    hubs = [entity["name"] for entity in site.get("suggestions", limit=100)["entities"]]
    pages = (dice.randint(1, min(everything["total"] // 50 + 1, 100_000)) for _ in range(10))
    others = [
        f["object"] for page in pages for f in site.get("search", page=page, limit=50)["facts"]
    ]
    facets = [(field, f["value"]) for field, own in everything["facets"].items() for f in own[:3]]
    calls: list[Call] = []
    for _ in range(rounds):
        name = dice.choice(dice.choice([hubs, others or hubs]))[:100]
        initials = "".join(lazy_pinyin(name, Style.FIRST_LETTER))
        typed = [dice.choice(name), name[:2], name, initials[:1], initials[:2], initials]
        texts = [name, dice.choice(name), name[-2:], initials, f"{name}吃什么药"]
        searches: list[dict[str, Any]] = [
            *({"q": text} for text in [*texts, f"哪些病会引起{name}"]),
            {"object": name, "page": 2},
            dict([dice.choice(facets)]),
            dict([dice.choice(facets)], q=dice.choice(name)),
        ]
        calls += [
            ("api/suggestions", {"q": dice.choice(typed)}),
            ("api/search", dice.choice(searches)),
            *((view, {"name": name}) for view in ("api/entity", "api/graph")),
        ]
    return calls


def report(phase: str, timings: Iterable[tuple[str, float | None]]) -> int:
    """Returns the number of errors."""
    by_view = defaultdict(list)
    for view, milliseconds in timings:
        by_view[view].append(milliseconds)
    click.echo(f"\n{phase:<22}requests  errors  median     95%    most (ms)")
    for view, found in by_view.items():
        times = sorted(time for time in found if time is not None) or [float("nan")]
        figures = statistics.median(times), times[-1 - len(times) // 20], times[-1]
        shown = "".join(f"{figure:8.1f}" for figure in figures)
        click.echo(f"  {view:<20}{len(found):8}{found.count(None):8}{shown}")
    return sum(found.count(None) for found in by_view.values())


def during_ingest(
    environment: large.Environment, site: Site, calls: list[Call], documents: int
) -> int:
    """`kg ingest` of generated texts, which the real model reads."""

    def found() -> int:
        return int(site.get("search", collection=COLLECTION, limit=1)["total"])

    with tempfile.TemporaryDirectory() as folder:
        seed, before = time.time_ns(), found()
        for number in range(documents):
            text = synthetic.document(number, seed)[1].text
            Path(folder, f"{number}.md").write_text(f"# {text}", "utf-8")
        with large.kg(
            environment, "ingest", folder, "--collection", COLLECTION, "--json"
        ) as ingest:
            meanwhile = takewhile(lambda _: ingest.poll() is None, cycle(calls))
            errors = report("During an ingest", map(site.timed, meanwhile))
    ended, lag, total = time.perf_counter(), 0.0, found()
    while (waited := time.perf_counter() - ended) < lag + 10:
        if total != (total := found()):
            lag = waited
        time.sleep(0.2)
    click.echo(f"Search had its {total - before:,} facts {lag:.1f} s after it ended.")
    return errors + bool(ingest.returncode)


def measure(environment: large.Environment, rounds: int, clients: int, documents: int) -> int:
    """Returns the number of errors."""
    errors = sum(one_off(environment, "search", text) for text in ONE_OFF)
    began = time.perf_counter()
    with serving(environment) as (site, server):
        total, seconds = site.get("search")["total"], time.perf_counter() - began
        megabytes = server.memory_info().rss >> 20
        click.echo(f"kg serve loaded {total:,} facts in {seconds:.1f} s: {megabytes:,} MB")
        calls = workload(site, rounds)
        pages = [(path.removeprefix("api/"), asked) for path, asked in calls[:rounds]]
        list(map(site.timed, islice(calls, 20)))  # to warm up
        errors += report("One client", map(site.timed, calls))
        errors += report("Pages", (site.timed(p) for p in pages if p[0] != "suggestions"))
        with ThreadPoolExecutor(clients) as pool:
            errors += report(f"{clients} clients at once", pool.map(site.timed, calls))
        if documents:
            errors += during_ingest(environment, site, calls, documents)
        click.echo(f"The server holds {server.memory_info().rss >> 20:,} MB.")
    return errors


@click.command(help=__doc__)
@large.folder_argument
@large.stores_option
@click.option("--rounds", default=300, show_default=True, help="Requests to each view.")
@click.option("--clients", default=20, show_default=True)
@click.option("--documents", default=100, show_default=True, help="To ingest; 0 for no ingest.")
def main(folder: Path, stores: list[str], rounds: int, clients: int, documents: int) -> None:
    large.require(folder, stores)
    errors = 0
    for store in stores:
        click.echo(f"\n== {store}")
        with large.copy_of(store, folder) as environment:
            errors += measure(environment, rounds, clients, documents)
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
