"""The Neo4j store, through the official driver."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import neo4j
from neo4j import exceptions
from neo4j.graph import Entity, Path

from graph import ownership
from graph.errors import GraphError, UnavailableError
from graph.model import FORMAT
from graph.store import SCALARS, Ask, Row, Run, require_format

_WRITE_SECONDS = 300  # so that a writer that is frozen or cut off loses the lock
_INDEXES = {
    f"kg_{label.lower().removeprefix('kg')}_{key}": f"(n:{label}) ON (n.{key})"
    for label, keys in {
        "KgSource": ["file", "document", "fingerprint", "kind"],
        "KgStatement": ["fact"],
        "KgClaim": ["file", "job"],
        "Entity": ["id", "name"],  # for users' queries
    }.items()
    for key in keys
}
_SCHEMA = (
    *(
        f"CREATE CONSTRAINT kg_{name.lower()} IF NOT EXISTS FOR (n:Kg{name}) REQUIRE n.id IS UNIQUE"
        for name in ("Meta", "Decision", "Claim", *ownership.LABELS)
    ),
    *(f"CREATE INDEX {name} IF NOT EXISTS FOR {on}" for name, on in _INDEXES.items()),
    # Only those on our own labels: others may be long in the making, or have failed.
    *(f"CALL db.awaitIndex('{name}')" for name, on in _INDEXES.items() if ":Kg" in on),
    f"MERGE (m:KgMeta {{id: 'kg-builder'}}) ON CREATE SET m.format = {FORMAT}",
)
# Writers queue for this one lock. So they cannot deadlock on shared entities, and each counts
# a fact's statements while no other changes them.
_LOCK = "MATCH (m:KgMeta {id: 'kg-builder'}) SET m.locked = true REMOVE m.locked"
_REMOVED = "MATCH (n:KgRemoved) RETURN count(n) AS n"
_GIVEN_UP = ("TimedOut", "LockClientStopped")
_UNAVAILABLE = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.TransientError)


class Neo4jStore:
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
            self._conflicts = {} if read_only else self._checked_constraints()
            if not (found or read_only):
                with self._errors():
                    for statement in _SCHEMA:
                        self._set_up(statement)
        except GraphError:
            self.close()
            raise

    def _set_up(self, statement: str) -> None:
        """Of processes that start at once, `IF NOT EXISTS` can let several through."""
        try:
            self._driver.execute_query(statement)  # it retries after a deadlock
        except exceptions.ClientError as error:
            if not (error.code or "").endswith("AlreadyExists"):
                raise

    def _checked_constraints(self) -> dict[str, str]:
        conflicts = ownership.conflicts(self.read(ownership.CONSTRAINTS, {}))
        ownership.refuse_conflicts(conflicts, ownership.LABELS)
        return conflicts

    def read(self, query: str, parameters: Row) -> Iterator[Row]:
        with self._errors(), self._driver.session(default_access_mode=neo4j.READ_ACCESS) as session:
            yield from _rows(session.run(ownership.confined(query), parameters))

    @contextmanager
    def transaction(self, patient: bool = False) -> Iterator[Run]:
        with (
            self._errors(writing=True),
            self._driver.session(fetch_size=-1) as session,
            session.begin_transaction(timeout=0 if patient else _WRITE_SECONDS) as transaction,
        ):

            def run(query: str, /, **parameters: Any) -> list[Row]:
                return list(_rows(transaction.run(query, parameters)))

            run(_LOCK)
            yield ownership.SharedRun(run, self._conflicts, run(_REMOVED)[0]["n"] > 0)

    def snapshot(self) -> AbstractContextManager[Ask]:
        return self.transaction(patient=True)

    def declare(self, predicates: Iterable[str]) -> None:
        """Neo4j needs no declarations."""

    def erase_on_close(self) -> None:
        """Only the server's administrator can clear its files and transaction logs."""

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def _errors(self, writing: bool = False) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError as error:
            raise GraphError(f"Neo4j at {self.location} refused the user or password") from error
        except _UNAVAILABLE as error:
            raise UnavailableError(
                f"Neo4j at {self.location} is unavailable: {_line(error)}"
            ) from error
        except exceptions.Neo4jError as error:
            if writing and any(word in (error.code or "") for word in _GIVEN_UP):
                raise UnavailableError(
                    f"Neo4j at {self.location} gave up a write after {_WRITE_SECONDS} seconds; "
                    "another writer or a dump may be holding the graph"
                ) from error
            raise GraphError(_line(error)) from error
        except (exceptions.DriverError, ValueError) as error:
            raise GraphError(f"cannot use Neo4j at {self.location}: {_line(error)}") from error


def _rows(result: neo4j.Result) -> Iterator[Row]:
    names = result.keys()
    for record in result:
        yield dict(zip(names, map(_plain, record), strict=True))


def _plain(value: Any) -> Any:
    if type(value) in SCALARS:
        return value
    if isinstance(value, Path):
        return {"nodes": _plain(value.nodes), "relationships": _plain(value.relationships)}
    if isinstance(value, Entity | dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if type(value) in (list, tuple) else value


def _line(error: Exception) -> str:
    return str(getattr(error, "message", None) or error).splitlines()[0]
