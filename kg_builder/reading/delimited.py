"""CSV and TSV, with any usual separator."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from kg_builder.documents import Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading import limits
from kg_builder.reading.columns import HEADER_SEARCH, header_score, named_rows
from kg_builder.reading.rows import row_parts
from kg_builder.reading.text import decode

csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    source = decode(data)
    # csv.Sniffer goes by how often characters occur, which prose in the cells defeats.
    separator = max(",\t;|", key=lambda candidate: _fit(source, candidate, columns))
    yield from row_parts(named_rows(_grid(source, separator), columns), columns)


def _fit(source: str, separator: str, columns: Columns) -> tuple[int, int]:
    rows = csv.reader(io.StringIO(source[:200_000], newline=None), delimiter=separator)
    return max((header_score(row, columns) for row in islice(rows, HEADER_SEARCH)), default=(0, 0))


def _grid(source: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(source, newline=None)
    rows = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    try:
        return list(rows)
    except csv.Error as error:
        if separator == "\t":  # most programs write TSV without quoting
            return [line.split("\t") for line in lines.getvalue().split("\n")]
        raise UnreadableError(
            f"line {rows.line_num} has a stray or unclosed quote; double the quotes inside a cell"
        ) from error
