"""The serving process, from binding the port to closing the graph."""

import logging
import os
import signal
import socket
from collections.abc import Sequence
from contextlib import closing

import click
import waitress

from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.settings import Settings
from kg_builder.sharing.server import shared
from web import deliveries
from web.access import is_loopback
from web.app import create_app
from web.background import BackgroundIngest
from web.views.documents import UPLOAD_BYTES

_THREADS = 24  # downloads and waiting Cypher queries each hold one for seconds


def run(settings: Settings, paths: Sequence[str], host: str, port: int) -> None:
    for path in paths:
        if not os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111 (Path can raise)
            raise KgError(f"{click.format_filename(path)}: no such file or folder")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of each waiting request
    with (
        _listen(host, port, has_token=bool(settings.token)) as listener,
        KnowledgeGraph(settings) as graph,
        shared(graph),
        closing(BackgroundIngest(graph)) as ingest,
    ):
        address, port = listener.getsockname()[:2]
        app = create_app(graph, ingest, loopback=is_loopback(address))
        server = waitress.create_server(
            app, sockets=[listener], threads=_THREADS, max_request_body_size=UPLOAD_BYTES
        )
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _interrupt)
        shown = f"[{address}]" if ":" in address else address
        click.echo(f"Serving on http://{shown}:{port}/ (Ctrl-C stops it)", err=True)
        graph.explorer.prepare()
        for delivery in deliveries.waiting(settings):
            ingest.receive(delivery)
        if paths:
            ingest.submit(lambda progress: graph.ingest(*paths, progress=progress))
        server.run()
        server.close()


def _listen(host: str, port: int, has_token: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (has_token or is_loopback(str(address[0]))):
            raise KgError(f"other machines can reach {host}; set KG_TOKEN to a long random secret")
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise KgError(
            f"cannot listen on {host}:{port}: {cause}; choose another --host or --port"
        ) from error


def _interrupt(*_: object) -> None:
    """Ends waitress's loop. A second signal kills at once, which both stores survive."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    raise KeyboardInterrupt
