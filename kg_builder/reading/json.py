"""JSON and JSON Lines: each object is a row."""

import json
from collections.abc import Iterator

from kg_builder.documents import Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading.cleaning import tidy
from kg_builder.reading.rows import row_parts
from kg_builder.reading.text import decode
from kg_builder.reading.words import TEXT_COLUMNS, fold

# Numbers stay as written, since ids are compared as text.
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False
)


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    found, problem = rows(data, columns)
    yield from row_parts(found, columns)
    if problem:
        yield Part("#invalid", error=problem)


def rows(data: bytes, columns: Columns) -> tuple[list[dict[str, str]], str | None]:
    """And which lines are broken. Either suffix is given to either format: the content decides."""
    source, problem = decode(data), None
    try:
        values = [_DECODER.decode(source)]
    except json.JSONDecodeError as error:
        values, broken = _lines(source)
        if len(broken) > len(values) or not values:
            raise UnreadableError(f"it is not valid JSON: {error}") from error
        if broken:
            lines = ", ".join(map(str, broken[:10])) + (", …" if len(broken) > 10 else "")
            problem = f"not valid JSON in line {lines}; the other lines were read"
    else:
        values = _records(values[0], columns)
    return [row for value in values if (row := _flatten(value))], problem


def _lines(source: str) -> tuple[list[object], list[int]]:
    values, broken = [], []
    # Not splitlines(), which also breaks at characters that JSON allows inside strings.
    for number, line in enumerate(source.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        try:
            values += [_DECODER.decode(line)] if line.strip() else []
        except json.JSONDecodeError:
            broken.append(number)
    return values, broken


def _records(value: object, columns: Columns) -> list[object]:
    """The rows of a value: itself, its items, or those of the list that it wraps."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        wanted = {fold(name) for name in columns.text} if columns.text else TEXT_COLUMNS
        if any(fold(name) in wanted and isinstance(value[name], str) for name in value):
            return [value]
        nested = {name: inner for name, inner in value.items() if isinstance(inner, dict)}
        if len(nested) == len(value) > 1 and len({frozenset(row) for row in nested.values()}) == 1:
            return [{"id": name, **row} for name, row in nested.items()]
        lists = [
            rows
            for inner in value.values()
            if isinstance(inner, list | dict)
            and (rows := _records(inner, columns)) != [inner]
            and any(isinstance(row, dict) for row in rows)
        ]
        if lists and not any(isinstance(inner, str) and "。" in inner for inner in value.values()):
            return [row for rows in lists for row in rows]
    return [value]


def _flatten(value: object, name: str = "") -> dict[str, str]:
    """Nested fields get dotted names, and a list's items a line each."""
    if isinstance(value, dict):
        prefix = f"{name}." if name else ""
        return {
            path: text
            for key, inner in value.items()
            for path, text in _flatten(inner, prefix + tidy(key)).items()
        }
    if isinstance(value, list):
        lines: dict[str, list[str]] = {}
        for item in value:
            for path, text in _flatten(item, name).items():
                lines.setdefault(path, []).append(text)
        return {path: "\n".join(texts) for path, texts in lines.items()}
    return {} if value is None else {name or "text": str(value)}
