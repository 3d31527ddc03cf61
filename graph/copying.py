"""Copies a Ladybug database's live rows into another, through Parquet files."""

import glob
from collections.abc import Iterable
from pathlib import Path

from graph.errors import GraphError
from graph.store import Ask, quoted


def copy_tables(source: Ask, target: Ask, folder: Path) -> None:
    """`target` has the same tables, empty."""
    tables = source("CALL show_tables() RETURN name, type")
    for number, table in enumerate(sorted(tables, key=lambda table: table["type"] != "NODE")):
        name = quoted(table["name"])
        described = source(f"CALL table_info({_literal(table['name'])}) RETURN name")
        columns: Iterable[str] = (f"n.{quoted(column['name'])}" for column in described)
        match = f"MATCH (n:{name})"
        if table["type"] != "NODE":
            match, columns = f"MATCH (a)-[n:{name}]->(b)", ("a.id", "b.id", *columns)
        count = f"{match} RETURN count(*) AS n"
        if (expected := source(count))[0]["n"]:  # each COPY costs a checkpoint
            file = str(folder / f"{number}.parquet")
            source(f"COPY ({match} RETURN {', '.join(columns)}) TO {_literal(file)}")
            target(f"COPY {name} FROM {_literal(glob.escape(file))}")
            Path(file).unlink()
            if target(count) != expected:
                raise GraphError(f"the copy of table {name} is incomplete")


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
