"""Times the site's JSON API through HTTP: alone, with many clients at once, and during an ingest.

It serves the graph that the settings name, after filling it with about FACTS generated facts if
that is given. It adds nothing to a graph that has real documents, and so leaves the ingest out.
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
from contextlib import closing, contextmanager
from itertools import cycle, islice, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import click
import psutil
from pypinyin import Style, lazy_pinyin

from benchmarks import synthetic
from kg_builder.settings import load_settings, open_store

KG = [sys.executable, "-m", "kg_builder"]
COLLECTION = "benchmark"
FACTS_PER_STATEMENT = 0.85
TARGETS = {"suggestions": 30, "search": 100, "entity": 100, "graph": 100}  # ms, 95th percentile

Call = tuple[str, dict[str, Any]]


class Site:
    def __init__(self, url: str) -> None:
        token = load_settings().token
        self._url, self._opener = url, build_opener(ProxyHandler({}))
        self._headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}

    def get(self, view: str, **parameters: Any) -> Any:
        request = Request(f"{self._url}api/{view}?{urlencode(parameters)}", headers=self._headers)
        with self._opener.open(request, timeout=600) as response:
            return json.load(response)

    def timed(self, call: Call) -> tuple[str, float | None]:
        """Milliseconds; None for an error."""
        began = time.perf_counter()
        try:
            self.get(call[0], **call[1])
        except OSError as error:
            click.echo(f"{call}: {error}", err=True)
            return call[0], None
        return call[0], (time.perf_counter() - began) * 1000


def prepare_graph(facts: int) -> bool:
    """Returns whether the graph has generated documents alone."""
    real = """MATCH (s:Source) WHERE NOT s.file STARTS WITH '/synthetic/' AND s.collection <> $own
        RETURN s.id AS id LIMIT 1"""
    with closing(open_store(load_settings(), read_only=not facts)) as store:
        is_generated = not list(store.read(real, {"own": COLLECTION}))
        if facts and not is_generated:
            raise click.ClickException(f"{store.location} has real documents; set KG_DATA_DIR")
        if facts:
            synthetic.fill(store, round(facts / FACTS_PER_STATEMENT))
    return is_generated


@contextmanager
def serving() -> Iterator[tuple[Site, psutil.Process]]:
    with tempfile.NamedTemporaryFile("a+") as log:
        server = subprocess.Popen([*KG, "serve", "--port", "0"], stderr=log)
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
    if not hubs:
        raise click.ClickException("the graph is empty; give a number of FACTS")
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
            ("suggestions", {"q": dice.choice(typed)}),
            ("search", dice.choice(searches)),
            *((view, {"name": name}) for view in ("entity", "graph")),
        ]
    return calls


def report(phase: str, timings: Iterable[tuple[str, float | None]]) -> int:
    """Returns the number of errors."""
    by_view = defaultdict(list)
    for view, milliseconds in timings:
        by_view[view].append(milliseconds)
    click.echo(f"\n{phase:<22}requests  errors  median     95%    most  target (ms)")
    for view, found in by_view.items():
        times = sorted(time for time in found if time is not None) or [float("nan")]
        figures = statistics.median(times), times[-1 - len(times) // 20], times[-1]
        shown = "".join(f"{figure:8.1f}" for figure in figures)
        click.echo(f"  {view:<20}{len(found):8}{found.count(None):8}{shown}{TARGETS[view]:8}")
    return sum(found.count(None) for found in by_view.values())


def during_ingest(site: Site, calls: list[Call], documents: int) -> int:
    """`kg ingest` of generated texts, which the real model reads."""

    def found() -> int:
        return int(site.get("search", collection=COLLECTION, limit=1)["total"])

    with tempfile.TemporaryDirectory() as folder:
        seed, before = time.time_ns(), found()
        for number in range(documents):
            text = synthetic.document(number, seed)[1].text
            Path(folder, f"{number}.md").write_text(f"# {text}", "utf-8")
        command = [*KG, "ingest", folder, "--collection", COLLECTION, "--json"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as ingest:
            meanwhile = takewhile(lambda _: ingest.poll() is None, cycle(calls))
            errors = report("During an ingest", map(site.timed, meanwhile))
    ended, lag, total = time.perf_counter(), 0.0, found()
    while (waited := time.perf_counter() - ended) < lag + 10:
        if total != (total := found()):
            lag = waited
        time.sleep(0.2)
    click.echo(f"Search had its {total - before:,} facts {lag:.1f} s after it ended.")
    return errors + bool(ingest.returncode)


@click.command(help=__doc__)
@click.argument("facts", type=click.IntRange(0), default=0)
@click.option("--rounds", default=300, show_default=True, help="Requests to each view.")
@click.option("--clients", default=20, show_default=True)
@click.option("--documents", default=100, show_default=True, help="To ingest; 0 for no ingest.")
def main(facts: int, rounds: int, clients: int, documents: int) -> None:
    is_generated, began = prepare_graph(facts), time.perf_counter()
    with serving() as (site, server):
        total, seconds = site.get("search")["total"], time.perf_counter() - began
        click.echo(f"{total:,} facts; the server had loaded its index after {seconds:.1f} s.")
        calls = workload(site, rounds)
        list(map(site.timed, islice(calls, 20)))  # to warm up
        errors = report("One client", map(site.timed, calls))
        with ThreadPoolExecutor(clients) as pool:
            errors += report(f"{clients} clients at once", pool.map(site.timed, calls))
        if documents and is_generated:
            errors += during_ingest(site, calls, documents)
        click.echo(f"The server holds {server.memory_info().rss >> 20:,} MB.")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
