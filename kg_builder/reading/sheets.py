"""Workbooks. Each sheet is a table of its own."""

import datetime
import io
from collections.abc import Iterator
from dataclasses import replace

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum

from kg_builder.documents import Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading.columns import named_rows
from kg_builder.reading.isolation import describe
from kg_builder.reading.rows import row_parts


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError("it is encrypted; save a copy without the password") from error
    is_empty = True
    for name in (s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
        try:
            grid = [list(map(_text, row)) for row in workbook.get_sheet_by_name(name).to_python()]
            if not any(map(any, grid)):
                continue
            for part in row_parts(named_rows(grid, columns), columns):
                yield replace(part, key=f"!{name}{part.key}")
        except Exception as error:
            yield Part(f"!{name}", error=describe(error))
        is_empty = False
    if is_empty:
        raise UnreadableError("it is empty: it holds no rows")


def _text(cell: object) -> str:
    """As the cell would be saved in a CSV file."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
