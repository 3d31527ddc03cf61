"""The embedded store: one Ladybug file, held by one writing process or by many reading ones."""

import ctypes
import os
import shutil
import sqlite3
import threading
import time
import weakref
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import ladybug

from graph import schema
from graph.copying import copy_tables
from graph.errors import GraphError, InUseError
from graph.model import FORMAT
from graph.packing import packed
from graph.store import CACHE_MEGABYTES, EACH, SCALARS, Ask, Row, Run, quoted, require_format

# A checkpoint takes seconds however little it writes, and more in a larger graph. But each of the
# users' queries replays the log. So a fast writer may grow a long one, and an idle one keeps none.
_LOG_BYTES, _LOG_SECONDS, _LONGEST_LOG = 64 << 20, 120, 256 << 20
_IDLE_SECONDS = 30
# A query keeps its threads to its end, and others queue for them: so there are threads to spare.
_QUERY_THREADS = min(os.cpu_count() or 1, 4)
_THREADS = 8 * _QUERY_THREADS
_LOGS = (".wal", ".wal.checkpoint", ".shadow")  # each belongs to the one file that it lies beside
CHECKPOINTING = "checkpoint recovery is pending"  # Ladybug's word for one begun and not ended

_TABLES = "CALL show_tables() RETURN name"
_FACT_TABLE = f"CREATE REL TABLE IF NOT EXISTS {{}} ({schema.FACT})"
_SCHEMA = (
    *(f"CREATE NODE TABLE {n} (id STRING PRIMARY KEY, {own})" for n, own in schema.NODES.items()),
    *(f"CREATE REL TABLE {name} ({own})" for name, own in schema.RELATIONSHIPS.items()),
    _FACT_TABLE.format("KgNoFact"),  # a pattern must match some table
    "CREATE MACRO type(relationship) AS label(relationship)",
    f"CREATE (:KgMeta {{id: 'kg-builder', format: {FORMAT}}})",
)


class _Run:
    any_type = False

    def __init__(self, connection: ladybug.Connection) -> None:
        self._connection = connection

    def __call__(self, query: str, /, **parameters: Any) -> list[Row]:
        parts: Iterable[tuple[str, Row]] = [(query, parameters)]
        if query.startswith(EACH) and isinstance(parameters["rows"][0], dict):
            parts = packed(query, parameters["rows"])
        return [row for part in parts for row in _rows(self._connection, *part)]

    def delete(self, label: str, ids: list[str]) -> None:
        self(f"{EACH} MATCH (n:{label} {{id: row}}) DETACH DELETE n", rows=ids)

    def restore(self, label: str, ids: list[str]) -> list[str]:
        return []

    def retype(self, entities: list[Row]) -> None:
        """A node has one label here."""


