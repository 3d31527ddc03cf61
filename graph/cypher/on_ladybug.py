"""A user's query on the embedded store's file, from a process other than the one that holds it."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import ladybug

from graph.cypher.collecting import Element, collect
from graph.cypher.results import QueryError, Result
from graph.embedded import CHECKPOINTING, EmbeddedStore
from graph.errors import GraphError, InUseError
from graph.guard import Checked

_BUFFER_POOL = 1 << 30
_INTERNAL = {"_ID", "_LABEL", "_SRC", "_DST"}
_PLACE = re.compile(r"\(line: (\d+), offset: (\d+)\)")
_UNKNOWN = re.compile(r"(?:Variable|Table|function|Cannot find property) (\S+) ")


@cache
def connect(file: str) -> ladybug.Database:
    """Takes no lock and writes nothing. It shows the graph as it is now, not what comes later."""
    if not Path(file).exists():
        return EmbeddedStore(Path(file), read_only=True)._database
    try:
        return ladybug.Database(
            file,
            read_only=True,
            buffer_pool_size=_BUFFER_POOL,
            max_db_size=1 << 40,
            throw_on_wal_replay_failure=False,  # the holder may be writing the log's last entry
        )
    except RuntimeError as error:
        kind = InUseError if CHECKPOINTING in str(error) else GraphError
        raise kind(f"cannot open the graph at {file}: {error}") from error


def answer(database: ladybug.Database, query: Checked, limit: int, seconds: float) -> Result:
    try:
        with ladybug.Connection(database) as connection:
            connection.set_query_timeout(round(seconds * 1000))
            with _execute(connection, query, limit) as result:
                columns = list(map(query.column, result.get_column_names()))
                if len(set(columns)) < len(columns):
                    raise QueryError("two columns have the same name; rename one with AS")
                return collect(columns, result, limit, _recognise)
    except RuntimeError as error:
        raise _explained(str(error), query) from error


def _execute(connection: ladybug.Connection, query: Checked, limit: int) -> Any:
    """Ladybug gathers all rows before it gives the first, so it is told how many are wanted."""
    if not re.search(r"(?i)\b(ORDER|SKIP|UNION)\b", query.text):
        try:
            return connection.execute(f"{query.text} LIMIT {limit + 1:d}", query.parameters)
        except RuntimeError as error:
            if not str(error).startswith("Parser exception"):  # a limit of its own, or a mistake
                raise
    return connection.execute(query.text, query.parameters)


def _recognise(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if {"_NODES", "_RELS"} <= value.keys():
        return {"nodes": value["_NODES"], "relationships": value["_RELS"]}
    if not {"_ID", "_LABEL"} <= value.keys():
        return value
    if value["_ID"] is None:
        return None
    ends = (str(value["_SRC"]), str(value["_DST"])) if "_SRC" in value else None
    own = {name: item for name, item in value.items() if name not in _INTERNAL}
    return Element(str(value["_ID"]), [value["_LABEL"]], own, ends)


def _explained(message: str, query: Checked) -> Exception:
    if message == "Interrupted.":
        return TimeoutError()
    if message.startswith("Buffer manager exception") or "bad_alloc" in message:
        return MemoryError()
    if place := _PLACE.search(message):
        lines = query.text.split("\n")[: int(place[1]) - 1]
        offset = sum(len(line) + 1 for line in lines) + int(place[2])
        return query.error("syntax error", offset)
    cause = " ".join(re.sub(r"^\w+ exception: ", "", message).split())
    unknown = _UNKNOWN.match(cause)
    cause = re.sub(r"^Table (\S+) does not exist", r"The graph has no label or type \1", cause)
    return query.error(cause, name=unknown[1] if unknown else "")
