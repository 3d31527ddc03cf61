"""The Celery side of an ingest: batches travel as JSON, to a task that is known here by name."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import redis
from celery import Celery
from celery.exceptions import TimeoutError as StillRunningError
from celery.result import AsyncResult
from kombu.exceptions import OperationalError
from kombu.utils.url import maybe_sanitize_url

from graph.model import Source
from kg_builder.documents import Block, Document
from kg_builder.errors import KgError
from kg_builder.pipeline import Batch, Written
from kg_builder.settings import Settings

WRITE_TASK = "kg.write"
# Redis hands a killed worker's batch out again after an hour, when it could undo a later change.
_EXPIRY = 50 * 60
_PATIENCE = 10  # seconds without a result before asking whether any worker listens

logger = logging.getLogger(__name__)


def celery_app(settings: Settings) -> Celery:
    if not (settings.broker_url and settings.neo4j_uri):
        raise KgError("workers need both KG_BROKER_URL and KG_NEO4J_URI: they share a Neo4j graph")
    url = settings.broker_url.get_secret_value()
    with _broker_errors(url), redis.Redis.from_url(url, socket_timeout=5) as client:
        client.ping()
    app = Celery("kg-builder", broker=url, backend=url, set_as_current=False)
    app.conf.update(
        task_default_queue="kg-builder",
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        result_expires=3600,
        result_backend_transport_options={"retry_policy": {"max_retries": 5}},
    )
    return app


def to_message(batch: Batch) -> dict[str, Any]:
    return asdict(batch)


def from_message(message: dict[str, Any]) -> Batch:
    return Batch(
        [Source(**source) for source in message["sources"]],
        [Document(tuple(Block(**b) for b in d["blocks"]), d["kind"]) for d in message["documents"]],
        message["drop"],
    )


class CeleryRunner:
    in_flight = 64  # enough for dozens of workers; the rest stays out of Redis's memory

    def __init__(self, settings: Settings) -> None:
        self._app = celery_app(settings)
        self._warned = False

    def submit(self, batch: Batch) -> Callable[[], Written]:
        with _broker_errors(self._app.conf.broker_url):
            # argsrepr keeps the documents' text out of the workers' logs.
            result = self._app.send_task(
                WRITE_TASK, [to_message(batch)], argsrepr="(batch)", expires=_EXPIRY
            )
        return lambda: self._wait(result)

    def close(self) -> None:
        self._app.close()

    def _wait(self, result: AsyncResult) -> Written:
        with _broker_errors(self._app.conf.broker_url):
            while not result.ready():
                try:
                    result.get(_PATIENCE, propagate=False)
                except StillRunningError:
                    if not self._warned and not self._app.control.ping():
                        self._warned = True
                        logger.warning("no worker is listening; start one with `kg worker`")
            failed, value = not result.successful(), result.result
            result.forget()
        if failed:
            raise KgError(f"a batch was not written: {value}; run the ingest again to carry on")
        return Written(**value)


@contextmanager
def _broker_errors(url: str) -> Iterator[None]:
    try:
        yield
    # Celery's result consumer raises RuntimeError when it gives up reconnecting.
    except (redis.RedisError, OperationalError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise KgError(f"cannot use Redis at {maybe_sanitize_url(url)}: {cause}") from error
