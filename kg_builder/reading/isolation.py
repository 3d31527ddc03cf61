"""Runs native parsers in a child process, so that a crash or a hang costs one document.

The child is a fresh interpreter running this module. A fork would inherit the model's threads, and
`multiprocessing` would run the caller's script again, and is barred in Celery's workers.
"""

import atexit
import faulthandler
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from kg_builder.errors import UnreadableError
from kg_builder.reading import limits


class _Child:
    def __init__(self) -> None:
        self.owner = os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C would look like a parser's crash
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

    def exchange(self, request: object, seconds: float) -> tuple[str, Any]:
        """Sends the request, if there is one, and waits for the next message."""
        assert self.process.stdin
        assert self.process.stdout
        late = threading.Event()

        def expire() -> None:
            late.set()
            self.process.kill()

        timer = threading.Timer(seconds, expire)
        timer.start()
        try:
            if request:
                pickle.dump(request, self.process.stdin)
                self.process.stdin.flush()
            message: tuple[str, Any] = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            cause = f"was stopped after {seconds:g} seconds" if late.is_set() else "crashed"
            raise UnreadableError(f"its parser {cause}; open it and save it again") from error
        finally:
            timer.cancel()
        return message

    def stop(self) -> None:
        if self.owner == os.getpid():
            with suppress(OSError), self.process:
                self.process.kill()


_idle: list[_Child] = []


def run_isolated(parser: str, *arguments: object, seconds: float | None = None) -> list[Any]:
    """What the generator `module:function` yields. It yields None to show that it is alive."""
    seconds = seconds or limits.PARSER_SECONDS
    child = _take_child()
    items = []
    try:
        kind, value = child.exchange((parser, arguments, seconds), seconds)
        while kind == "item":
            items += [] if value is None else [value]
            kind, value = child.exchange(None, seconds)
    except BaseException:
        child.stop()
        raise
    _idle.append(child)
    if kind == "error":
        raise UnreadableError(value)
    return items


def describe(error: Exception) -> str:
    """Why a document failed, whatever its parser raised."""
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, UnicodeError):
        return "it is truncated or mixes encodings; save it again as UTF-8"
    if isinstance(error, RecursionError):
        return "it is nested too deeply; save it as plain text"
    detail = " ".join(str(error).split())[:200] or type(error).__name__
    return f"it is damaged or truncated ({detail}); get a new copy"


def _take_child() -> _Child:
    with suppress(IndexError):
        while True:
            child = _idle.pop()
            if child.owner == os.getpid() and child.process.poll() is None:
                return child
            child.stop()
    return _Child()


@atexit.register
def _stop_children() -> None:
    while _idle:
        _idle.pop().stop()


def _serve() -> None:
    # A library that prints must not write into the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Old pages never close their <font> tags. An overflow here would cost only this process.
    sys.setrecursionlimit(20_000)

    def reply(kind: str, value: object) -> None:
        pickle.dump((kind, value), replies)
        replies.flush()

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        parser, arguments, seconds = pickle.load(sys.stdin.buffer)
        # Ends a hung child whose parent was killed.
        faulthandler.dump_traceback_later(2 * seconds, exit=True)
        try:
            for item in pkgutil.resolve_name(parser)(*arguments):
                reply("item", item)
                faulthandler.dump_traceback_later(2 * seconds, exit=True)
            reply("done", None)
        except Exception as error:
            reply("error", describe(error))
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