class EmbeddedStore:
    def __init__(self, path: Path, read_only: bool = False, cache: int = CACHE_MEGABYTES) -> None:
        """Reading a file that does not exist gives an empty graph, and creates nothing."""
        path = path.resolve()
        self.location = str(path)
        self._readers: weakref.WeakSet[Generator[Row]] = weakref.WeakSet()
        self._writing = threading.Lock()
        self._idle = threading.Timer(_IDLE_SECONDS, self._when_idle)
        self._checkpointed = time.monotonic()
        self._connections: set[ladybug.Connection] = set()
        self._beginning = threading.Lock()  # of a transaction or a checkpoint
        self._erasing = None if read_only else Path(f"{path}.erase")
        self._disk_error: GraphError | None = None
        with ExitStack() as opened:
            try:
                self._database = _open(path, read_only, cache, opened)
            except filelock.Timeout as error:
                raise InUseError(
                    f"the graph at {path} is in use by another kg process, such as `kg serve`"
                ) from error
            except (OSError, RuntimeError, sqlite3.Error) as error:
                raise GraphError(f"cannot open the graph at {path}: {_line(error)}") from error
            opened.callback(self._close_database)
            self._prepare()
            self._opened = opened.pop_all()

    def read(self, query: str, parameters: Row) -> Iterator[Row]:
        def rows() -> Generator[Row]:
            with self._connection("BEGIN TRANSACTION READ ONLY") as connection:
                for row in _rows(connection, query, parameters):
                    yield {column: _plain(value) for column, value in row.items()}

        self._readers.add(reader := rows())
        return reader

    @contextmanager
    def transaction(self, patient: bool = False) -> Iterator[Run]:
        with self._writing:
            self._idle.cancel()
            if self._disk_error:  # what followed a torn entry of the log would be lost
                raise self._disk_error
            recent = time.monotonic() - self._checkpointed < _LOG_SECONDS
            self._checkpoint(_LONGEST_LOG if recent else _LOG_BYTES)
            with self._connection("BEGIN TRANSACTION") as connection:
                yield _Run(connection)
            self._idle = threading.Timer(_IDLE_SECONDS, self._when_idle)
            self._idle.daemon = True
            self._idle.start()

    def _when_idle(self) -> None:
        with self._writing, suppress(GraphError):  # the log keeps it all, and a write will tell
            if not (self._database.is_closed or self._disk_error):
                self._checkpoint(0)

    def _checkpoint(self, above: int) -> None:
        """Not beside an open query, for whose sake Ladybug would keep the log.

        If the next checkpoint then failed, it would replay that log twice, and never open again.
        """
        log, frozen = Path(f"{self.location}.wal"), Path(f"{self.location}.wal.checkpoint")
        if self._database.read_only or not log.exists() or log.stat().st_size <= above:
            return
        with ThreadPoolExecutor(1) as pool:
            with self._beginning:
                if self._connections:
                    return
                running = pool.submit(self._run, "CHECKPOINT")
                while not (running.done() or frozen.exists()):  # later queries do no harm
                    time.sleep(0.002)
            running.result()
        self._checkpointed = time.monotonic()

    @contextmanager
    def snapshot(self) -> Iterator[Ask]:
        with self._connection("BEGIN TRANSACTION READ ONLY") as connection:
            yield _Run(connection)

    def declare(self, predicates: Iterable[str]) -> None:
        if new := set(predicates) - self._tables():
            with self.transaction() as run:
                for predicate in sorted(new):
                    run(_FACT_TABLE.format(quoted(predicate)))

    def erase_on_close(self) -> None:
        if self._erasing:
            self._erasing.mkdir(exist_ok=True)  # on disk, so that a crash only puts it off

    def close(self) -> None:
        with self._writing, self._opened:
            self._idle.cancel()
            for reader in list(self._readers):  # a half-read result keeps the database open
                with suppress(ValueError):  # it is running in another thread
                    reader.close()
            folder, self._erasing = self._erasing, None
            if self._disk_error or not (folder and folder.exists()):
                return
            try:
                self._rewrite(folder)
            except (OSError, GraphError) as error:
                raise GraphError(
                    f"the graph is up to date, but removed text is still in {self.location}, "
                    f"and the next change will try again to erase it: {error}"
                ) from error
            finally:
                _empty(folder)
            folder.rmdir()

    def _close_database(self) -> None:
        """After a failed write, Ladybug's destructor would write again, and abort the process."""
        if self._disk_error:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._database))  # so it never runs
        else:
            self._database.close()

    def _rewrite(self, folder: Path) -> None:
        """Ladybug only marks rows as deleted, and does not clear the pages that it frees."""
        _empty(folder)
        old, new = Path(self.location), folder / "graph"
        with closing(EmbeddedStore(new)) as fresh:
            fresh.declare(self._tables())
            fresh._run("MATCH (m:KgMeta) DELETE m")
            copy_tables(self._run, fresh._run, folder)
        self._database.close()
        if any(Path(f"{path}{log}").exists() for path in (old, new) for log in _LOGS):
            raise GraphError("a query is still running, or the disk is full")
        shutil.copymode(old, new)
        with new.open("r+b") as file:
            os.fsync(file)
        new.replace(old)

    def _run(self, query: str, /, **parameters: Any) -> list[Row]:
        """Outside a transaction, as COPY must be. With two threads, a large COPY can deadlock."""
        try:
            with ladybug.Connection(self._database, 1) as connection:
                return list(_rows(connection, query, parameters))
        except RuntimeError as error:
            raise self._failure(error) from error

    def _prepare(self) -> None:
        if not self._tables():
            with self.transaction() as run:
                for statement in _SCHEMA:
                    run(statement)
        (meta,) = self.read("MATCH (m:KgMeta) RETURN m.format AS format", {})
        require_format(meta["format"], self.location)

    def _tables(self) -> set[str]:
        return {row["name"] for row in self.read(_TABLES, {})}

    @contextmanager
    def _connection(self, begin: str) -> Iterator[ladybug.Connection]:
        try:
            with (
                ExitStack() as listed,
                ladybug.Connection(self._database, _QUERY_THREADS) as connection,
            ):
                with self._beginning:
                    self._connections.add(connection)
                    listed.callback(self._connections.discard, connection)
                connection.execute(begin)
                try:
                    yield connection
                except BaseException:
                    with suppress(RuntimeError):  # a failed query has rolled back already
                        connection.execute("ROLLBACK")
                    raise
                connection.execute("COMMIT")
        except RuntimeError as error:
            raise self._failure(error) from error

    def _failure(self, error: RuntimeError) -> GraphError:
        if not str(error).startswith("IO exception"):  # whose own text names a wrong cause
            return GraphError(_line(error))
        self._disk_error = GraphError(
            f"cannot use the graph at {self.location}: the disk is full or failing. "
            "What was written is kept; make room, and start the command again"
        )
        return self._disk_error


