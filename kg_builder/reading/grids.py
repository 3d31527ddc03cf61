"""A table inside a document, as blocks."""

from collections.abc import Iterable, Iterator, Sequence

from kg_builder.documents import Block


def row_blocks(rows: Iterable[Sequence[str]], page: int | None = None) -> Iterator[Block]:
    filled = (row for row in rows if any(cell.strip() for cell in row))
    for at, row in enumerate(filled):
        cells = (cell.strip().replace("|", "｜") for cell in row)
        yield Block("row", " | ".join(cells), min(at, 1), page)
