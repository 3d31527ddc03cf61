"""Real worker processes, and what the tests of faults compare."""

import os
import signal
import subprocess
import sys
import time
from collections import namedtuple
from contextlib import contextmanager, suppress
from pathlib import Path

from graph import claims
from kg_builder import jobs
from tests.workers import faulty

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
ENVIRONMENT = {"PYTHONPATH": str(ROOT), "PATH": os.environ["PATH"], "KG_DEVICE": "cpu"}
Contents = namedtuple("Contents", "counts facts entities statements sources")


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
    return result


def ended(graph):
    """The last job, once none runs."""
    until(lambda: not claims.jobs(graph.store))
    until(lambda: not any(job.running for job in jobs.overview(graph.settings)[0]))
    return jobs.overview(graph.settings)[0][-1]


def contents(graph):
    """All of a graph that does not depend on the store or on where its files lie."""
    patterns = [
        "(e:Entity) RETURN e.id, e.name, e.type, e.aliases",
        """(a:Entity)<-[:SUBJECT]-(n:Statement)-[:OBJECT]->(b:Entity), (n)-[:FOUND_IN]->(d:Document)
            RETURN n.id, a.id, n.predicate, b.id, n.assertion, n.confidence, n.sentence, d.id""",
        "(s:Source)-[:HOLDS]->(d:Document) RETURN s.fingerprint, d.id, d.text, d.version",
    ]
    found = [graph.store.read(f"MATCH {pattern}", {}) for pattern in patterns]
    listed = [sorted(list(row.values()) for row in rows) for rows in found]
    counts = graph.counts()
    totals = counts.documents, counts.entities, counts.statements
    return Contents(totals, list(graph.facts()), *listed)


class Worker:
    def __init__(self, folder, process):
        self.folder, self.process = folder, process

    @property
    def log(self):
        return (self.folder / "log").read_text("utf-8")

    @contextmanager
    def holding(self, stage):
        """Yields a function that lists the processes which have come to wait in that stage."""
        (self.folder / f"hold-{stage}").touch()
        try:
            yield lambda: [int(f.name.split("-")[1]) for f in self.folder.glob(f"{stage}-*")]
        finally:
            self.release(stage)

    def release(self, stage):
        (self.folder / f"hold-{stage}").unlink(missing_ok=True)
        for file in self.folder.glob(f"{stage}-*"):
            file.unlink()

    def kill(self):
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def worker(folder, settings, *options):
    folder.mkdir()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, faulty.__file__, folder, *options],
            cwd=folder,
            env=ENVIRONMENT | settings,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    running = Worker(folder, process)
    try:
        yield running
    finally:
        running.kill()
        print(running.log)  # pytest shows it with a failure
