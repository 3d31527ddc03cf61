"""The submitter's side of a job: it queues files for the workers, watches, and cancels."""

import logging
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import NoReturn

from graph import claims
from graph.errors import GraphError, UnavailableError
from graph.store import Store
from kg_builder import batching, outages
from kg_builder.broker import FAILURES, TERMS, Broker, Sent, Terms, Work, stage
from kg_builder.errors import KgError
from kg_builder.ledger import READ, WRITE, Job, Ledger, Outcome, Task
from kg_builder.pipeline import Pipeline
from kg_builder.reports import COUNTS, Report
from kg_builder.settings import Settings
from kg_builder.sources import id_of
from kg_builder.survey import Changed, Request

LEASE_SECONDS = 60.0  # of silence from a worker, until its tasks go to another
BACKLOG_BYTES = 1 << 30  # of a job in Redis, above which its submitter holds back
ABANDONED = "its submitter stopped before all files were queued"

_POLL_SECONDS = 0.25
_WARNING_SECONDS = 10  # a worker that was started along with the ingest may take that long
_BYTES_A_CHARACTER = 3

logger = logging.getLogger(__name__)


class JobLostError(KgError):
    """Redis has lost some of the job, or its submitter was taken for dead."""


@dataclass(frozen=True, slots=True)
class Queue:
    stage: str
    waiting: int  # batches
    workers: int


@contextmanager
def submitting(settings: Settings, store: Store, request: Request) -> Iterator["Submission"]:
    """An exception cancels the job. An outage leaves the workers to do what has been queued."""
    with closing(Broker(settings, outages.PATIENCE)) as broker:
        # The claims first, so that a job which begins between the two is not taken for ended.
        for ended in claims.jobs(store) - {job.id for job in broker.ledger.jobs() if job.running}:
            claims.release(store, ended)
        pipeline, paths = Pipeline(settings), list(map(id_of, request.paths[:3]))
        sizes = request.columns, batching.CHARACTERS, broker.extract_lane(pipeline)
        terms = Terms(paths, pipeline.version, pipeline.threshold, pipeline.config.chinese, *sizes)
        own = broker.ledger.open(
            secrets.token_hex(4), TERMS.dump_json(terms).decode(), LEASE_SECONDS
        )
        try:
            with broker.ledger.holding([own]):
                yield Submission(broker, store, terms, own, request.wait)
        except UnavailableError:
            raise
        except BaseException:
            broker.ledger.patience = 0
            with suppress(GraphError):
                _cancel(broker, store, own.job)
            raise


