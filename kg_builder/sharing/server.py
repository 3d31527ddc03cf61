"""The holder's end: a listener on loopback, apart from the site and its threads.

Requests carry queries and finished documents. None names a file for this process to read, and
queries pass the same guard as a user's.
"""

import hmac
import json
import os
import secrets
import socketserver
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from decimal import Decimal
from http.server import BaseHTTPRequestHandler
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from graph import curating, forwarding, writing  # noqa: F401 (they register their writes)
from graph.errors import GraphError
from graph.guard import checked
from graph.store import Ask, Row
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.sharing.client import require_own
from kg_builder.sharing.holder import HOST, Address, announced

_ITEMS_A_LINE = 1_000


@contextmanager
def shared(graph: KnowledgeGraph) -> Iterator[None]:
    """Lets this user's other processes use the graph meanwhile. Neo4j needs no such help."""
    if graph.settings.neo4j_uri:
        yield
        return
    require_own(graph.store)
    with _Server(graph) as server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            address = Address(os.getpid(), server.server_address[1], server.secret)
            with announced(Path(graph.store.location), address):
                yield
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True  # `kg export | less` must not keep the server from stopping
    request_queue_size = 128

    def __init__(self, graph: KnowledgeGraph) -> None:
        super().__init__((HOST, 0), _Handler)
        self.graph, self.secret = graph, secrets.token_urlsafe()


class _Handler(BaseHTTPRequestHandler):
    """One for each connection."""

    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self._ask: Ask
        with suppress(ConnectionError), ExitStack() as self._held:
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """The client tells its own user what went wrong."""

    def do_POST(self) -> None:
        given = self.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(given, f"Bearer {self.server.secret}".encode()):
            return self.send_error(403)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/jsonl")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with closing(self._messages(body)) as messages:
            for message in messages:
                line = json.dumps(message, ensure_ascii=False, default=_plain).encode() + b"\n"
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        self.wfile.write(b"0\r\n\r\n")
        return None

    def _messages(self, body: bytes) -> Any:
        try:
            items = iter(self._requests()[self.path](**json.loads(body)) or ())
            while some := list(islice(items, _ITEMS_A_LINE)):
                yield some
        except GraphError as error:
            yield {"error": type(error).__name__, "arguments": error.args}
        except (KeyError, TypeError, ValueError) as error:
            why = f"the server cannot read this request ({type(error).__name__})"
            yield {"error": "", "arguments": [f"{why}; is it of another release?"]}
        else:
            yield {}

    def _requests(self) -> dict[str, Callable[..., Iterable[Any] | None]]:
        graph, store = self.server.graph, self.server.graph.store

        def read(query: str, parameters: Row) -> Iterable[Row]:
            safe = checked(query, parameters)
            return store.read(safe.text, safe.parameters)

        def snapshot() -> None:
            self._ask = self._held.enter_context(store.snapshot())

        def ask(query: str, parameters: Row) -> Iterable[Row]:
            safe = checked(query, parameters)
            return self._ask(safe.text, **safe.parameters)

        return {
            "/read": read,
            "/snapshot": snapshot,
            "/ask": ask,
            "/cypher": lambda **arguments: [graph.cypher(**arguments)],
            "/declare": store.declare,
            "/erase_on_close": store.erase_on_close,
            "/write": lambda **arguments: [forwarding.carry_out(store, **arguments)],
        }


def _plain(value: object) -> object:
    return int(value) if isinstance(value, Decimal) else to_jsonable_python(value)