def _open(path: Path, read_only: bool, cache: int, opened: ExitStack) -> ladybug.Database:
    def database() -> ladybug.Database:
        absent = read_only and not path.exists()
        if not absent:
            _lock(path, read_only, opened)
        return ladybug.Database(
            None if absent else path,
            read_only=read_only and not absent,
            buffer_pool_size=cache << 20,
            max_num_threads=_THREADS,
            auto_checkpoint=False,  # its failure would be reported as a commit's
            max_db_size=1 << 40,  # address space is reserved for this much
            throw_on_wal_replay_failure=False,  # a crash may cut the log's last entry
        )

    try:
        if not (found := database()).read_only:
            return found
        with ladybug.Connection(found) as connection:
            if list(_rows(connection, _TABLES, {})):
                return found
        found.close()
    except RuntimeError as error:
        if not (read_only and CHECKPOINTING in str(error)):
            raise
    opened.close()
    EmbeddedStore(path).close()  # only a writer can mend a creation or checkpoint cut short
    return database()


def _lock(path: Path, read_only: bool, opened: ExitStack) -> None:
    """Ladybug itself lets a reader in beside a writer, whose checkpoint may reuse its pages."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = filelock.ReadWriteLock(f"{path}.holder", blocking=False, is_singleton=False)
    opened.callback(lock.close)
    (lock.acquire_read if read_only else lock.acquire_write)(blocking=False)


def _empty(folder: Path) -> None:
    for file in folder.iterdir():
        file.unlink()


def _rows(connection: ladybug.Connection, query: str, parameters: Row) -> Iterator[Row]:
    result: Any = connection.execute(query, parameters)
    with result:
        yield from result.rows_as_dict()


def _plain(value: Any) -> Any:
    if type(value) in SCALARS:
        return value
    if isinstance(value, list):
        return list(map(_plain, value))
    if not isinstance(value, dict):
        return value
    if {"_NODES", "_RELS"} <= value.keys():
        return {"nodes": _plain(value["_NODES"]), "relationships": _plain(value["_RELS"])}
    if "_ID" in value:
        return {k: v for k, v in value.items() if v is not None and not k.startswith("_")}
    return {str(key): _plain(item) for key, item in value.items()}


def _line(error: Exception) -> str:
    return " ".join(str(error).split())
