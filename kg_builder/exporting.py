"""`kg export`: facts or a dump, into a file that only a whole export replaces."""

import gzip
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING

from graph import dumping, exporting
from kg_builder.errors import KgError, UsageError
from kg_builder.search.model import Query
from kg_builder.settings import Settings

if TYPE_CHECKING:
    from kg_builder.knowledge_graph import KnowledgeGraph

FORMATS = (*exporting.MEDIA_TYPES, "dump")

_LEAST_CACHE = 192  # megabytes


def frugal(settings: Settings) -> Settings:
    """For a process that only exports: it would fill any cache, and a large one saves no time."""
    if "cache_megabytes" in settings.model_fields_set or not settings.graph_file.exists():
        return settings
    megabytes = max(_LEAST_CACHE, (settings.graph_file.stat().st_size >> 20) // 10)
    return settings.model_copy(update={"cache_megabytes": min(megabytes, settings.cache_megabytes)})


def export(graph: "KnowledgeGraph", output: Path | IO[bytes], format_: str, query: Query) -> None:
    """Without a format, the file's name gives it."""
    format_ = format_ or _format_of(output.name if isinstance(output, Path) else "")
    if format_ not in FORMATS:
        raise UsageError(f"{format_} is no format of an export; choose {', '.join(FORMATS)}")
    if format_ == "dump" and query != Query():
        raise UsageError("a dump is of the whole graph; leave out the search")
    is_absent = not (graph.settings.neo4j_uri or graph.settings.graph_file.exists())
    if is_absent and (format_ == "dump" or (isinstance(output, Path) and output.is_file())):
        # A backup that is run in the wrong folder must not replace a good one.
        raise KgError("there is nothing to export; set KG_DATA_DIR to the graph's folder")
    if format_ != "dump":
        _deliver(exporting.chunks(graph.explorer.stream(query), format_), output, 0o666)
    else:
        with closing(dumping.dump(graph.store)) as lines:  # before the store closes
            _deliver(lines, output, 0o600)


def _format_of(name: str) -> str:
    suffix = Path(name.lower().removesuffix(".gz")).suffix[1:]
    return "jsonl" if suffix in ("", "json", "ndjson") else suffix


def _deliver(chunks: Iterator[bytes], output: Path | IO[bytes], mode: int) -> None:
    whole = chain([next(chunks, b"")], chunks)
    if not isinstance(output, Path):
        output.writelines(whole)
        output.flush()
        return
    try:
        if output.exists() and not output.is_file():  # a pipe or a device
            with output.open("wb") as stream:
                stream.writelines(whole)
        else:
            _replace(output.resolve(), whole, mode, packed=output.suffix.lower() == ".gz")
    except OSError as error:
        raise KgError(f"cannot write {output}: {error.strerror}") from error


def _replace(path: Path, chunks: Iterable[bytes], mode: int, packed: bool) -> None:
    partial = path.with_name(f".kg-export-{os.urandom(4).hex()}")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.exists():
                shutil.copymode(path, partial)
            if packed:
                with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packing:
                    packing.writelines(chunks)
            else:
                file.writelines(chunks)
            file.flush()
            os.fsync(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
