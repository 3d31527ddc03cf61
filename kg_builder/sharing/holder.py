"""Which process holds the embedded store, and whether it answers for others."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

HOST = "127.0.0.1"


@dataclass(frozen=True, slots=True)
class Address:
    pid: int
    port: int
    secret: str


@contextmanager
def announced(graph_file: Path, address: Address) -> Iterator[None]:
    """In a file beside the graph, which only its owner can read."""
    descriptor, draft = tempfile.mkstemp(dir=graph_file.parent)  # mode 0600
    with os.fdopen(descriptor, "w") as file:
        json.dump(asdict(address), file)
    note = Path(draft).replace(_note(graph_file))
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def address_of(graph_file: Path) -> Address | None:
    """A killed server leaves its file behind, and its port may be another program's by now."""
    with suppress(OSError, ValueError, TypeError, psutil.Error):
        address = Address(**json.loads(_note(graph_file).read_bytes()))
        sockets = psutil.Process(address.pid).net_connections("tcp4")
        if any(s.status == psutil.CONN_LISTEN and s.laddr == (HOST, address.port) for s in sockets):
            return address
    return None


def in_use(graph_file: Path, pid: int | None = None) -> str:
    """Names the processes that have the file open, as far as this user may see them."""
    names = []
    for process in psutil.process_iter() if pid is None else [psutil.Process(pid)]:
        with suppress(psutil.Error):
            if pid or (_may_be_ours(process) and _has_open(process, f"{graph_file}.holder")):
                names.append(_name(process))
    return f"the graph at {graph_file} is in use by {' and '.join(names) or 'another kg process'}"


def _note(graph_file: Path) -> Path:
    return Path(f"{graph_file}.server")


def _may_be_ours(process: psutil.Process) -> bool:
    return "python" in Path(process.exe()).name.lower()


def _has_open(process: psutil.Process, file: str) -> bool:
    return any(opened.path == file for opened in process.open_files())


def _name(process: psutil.Process) -> str:
    """The program and its command, but no further argument, which may be private."""
    if process.pid == os.getpid():
        return "another KnowledgeGraph of this process"
    python, *words = [Path(word).name for word in process.cmdline()] or [process.name()]
    program, *rest = [word for word in words if not word.startswith("-")] or [python]
    if Path(program).stem in ("kg", "kg_builder"):
        program = " ".join(["kg", *rest[:1]])
    return f"`{python if '-c' in words[:1] else program}` (process {process.pid})"
