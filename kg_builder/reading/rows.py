"""Tables in which each row is a document."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kg_builder.documents import Block, Columns, Part
from kg_builder.reading.assembly import assemble
from kg_builder.reading.cleaning import tidy
from kg_builder.reading.columns import OVERFLOW, Layout, choose_columns
from kg_builder.reading.dates import parse_date
from kg_builder.reading.text import text_blocks
from kg_builder.reading.words import POSITION_COLUMNS, fold

Row = Mapping[str, str]


def row_parts(rows: Sequence[Row], columns: Columns) -> Iterator[Part]:
    layout = choose_columns(rows, columns)
    groups: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        groups[tidy(row.get(layout.id, "")) if layout.id else ""][_digest(row)] = row
    for identifier, group in groups.items():
        for digest, row in group.items():
            # Rows that share an id are all kept, and none is "the first": order must not matter.
            key = identifier if identifier and len(group) == 1 else f"{identifier}~{digest}"
            yield replace(_part(row, layout), key="#" + key.removeprefix("~"))


def _digest(row: Row) -> str:
    cells = sorted((fold(name), tidy(value)) for name, value in row.items() if value.strip())
    content = [cell for cell in cells if cell[0] not in POSITION_COLUMNS]
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]


def _part(row: Row, layout: Layout) -> Part:
    if extra := tidy(row.get(OVERFLOW, "")):
        cause = f"the row has more cells than the header ({extra[:20]})"
        return Part("", error=f"{cause}; put quotes around cells that hold the separator")
    filled = [name for name in layout.text if row.get(name, "").strip()]
    if not filled:
        return Part("", error=f"the row has nothing in {', '.join(layout.text)}")
    title = row.get(layout.title, "").strip() if layout.title else ""
    blocks = [Block("heading", title, 1)]
    for name in filled:
        if len(layout.text) > 1:
            blocks.append(Block("heading", name, 2))
        blocks += text_blocks(row[name])
    part = assemble(blocks)
    metadata = tuple((name, value) for name in layout.others if (value := tidy(row.get(name, ""))))
    date = parse_date(row.get(layout.date, "")) if layout.date else None
    return replace(part, date=date or part.date, metadata=metadata)
