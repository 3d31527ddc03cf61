"""Waiting for a server that is away."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from graph.errors import UnavailableError

PATIENCE = 30 * 60.0  # seconds
_LONGEST_PAUSE = 30.0

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


def pause(failures: int) -> float:
    """Seconds to wait after so many failures in a row."""
    return min(2.0 ** min(failures - 2, 10), _LONGEST_PAUSE)


def patiently(call: Callable[[], Result], seconds: float = PATIENCE) -> Result:
    """Repeats the call, with back-off, for as long as it raises UnavailableError."""
    deadline, failures = time.monotonic() + seconds, 0
    while True:
        try:
            return call()
        except UnavailableError as error:
            if time.monotonic() >= deadline:
                raise
            if not failures:
                logger.warning("%s; trying again for up to %.0f minutes", error, seconds / 60)
        failures += 1
        time.sleep(pause(failures))
