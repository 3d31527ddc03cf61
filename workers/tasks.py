"""The Celery app with its task, which is the pipeline's own function."""

from dataclasses import asdict
from functools import cache
from typing import Any

from celery import Celery

from graph.errors import UnavailableError
from graph.store import Store
from kg_builder.broker import WRITE_TASK, celery_app, from_message
from kg_builder.pipeline import Pipeline
from kg_builder.settings import Settings, open_store


def worker_app(settings: Settings) -> Celery:
    app, pipeline = celery_app(settings), Pipeline(settings)
    # Fail now, not at the first task, but keep no connection: it would not survive the fork.
    _ = pipeline.config
    open_store(settings).close()

    @cache
    def store() -> Store:
        return open_store(settings)

    def write(message: dict[str, Any]) -> dict[str, int]:
        return asdict(pipeline.write(store(), from_message(message)))

    app.task(
        write,
        name=WRITE_TASK,
        shared=False,
        autoretry_for=(UnavailableError,),
        retry_backoff=True,
        max_retries=8,
    )
    return app
