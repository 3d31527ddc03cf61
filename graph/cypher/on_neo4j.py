"""A user's query on the Neo4j server."""

import re
from functools import cache
from typing import Any

import neo4j
from neo4j import exceptions
from neo4j.graph import Node, Path, Relationship

from graph.cypher.collecting import Element, collect
from graph.cypher.results import Result
from graph.errors import UnavailableError
from graph.guard import Checked
from graph.server import Neo4jStore

_PLACE = re.compile(r" ?\(line \d+, column \d+ \(offset: (\d+)\)\)")


@cache
def connect(uri: str, user: str, password: str) -> neo4j.Driver:
    return Neo4jStore(uri, user, password, read_only=True)._driver


def answer(driver: neo4j.Driver, query: Checked, limit: int, seconds: float) -> Result:
    try:
        with driver.session(default_access_mode=neo4j.READ_ACCESS) as session:
            # Explicit, which bars CALL … IN TRANSACTIONS, and never committed.
            transaction = session.begin_transaction(timeout=seconds)
            result = transaction.run(query.text, query.parameters)
            return collect(list(map(query.column, result.keys())), result, limit, _recognise)
    except exceptions.Neo4jError as error:
        raise _explained(error, query) from error
    except exceptions.DriverError as error:
        raise UnavailableError(f"Neo4j is unavailable: {error}") from error


def _recognise(value: Any) -> Any:
    if isinstance(value, Path):
        return {"nodes": list(value.nodes), "relationships": list(value.relationships)}
    if isinstance(value, Node):
        return Element(value.element_id, list(value.labels), value)
    if isinstance(value, Relationship):
        start, end = (node.element_id if node is not None else "" for node in value.nodes)
        return Element(value.element_id, [value.type], value, (start, end))
    return value


def _explained(error: exceptions.Neo4jError, query: Checked) -> Exception:
    code, message = error.code or "", error.message or ""
    if "TimedOut" in code:
        return TimeoutError()
    if "Memory" in code:
        return MemoryError()
    if isinstance(error, exceptions.TransientError) and "StackOverFlow" not in code:
        return UnavailableError(f"Neo4j is unavailable: {message}")
    place = _PLACE.search(message)
    cause = " ".join(message[: place.start() if place else None].split())
    offset = None
    if place:  # in Java's UTF-16 units
        before = query.text.encode("utf-16-le")[: 2 * int(place[1])]
        offset = len(before.decode("utf-16-le", errors="ignore"))
    return query.error(re.sub(": expected .{100,}", "", cause), offset)
