"""Users' queries run in a child process, so that no query can stall, fill or crash this one."""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from graph.cypher.results import CHARACTERS, ROWS, QueryError, Result
from graph.errors import GraphError, InUseError
from graph.guard import checked
from graph.store import Store
from kg_builder.child import Children, CrashError
from kg_builder.settings import Settings

_AT_ONCE = 2  # more would let runaway queries take all of the site's threads
_WAIT_SECONDS = 5
_OPEN_SECONDS = 120  # Ladybug replays its log
_Stamp = tuple[int, int, int] | None


class Sandbox:
    """Safe to share between threads. A child is kept for the next query until the graph changes."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._turns = threading.Semaphore(_AT_ONCE)
        self._children = Children()

    def run(
        self, query: str, parameters: Mapping[str, Any] | None = None, limit: int = ROWS
    ) -> Result:
        if limit < 1:
            raise QueryError("the limit on rows is at least 1")
        named = checked(query, parameters or {}).parameters
        try:
            named = json.loads(json.dumps(named, ensure_ascii=False, allow_nan=False).encode())
        except (TypeError, ValueError, RecursionError) as error:
            raise QueryError(f"a parameter is not a JSON value: {error}") from error
        if call := getattr(self._store, "call", None):  # the server that holds it has the limits
            (answer,) = call("cypher", query=query, parameters=named, limit=limit)
            return TypeAdapter(Result).validate_python(answer)
        if not self._turns.acquire(timeout=_WAIT_SECONDS):
            raise QueryError(f"{_AT_ONCE} other queries are running; try again when one has ended")
        try:
            return self._beside_writers(query, named, min(limit, CHARACTERS))
        finally:
            self._turns.release()

    def close(self) -> None:
        self._children.stop()

    def _beside_writers(self, *request: Any) -> Result:
        """Writes only add to the log, but a checkpoint reuses pages that the child may be reading.

        So if there was one meanwhile, the query runs again while the writers wait.
        """
        before = self._stamps("", ".wal.checkpoint")

        def undisturbed() -> bool:
            return self._stamps("", ".wal.checkpoint", ".shadow") == [*before, None]

        try:
            result = self._in_child(*request)
            if undisturbed():
                return result
        except GraphError as error:
            if undisturbed() and not isinstance(error, InUseError):
                raise
        with self._store.transaction():
            return self._in_child(*request)

    def _in_child(self, *request: Any) -> Result:
        settings, stamps = self._settings, self._stamps("", ".wal")
        target: tuple[str, ...] = ("on_ladybug", self._store.location)
        if settings.neo4j_uri:
            password = settings.neo4j_password.get_secret_value()
            target = ("on_neo4j", settings.neo4j_uri, settings.neo4j_user, password)
        seconds, memory = settings.query_seconds, settings.query_megabytes << 20
        with self._children.one(stamps) as child:
            try:
                child.run("graph.cypher.engines:connect", target, seconds=_OPEN_SECONDS)
                result: Result = child.run(
                    "graph.cypher.engines:answer",
                    *(target, *request, seconds),
                    seconds=seconds,
                    memory=memory,
                )[0]
            except TimeoutError as error:
                way_out = f"narrow it, or raise KG_QUERY_SECONDS from {seconds:g}"
                raise QueryError(f"the query ran out of time; {way_out}") from error
            except MemoryError as error:
                raise QueryError("the query ran out of memory; narrow it") from error
            except CrashError as error:
                raise QueryError("the query crashed its process; write it another way") from error
            finally:
                if child.memory > memory // 2:  # it would count against the next query
                    child.stop()
        return result

    def _stamps(self, *suffixes: str) -> list[_Stamp]:
        on_disk = not self._settings.neo4j_uri
        return [_stamp(Path(self._store.location + s)) if on_disk else None for s in suffixes]


def _stamp(file: Path) -> _Stamp:
    with suppress(FileNotFoundError):
        status = file.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size
    return None
