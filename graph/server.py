"""The Neo4j store, through the official driver."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import neo4j
from neo4j import exceptions
from neo4j.graph import Entity, Path

from graph.errors import GraphError, UnavailableError
from graph.model import FORMAT
from graph.store import Ask, Row, Run, require_format

_SCHEMA = (
    *(
        f"CREATE CONSTRAINT kg_{label.lower()} IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE"
        for label in (
            *("KgMeta", "Source", "Document", "Entity", "Statement", "KgDecision", "KgClaim"),
        )
    ),
    *(
        f"CREATE INDEX kg_{label.lower()}_{key} IF NOT EXISTS FOR (n:{label}) ON (n.{key})"
        for label, key in [
            ("Source", "file"),
            ("Source", "document"),
            ("Source", "fingerprint"),
            ("KgClaim", "file"),
            ("KgClaim", "job"),
            ("Statement", "document"),
            ("Statement", "fact"),
        ]
    ),
    "CALL db.awaitIndexes()",
    f"MERGE (m:KgMeta {{id: 'kg-builder'}}) ON CREATE SET m.format = {FORMAT}",
)
# Writers queue for this one lock. So they cannot deadlock on shared entities, and each counts
# a fact's statements while no other changes them.
_LOCK = "MATCH (m:KgMeta {id: 'kg-builder'}) SET m.locked = true REMOVE m.locked"
_UNAVAILABLE = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.TransientError)


class Neo4jStore:
    type_labels = True

    def __init__(self, uri: str, user: str, password: str, read_only: bool = False) -> None:
        self.location = uri
        with self._errors():
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(user, password),
                connection_timeout=5,
                liveness_check_timeout=5,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        try:
            found = list(self.read("MATCH (m:KgMeta) RETURN m.format AS format", {}))
            if found:
                require_format(found[0]["format"], uri)
            elif not read_only:
                with self._errors():
                    for statement in _SCHEMA:
                        self._driver.execute_query(statement)  # retries if others do so at once
        except GraphError:
            self.close()
            raise

    def read(self, query: str, parameters: Row, seconds: float | None = None) -> Iterator[Row]:
        with self._errors(), self._driver.session(default_access_mode=neo4j.READ_ACCESS) as session:
            for record in session.run(neo4j.Query(query, timeout=seconds), parameters):
                yield _plain(dict(record))

    @contextmanager
    def transaction(self) -> Iterator[Run]:
        with self._errors(), self._driver.session() as session, session.begin_transaction() as tx:
            tx.run(_LOCK).consume()
            yield lambda query, /, **parameters: tx.run(query, parameters).data()

    def snapshot(self) -> AbstractContextManager[Ask]:
        return self.transaction()

    def declare(self, predicates: Iterable[str]) -> None:
        """Neo4j needs no declarations."""

    def erase_on_close(self) -> None:
        """Only the server's administrator can clear its files and transaction logs."""

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError as error:
            raise GraphError(f"Neo4j at {self.location} refused the user or password") from error
        except _UNAVAILABLE as error:
            raise UnavailableError(
                f"Neo4j at {self.location} is unavailable: {_line(error)}"
            ) from error
        except exceptions.Neo4jError as error:
            timed_out = "TimedOut" in (error.code or "")
            raise GraphError("the query ran out of time" if timed_out else _line(error)) from error
        except (exceptions.DriverError, ValueError) as error:
            raise GraphError(f"cannot use Neo4j at {self.location}: {_line(error)}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return {"nodes": _plain(value.nodes), "relationships": _plain(value.relationships)}
    if isinstance(value, Entity | dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if type(value) in (list, tuple) else value


def _line(error: Exception) -> str:
    return str(getattr(error, "message", None) or error).splitlines()[0]
