"""Commands that move facts, or a whole graph, out to a file and back in."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import click

from kg_builder.cli.output import json_option, plain, print_rows, progress_bar
from kg_builder.cli.questions import read_only_graph, search
from kg_builder.errors import KgError

FORMATS = ("csv", "jsonl", "graphml", "dump")
_PROBLEMS_SHOWN = 50


@click.command(params=[p for p in search.params if p.name not in ("limit", "as_json")])
@click.option(
    "--format",
    "format_",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="A dump is the whole graph with its evidence.  [default: by the file's name, else jsonl]",
)
@click.option(
    "-o",
    "--output",
    default="-",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path),
    help="The file, in place of stdout. It is compressed if its name ends in .gz.",
)
def export(words: tuple[str, ...], format_: str | None, output: Path, **filters: Any) -> None:
    """Write all facts, those of a search, or a dump of the whole graph."""
    from graph import dumping, exporting
    from kg_builder.search.model import Query

    format_ = format_ or _format_of(output)
    query = Query(" ".join(words), **{name: value for name, value in filters.items() if value})
    if format_ == "dump" and query != Query():
        raise click.UsageError("a dump is of the whole graph; leave out the search")
    with read_only_graph() as graph:
        if format_ != "dump":
            facts = graph.facts() if query == Query() else graph.explorer.stream(query)
            _deliver(exporting.chunks(facts, format_), output, 0o666)
        elif graph.settings.neo4j_uri or graph.settings.graph_file.exists():
            with closing(dumping.dump(graph.store)) as lines:  # before the store closes
                _deliver(lines, output, 0o600)
        else:  # a backup that is run in the wrong folder must not replace a good one
            raise KgError("there is nothing to dump; set KG_DATA_DIR to the graph's folder")


def _format_of(output: Path) -> str:
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix[1:]
    if suffix in ("", "json", "ndjson"):
        return "jsonl"
    if suffix not in FORMATS:
        raise click.UsageError(f".{suffix} names no format; give --format {'|'.join(FORMATS)}")
    return suffix


def _deliver(chunks: Iterator[bytes], output: Path, mode: int) -> None:
    """A file is replaced only by a whole export."""
    whole = chain([next(chunks, b"")], chunks)
    if str(output) == "-" or (output.exists() and not output.is_file()):
        with click.open_file(output, "wb") as stream:
            stream.writelines(whole)
            stream.flush()
        return
    try:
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


@click.command("import")
@click.argument("file")
@click.option("--collection", help="A name that groups a table with other sources.")
@json_option
def import_(file: str, collection: str | None, as_json: bool) -> None:
    """Read a table of triples, or a dump. FILE may be - for a dump on stdin."""
    from kg_builder.importing import import_file
    from kg_builder.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph() as graph, progress_bar() as bar:
        task = bar.add_task("Documents", total=None)
        imported = import_file(
            graph.store,
            graph.settings,
            sys.stdin.buffer if file == "-" else file,
            collection,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    problems = imported.problems
    for problem in problems[:_PROBLEMS_SHOWN]:
        click.echo(plain(f"{click.format_filename(file)}: {problem}"), err=True)
    if len(problems) > _PROBLEMS_SHOWN:
        click.echo(f"… and {len(problems) - _PROBLEMS_SHOWN} more.", err=True)
    counts = {"documents": imported.documents, "statements": imported.statements}
    print_rows([{**counts, "failed": len(problems)}], as_json)
    sys.exit(1 if problems else 0)
