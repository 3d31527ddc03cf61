"""What a user's query gives, the same on both stores."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from graph.errors import GraphError

ROWS = 10_000  # unless the caller asks for another number
CHARACTERS = 50_000_000  # of all rows together, as JSON


class QueryError(GraphError):
    """The query is refused, wrong, or over a limit. Lines and columns count from 1."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message, line, column)
        self.message, self.line, self.column = message, line, column

    def __str__(self) -> str:
        return self.message + (f" (line {self.line}, column {self.column})" if self.line else "")

    @classmethod
    def at(cls, message: str, query: str, offset: int) -> "QueryError":
        before = query[:offset].split("\n")
        return cls(message, len(before), len(before[-1]) + 1)


@dataclass(frozen=True, slots=True)
class Node:
    """An entity has its own id, name and type. Another node's type is its label."""

    id: str
    label: str
    name: str
    type: str


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    target: str
    type: str
    properties: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Result:
    """Rows hold JSON values, with a node or a relationship as its properties.

    `nodes` are those in the rows, and `edges` the relationships in the rows that join two of them.
    """

    columns: list[str]
    rows: list[dict[str, Any]]
    cut: bool  # whether the query has more rows than these
    nodes: list[Node]
    edges: list[Edge]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Warns if the result is cut, as a loop over it never looks at `cut`."""
        if self.cut:
            warnings.warn(f"the result is cut after {len(self.rows):,} rows", stacklevel=2)
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)
