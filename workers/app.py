"""The Celery app of a worker: a task for each stage, and the rounds that keep jobs going."""

import logging
import os
import socket
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from celery import bootsteps

from graph.errors import UnavailableError
from kg_builder.broker import EXTRACT, Broker, queue, stage
from kg_builder.pipeline import Pipeline
from kg_builder.settings import Settings, open_store
from workers.tasks import Worker

_ROUND_SECONDS = 1.0
_PRESENCE_SECONDS = 20.0


def run(settings: Settings, stages: Collection[str], concurrency: int) -> None:
    broker, pipeline = Broker(settings), Pipeline(settings)
    lanes = [broker.extract_lane(pipeline) if name == EXTRACT else name for name in stages]
    if set(stages) != {EXTRACT}:
        # Fail now, but keep no connection: it would not survive a fork.
        open_store(settings).close()
    worker, name = Worker(settings, broker, pipeline), f"kg-{os.getpid()}@{socket.gethostname()}"
    for lane in lanes:
        broker.app.task(name=queue(stage(lane)), shared=False)(_serving(worker, lane))

    def round_() -> None:
        """Every worker does this, so a job needs no submitter or supervisor to go on."""
        with suppress(UnavailableError):
            broker.ledger.report_for_work(name, lanes, _PRESENCE_SECONDS)
            broker.ledger.sweep()
            broker.call_workers(*lanes)

    class Rounds(bootsteps.StartStopStep):  # type: ignore[misc]
        """Started anew with each connection to Redis."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None

        def start(self, consumer: Any) -> None:
            self.timer = consumer.timer.call_repeatedly(_ROUND_SECONDS, round_)

        def stop(self, consumer: Any) -> None:
            if self.timer:
                self.timer.cancel()
            with suppress(UnavailableError):
                broker.ledger.report_for_work(name, lanes, 0)

    broker.app.steps["consumer"].add(Rounds)
    logging.getLogger(__package__).setLevel(logging.INFO)
    options = [f"--queues={','.join(map(queue, lanes))}", f"--concurrency={concurrency}"]
    options += [f"--hostname={name}", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    broker.app.worker_main(["worker", *options])


def _serving(worker: Worker, lane: str) -> Any:
    def serve() -> None:
        worker.serve(lane)

    return serve
