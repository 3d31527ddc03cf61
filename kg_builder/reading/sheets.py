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
    workbook = _open(data)
    is_empty = True
    for name in _worksheets(workbook):
        try:
            grid = _grid(workbook, name)
            if not any(map(any, grid)):
                continue
            for part in row_parts(named_rows(grid, columns), columns):
                yield replace(part, key=f"!{name}{part.key}")
        except Exception as error:
            yield Part(f"!{name}", error=describe(error))
        is_empty = False
    if is_empty:
        raise UnreadableError("it is empty: it holds no rows")


def grids(data: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sheet's name and cells, from A1 so that a message can give a row's number."""
    workbook = _open(data)
    return ((name, _grid(workbook, name, trim=False)) for name in _worksheets(workbook))


def _open(data: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise UnreadableError("it is encrypted; save a copy without the password") from error


def _worksheets(workbook: CalamineWorkbook) -> list[str]:
    return [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]


def _grid(workbook: CalamineWorkbook, name: str, trim: bool = True) -> list[list[str]]:
    rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=trim)
    return [list(map(_text, row)) for row in rows]


def _text(cell: object) -> str:
    """As the cell would be saved in a CSV file."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
