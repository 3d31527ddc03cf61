"""What a store provides. Everything else in this package is written once, on top of it."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

from graph.errors import GraphError
from graph.model import FORMAT

Row = dict[str, Any]

EACH = "UNWIND $rows AS row "  # begins a query that does the same for each of many rows
CACHE_MEGABYTES = 768  # of the embedded store; Ladybug would take 80% of the machine's memory
SCALARS = frozenset({str, int, float, bool, type(None)})


class Ask(Protocol):
    def __call__(self, query: str, /, **parameters: Any) -> list[Row]: ...


class Run(Ask, Protocol):
    """Runs the queries of a writing transaction."""

    any_type: bool  # whether a relationship can be created with a type that a row gives

    def delete(self, label: str, ids: list[str]) -> None:
        """The nodes, with the product's relationships from them."""

    def restore(self, label: str, ids: list[str]) -> list[str]:
        """Of nodes about to be created, takes back those that `delete` had to leave standing."""

    def retype(self, entities: list[Row]) -> None:
        """The type of each `id` has changed from `old`, which may be null, to `new`."""


class Store(Protocol):
    location: str

    def read(self, query: str, parameters: Row) -> Iterator[Row]:
        """One of the product's own queries, read-only. Nodes and edges come as their properties."""

    def transaction(self, patient: bool = False) -> AbstractContextManager[Run]:
        """All or nothing, and one at a time, across all processes.

        A server ends one that takes minutes, unless it is `patient`.
        """

    def snapshot(self) -> AbstractContextManager[Ask]:
        """For reading queries that must all see one state. On Neo4j, writers wait meanwhile."""

    def declare(self, predicates: Iterable[str]) -> None:
        """Makes these relationship types usable, also by a query that will find none of them."""

    def erase_on_close(self) -> None:
        """Has what is deleted by then cleared from the store's files too, if the store can."""

    def close(self) -> None: ...


def quoted(name: str) -> str:
    """A predicate as a relationship type, which Cypher cannot take as a parameter."""
    if not name or set(name) & set("`\\\t\0"):
        raise GraphError(f"{name!r} cannot be a predicate: it has a backtick, backslash or tab")
    return f"`{name}`"


def require_format(found: int, location: str) -> None:
    if found != FORMAT:
        raise GraphError(
            f"the graph at {location} has format {found}; upgrade kg-builder to use it"
        )
