"""A table inside a document, as blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence

from kg_builder.documents import Block

_FIGURE = re.compile(r"[\d.]+ ?[(（][<\d.%]+[)）]|\d+\.\d+%?")


def row_blocks(rows: Iterable[Sequence[str]], page: int | None = None) -> Iterator[Block]:
    filled = (row for row in rows if any(cell.strip() for cell in row))
    for at, row in enumerate(filled):
        cells = (cell.strip().replace("|", "｜") for cell in row)
        # A table that goes on after a page break begins with figures, and has no header.
        is_header = at == 0 and not any(_FIGURE.fullmatch(cell.strip()) for cell in row)
        yield Block("row", " | ".join(cells), 0 if is_header else 1, page)
