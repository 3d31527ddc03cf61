"""What a worker's process does when Celery calls it to a lane, and when that goes wrong."""

import logging
import os
import signal
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from graph import claims
from graph.errors import GraphError
from graph.store import Store
from kg_builder import batching, outages
from kg_builder.broker import EXTRACT, FAILURES, TERMS, WORK, Broker, Terms, Work, stage
from kg_builder.jobs import ABANDONED
from kg_builder.ledger import READ, WRITE, Outcome, Task
from kg_builder.pipeline import Pipeline
from kg_builder.settings import Settings, open_store
from workers import stages
from workers.stages import Done

TRIES = 4  # of a document: one with its batch, and the others alone
_PROBE = "肺炎可以引起发热。"

logger = logging.getLogger(__name__)


class Worker:
    """Made before the fork, so the store and the model are opened at first use."""

    def __init__(self, settings: Settings, broker: Broker, pipeline: Pipeline) -> None:
        self._settings, self._broker, self._pipeline = settings, broker, pipeline
        self._ledger = broker.ledger

    @cached_property
    def _store(self) -> Store:
        return open_store(self._settings)

    def serve(self, lane: str) -> None:
        self._ledger.patience = outages.PATIENCE
        if stage(lane) == EXTRACT and not self._has_model:
            return
        tasks = self._ledger.take(lane, batching.CHARACTERS if stage(lane) == EXTRACT else 0)
        job = self._ledger.job(tasks[0].job) if tasks else None
        if not job:
            return
        terms, began = TERMS.validate_json(job.terms), time.monotonic()
        try:
            with self._ledger.holding(tasks):
                for task, done in self._attempt(tasks, terms):
                    self._finish(task, done, terms, time.monotonic() - began)
                    began = time.monotonic()
        except Exception as error:
            self._postpone(tasks, error)
            return
        self._broker.call_workers(READ, terms.extract_lane, WRITE)
        if not ((job := self._ledger.job(job.id)) and job.running) and stage(lane) != EXTRACT:
            with suppress(GraphError):  # or else the next job's submitter does
                claims.release(self._store, tasks[0].job)

    @cached_property
    def _has_model(self) -> bool:
        """If it does not load and run the worker stops, or each document would be blamed."""
        try:
            return bool(self._pipeline.extractor.extract([_PROBE]))
        except Exception as error:  # CUDA's and the tokenizer's have no narrower base
            logger.critical("stopping, since the model does not run: %s", error)
            os.kill(os.getppid(), signal.SIGTERM)
            return False

    def _attempt(self, tasks: Sequence[Task], terms: Terms) -> list[tuple[Task, Done]]:
        task = tasks[0]
        stored = {task: self._ledger.data(task) for task in tasks}
        if stored[task][0] == b"":
            self._ledger.blame(task.job, ABANDONED)
            return [(task, Done())]
        if task.tries > 2 * TRIES:
            self._ledger.stop(task.job, "a worker has another release or KG_NEO4J_PASSWORD")
            return []
        works = {
            task: WORK.validate_json(self._broker.unseal(data))
            for task, (data, _) in stored.items()
            if data
        }
        if not works:  # cancelled
            return []
        if task.tries > 1 and (done := self._isolate(task, works[task], stored[task][1])):
            return [(task, done)]
        if stage(task.lane) == EXTRACT:
            results = stages.extract(self._pipeline, terms, list(works.values()))
            return list(zip(works, results, strict=True))
        run = stages.read if task.lane == READ else stages.write
        return [(task, run(self._store, task.job, terms, works[task]))]

    def _isolate(self, task: Task, work: Work, note: bytes) -> Done | None:
        """For work that has been tried before, whose every document is now a suspect."""
        if len(pieces := stages.split(work)) > 1:
            return Done(pieces, suspect=True)
        if task.tries <= TRIES:
            return None
        cause = self._broker.unseal(note).decode() if note else "it stopped its worker"
        if done := stages.give_up(work, f"{cause}, in {TRIES} tries to {stage(task.lane)} it"):
            return done
        self._ledger.stop(task.job, "not even a failure can be stored; see the workers' logs")
        return Done()

    def _finish(self, task: Task, done: Done, terms: Terms, seconds: float) -> None:
        name = stage(task.lane)
        outcome = Outcome(
            [self._broker.entry(work, terms, int(done.suspect)) for work in done.following],
            {**done.counts, "failed": len(done.failures), f"{name}_ms": seconds * 1000},
            self._broker.seal(FAILURES.dump_json(done.failures)) if done.failures else b"",
        )
        first = self._ledger.finish(task, outcome)
        logger.info("%s %s: %.1f s%s", name, task.id, seconds, "" if first else ", not needed")

    def _postpone(self, tasks: Sequence[Task], error: Exception) -> None:
        name = stage(tasks[0].lane)
        if isinstance(error, GraphError) and name != EXTRACT and (outage := self._outage()):
            logger.warning("%s %s will be tried again: %s", name, tasks[0].id, outage)
            self._ledger.postpone(tasks[0], outages.pause(tasks[0].outages + 1), None)
            return
        # An error's message may quote the document, so the log gets its type and place alone.
        place = "".join(traceback.format_tb(error.__traceback__))
        logger.error("%s %s failed: %s\n%s", name, tasks[0].id, type(error).__name__, place)
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        for task in tasks:
            note = self._broker.seal(cause.encode(errors="replace"))
            self._ledger.postpone(task, outages.pause(task.tries), note)
        if name == EXTRACT:
            os._exit(1)  # a CUDA error outlasts its batch; Celery starts a fresh process

    def _outage(self) -> GraphError | None:
        """What keeps the store from taking any write. If nothing does, the batch is at fault."""
        try:
            with self._store.transaction():
                return None
        except GraphError as error:
            return error
