"""CSV and TSV, with any usual separator."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from kg_builder.documents import Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading import limits
from kg_builder.reading.columns import HEADER_SEARCH, header_score, named_rows
from kg_builder.reading.rows import row_parts
from kg_builder.reading.text import decode

HeaderScore = Callable[[Sequence[str]], tuple[int, int]]

csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    cells = grid(data, lambda row: header_score(row, columns))
    yield from row_parts(named_rows(cells, columns), columns)


def grid(data: bytes, score: HeaderScore) -> list[list[str]]:
    """The cells, split at the separator that gives the best header by `score`."""
    source = decode(data)
    # csv.Sniffer goes by how often characters occur, which prose in the cells defeats.
    separator = max(",\t;|", key=lambda candidate: _fit(source, candidate, score))
    return _split(source, separator)


def _fit(source: str, separator: str, score: HeaderScore) -> tuple[int, int]:
    rows = csv.reader(io.StringIO(source[:200_000], newline=None), delimiter=separator)
    return max(map(score, islice(rows, HEADER_SEARCH)), default=(0, 0))


def _split(source: str, separator: str) -> list[list[str]]:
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