class Submission:
    def __init__(self, broker: Broker, store: Store, terms: Terms, own: Task, wait: bool) -> None:
        self.id = own.job
        self._broker, self._store, self._terms, self._own = broker, store, terms, own
        self._ledger, self._wait = broker.ledger, wait
        self._failures_seen = self._files_worked = 0
        self._counted: Counter[str] = Counter()
        self._warn_at = time.monotonic() + _WARNING_SECONDS

    def queue(
        self, files: Iterable[Changed], report: Report, tell: Callable[[], None]
    ) -> list[Changed]:
        """Returns the files that cannot be opened."""
        report.job, unopened = self.id, []
        bundle: list[Sent] = []
        self._send(bundle, report, tell)
        for changed in files:
            file, data = changed.load(self._terms.columns)
            if data is None:
                unopened.append(changed)
                continue
            size = len(data) + sum(len(sent.data) for sent in bundle)
            full = size > self._terms.characters * _BYTES_A_CHARACTER
            if bundle and (full or len(bundle) >= batching.SOURCES):
                self._send(bundle, report, tell)
                bundle = []
            bundle.append(Sent(file, data))
        self._send(bundle, report, tell)
        return unopened

    def finish(self, report: Report, tell: Callable[[], None]) -> None:
        """Closes the job to more files, and waits for it if that was asked."""
        self._send([], report, tell)
        if not self._ledger.finish(self._own, Outcome()):
            self._lost()
        while (running := self._watch(report, tell).running) and self._wait:
            time.sleep(_POLL_SECONDS)
        self._ledger.forget_failures(self.id)
        if running:
            self._warn_of_idle_lanes(all_lanes=True)
            if not self._ledger.is_persistent():
                logger.warning("Redis has `appendonly` off, so restarting it would lose this job")
        else:
            outages.patiently(lambda: claims.release(self._store, self.id))

    def _send(self, bundle: list[Sent], report: Report, tell: Callable[[], None]) -> None:
        while self._watch(report, tell).counts["bytes"] > BACKLOG_BYTES and bundle:
            time.sleep(_POLL_SECONDS)
        self._own = replace(self._own, rank=self._own.rank + 1)
        entry = self._broker.entry(Work(bundle), self._terms) if bundle else None
        counts = {"files": report.files, "files_skipped": report.files_done - self._files_worked}
        if not self._ledger.extend(self._own, entry, len(bundle), counts):
            self._lost()
        self._broker.call_workers(READ)

    def _watch(self, report: Report, tell: Callable[[], None]) -> Job:
        """Adds to the report what the workers have done since the last time."""
        job = self._ledger.job(self.id)
        if not job or job.error:
            self._lost()
        # Not less than before: Redis may have lost its last second, which will be done again.
        counts = Counter({name: job.counts[name] for name in COUNTS}) | self._counted
        worked = max(job.counts["files_worked"], self._files_worked)
        report.add({**(counts - self._counted), "files_done": worked - self._files_worked})
        self._counted, self._files_worked = counts, worked
        for sealed in self._ledger.failures(self.id, self._failures_seen):
            report.failures += FAILURES.validate_json(self._broker.unseal(sealed))
            self._failures_seen += 1
        report.rate, report.seconds_left = job.rate, job.seconds_left
        if job.running and time.monotonic() > self._warn_at:
            self._warn_of_idle_lanes()
        tell()
        return job

    def _warn_of_idle_lanes(self, all_lanes: bool = False) -> None:
        queues = _queues(self._broker, self._terms.extract_lane)
        if advice := advice_on([queue for queue in queues if all_lanes or queue.waiting]):
            logger.warning("%s", advice)
        self._warn_at = time.monotonic() + _WARNING_SECONDS * (60 if advice else 1)

    def _lost(self) -> NoReturn:
        job = self._ledger.job(self.id)
        if job and job.error not in ("", ABANDONED):
            raise KgError(f"job {self.id} has ended: {job.error}; the same command carries on")
        raise JobLostError(f"job {self.id} was broken off, as when Redis restarts")


def advice_on(queues: Iterable[Queue]) -> str:
    idle = [queue.stage for queue in queues if not queue.workers]
    same = "KG_MODEL, KG_NEO4J_PASSWORD and release"
    advice = f"no worker is listening on {', '.join(idle)}; start `kg worker` with the same {same}"
    return advice if idle else ""


def overview(settings: Settings) -> tuple[list[Job], list[Queue]]:
    """The running jobs, after the latest one that has ended; and the queues that they use."""
    with closing(Broker(settings)) as broker:
        jobs = broker.ledger.jobs()
        running = [job for job in jobs if job.running]
        lanes = {TERMS.validate_json(job.terms).extract_lane for job in running}
        queues = _queues(broker, *sorted(lanes or [broker.extract_lane(Pipeline(settings))]))
    return [job for job in jobs if not job.running][-1:] + running, queues


def lost(settings: Settings, claiming: Iterable[str]) -> list[str]:
    """Of the jobs that still have claims in the graph, those that Redis does not know."""
    with closing(Ledger(settings.queue_url)) as ledger:
        return sorted(job for job in claiming if not ledger.job(job))


def cancel(settings: Settings, store: Store, id_: str | None = None) -> str:
    """That job, or the only one that runs. What it has written stays, and no more is written."""
    with closing(Broker(settings)) as broker:
        running = [job.id for job in broker.ledger.jobs() if job.running]
        if id_ is None and len(running) == 1:
            id_ = running[0]
        if id_ is None or id_ not in running:
            others = f"name one of {', '.join(running)}" if running else "no job is running"
            raise KgError(f"job {id_} is not running; {others}" if id_ else others)
        _cancel(broker, store, id_)
        return id_


def _cancel(broker: Broker, store: Store, job: str) -> None:
    broker.ledger.stop(job, "it was cancelled")
    claims.release(store, job)
    broker.ledger.forget_failures(job)


def _queues(broker: Broker, *extract_lanes: str) -> list[Queue]:
    return [
        Queue(stage(lane), broker.ledger.waiting(lane), len(broker.ledger.workers(lane)))
        for lane in (READ, *extract_lanes, WRITE)
    ]
