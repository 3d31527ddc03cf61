"""Finds files on disk and hands their bytes to the readers."""

import stat
from collections.abc import Iterator
from pathlib import Path

from kg_builder.documents import Columns, Part
from kg_builder.reading import limits
from kg_builder.reading.formats import read_bytes
from kg_builder.reading.litter import is_litter

SKIP = ".kgskip"


def find_files(path: Path) -> Iterator[Path]:
    """The path itself, or the files below it in order, but for those of subfolders marked SKIP.

    What cannot be listed is yielded as well, so that `read_file` reports why.
    """
    visited: set[Path] = set()
    pending = [path]
    while pending:
        current = pending.pop()
        try:
            names = {entry.name for entry in current.iterdir()}
        except OSError:
            yield current
            continue
        if SKIP in names and current != path:
            continue
        if (real := current.resolve()) not in visited:
            visited.add(real)
            kept = (name for name in names if not is_litter(name, names))
            pending += (current / name for name in sorted(kept, reverse=True))


def read_file(path: Path, columns: Columns = Columns()) -> Iterator[Part]:  # noqa: B008
    """Every document of a file. Failures are parts with an `error`, never exceptions."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            yield Part("", error="this folder cannot be listed; check its permissions")
        elif not stat.S_ISREG(status.st_mode):
            yield Part("", error="it is a pipe, socket or device; save its text to a file")
        elif status.st_size > limits.FILE_BYTES:
            yield Part("", error=limits.TOO_LARGE)
        else:
            yield from read_bytes(path.name, path.read_bytes(), columns)
    except OSError as error:
        yield Part("", error=f"it cannot be opened: {error.strerror}")
