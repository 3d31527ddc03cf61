"""A child process for native code that may crash, hang or fill the memory.

It is a fresh interpreter running this module. A fork would inherit the model's threads, and
`multiprocessing` would run the caller's script again, and is barred in Celery's workers.
"""

import faulthandler
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil


class CrashError(Exception):
    """The child ended by itself."""


class Child:
    def __init__(self) -> None:
        self._owner = os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C would look like a crash
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

    @property
    def usable(self) -> bool:
        """A forked process must leave its parent's child alone."""
        return self._owner == os.getpid() and self._process.poll() is None

    @property
    def memory(self) -> int:
        with suppress(psutil.Error):
            return int(psutil.Process(self._process.pid).memory_info().rss) if self.usable else 0
        return 0

    def run(self, generator: str, *arguments: object, seconds: float, memory: int = 0) -> list[Any]:
        """What `module:function` yields, or what it raises. Each item may take `seconds`.

        Past that, or past `memory` bytes, the child is killed: TimeoutError or MemoryError.
        """
        request: bytes = pickle.dumps((generator, arguments, seconds))
        items = []
        try:
            while (reply := self._exchange(request, seconds, memory))[0] == "item":
                items.append(reply[1])
                request = b""
        except BaseException:
            self.stop()
            raise
        if reply[0] == "error":
            raise reply[1]
        return items

    def stop(self) -> None:
        if self._owner == os.getpid():
            with suppress(OSError), self._process:
                self._process.kill()

    def _exchange(self, request: bytes, seconds: float, memory: int) -> tuple[str, Any]:
        assert self._process.stdin
        assert self._process.stdout
        deadline, answered = time.monotonic() + seconds, threading.Event()
        cause: type[Exception] = CrashError

        def watch() -> None:
            nonlocal cause
            while not answered.wait(0.02):
                if (late := time.monotonic() > deadline) or (memory and self.memory > memory):
                    cause = TimeoutError if late else MemoryError
                    return self._process.kill()
            return None

        threading.Thread(target=watch, daemon=True).start()
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
            reply: tuple[str, Any] = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise cause from error
        finally:
            answered.set()
        return reply


class Children:
    """Keeps idle children for the next caller. Safe to share between threads."""

    def __init__(self) -> None:
        self._idle: list[tuple[Child, object]] = []

    @contextmanager
    def one(self, state: object = None) -> Iterator[Child]:
        """A child that last worked in another `state` is replaced."""
        child = self._take(state)
        try:
            yield child
        finally:
            self._idle.append((child, state))

    def stop(self) -> None:
        while self._idle:
            self._idle.pop()[0].stop()

    def _take(self, state: object) -> Child:
        with suppress(IndexError):
            while True:
                child, last = self._idle.pop()
                if child.usable and last == state:
                    return child
                child.stop()
        return Child()


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not write into the replies

    def reply(kind: str, value: object) -> None:
        replies.write(pickle.dumps((kind, value)))
        replies.flush()

    def work(generator: str, arguments: tuple[object, ...], seconds: float) -> Iterator[object]:
        # Ends a hung child whose parent was killed.
        faulthandler.dump_traceback_later(2 * seconds, exit=True)
        for item in pkgutil.resolve_name(generator)(*arguments):
            yield item
            faulthandler.dump_traceback_later(2 * seconds, exit=True)

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            for item in work(*pickle.load(sys.stdin.buffer)):
                reply("item", item)
            reply("done", None)
        except Exception as error:
            reply("error", error)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
