"""The store as another process sees it. Commands run on it unchanged.

It uses `http.client`, which knows nothing of the proxies that the environment names.
"""

import http.client
import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NoReturn

from pydantic_core import to_json

from graph.cypher.results import QueryError
from graph.errors import GraphError, MissingDocumentError
from graph.store import Ask, Row, Store
from kg_builder.sharing.holder import HOST, Address, in_use

_ERRORS = {error.__name__: error for error in (QueryError, MissingDocumentError)}


class RemoteStore:
    def __init__(self, graph_file: Path, address: Address, read_only: bool) -> None:
        self.location = str(graph_file)
        self._address, self._read_only = address, read_only
        self._in_use = in_use(graph_file, address.pid)

    def read(self, query: str, parameters: Row) -> Iterator[Row]:
        return self.call("read", query=query, parameters=parameters)

    @contextmanager
    def snapshot(self) -> Iterator[Ask]:
        """The server keeps it for as long as this connection lasts."""
        with self._connection() as connection:
            list(self._exchange(connection, "snapshot", {}))
            yield lambda query, /, **parameters: list(
                self._exchange(connection, "ask", {"query": query, "parameters": parameters})
            )

    def transaction(self, patient: bool = False) -> NoReturn:
        self.refuse()

    def refuse(self) -> NoReturn:
        raise GraphError(f"{self._in_use}; stop that first, or use its site")

    def declare(self, predicates: Iterable[str]) -> None:
        self._change("declare", predicates=list(predicates))

    def erase_on_close(self) -> None:
        self._change("erase_on_close")

    def forward(self, name: str, arguments: Row) -> Any:
        return self._change("write", name=name, arguments=arguments)[0]

    def close(self) -> None:
        """Each request has a connection of its own."""

    def call(self, request: str, /, **arguments: Any) -> Iterator[Any]:
        with self._connection() as connection:
            yield from self._exchange(connection, request, arguments)

    def _change(self, request: str, /, **arguments: Any) -> list[Any]:
        if self._read_only:
            raise GraphError(f"the graph at {self.location} was opened read-only")
        return list(self.call(request, **arguments))

    def _connection(self) -> closing[http.client.HTTPConnection]:
        return closing(http.client.HTTPConnection(HOST, self._address.port))

    def _exchange(
        self, connection: http.client.HTTPConnection, request: str, arguments: Row
    ) -> Iterator[Any]:
        """The answer is JSON Lines: lists of items, then the outcome. Else it was cut off."""
        gone = f"the server that held the graph at {self.location} has stopped; try again"
        headers = {"Authorization": f"Bearer {self._address.secret}"}
        try:
            body = to_json(arguments, fallback=list)
        except ValueError as error:
            raise GraphError(f"cannot send this to the graph: {error}") from error
        outcome = None
        try:
            connection.request("POST", f"/{request}", body, headers)
            with connection.getresponse() as response:
                for message in map(json.loads, response if response.status == 200 else ()):
                    if isinstance(message, list):
                        yield from message
                    else:
                        outcome = message
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise GraphError(gone) from error
        if outcome is None:
            raise GraphError(gone)
        if outcome:
            raise _ERRORS.get(outcome["error"], GraphError)(*outcome["arguments"])


def require_own(store: Store) -> None:
    """For what only the holder may do."""
    if isinstance(store, RemoteStore):
        store.refuse()
