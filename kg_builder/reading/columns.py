"""Finds a table's header, and which columns hold the text, title, id and date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kg_builder.documents import Columns
from kg_builder.errors import UnreadableError
from kg_builder.reading import words
from kg_builder.reading.cleaning import tidy
from kg_builder.reading.words import HAS_HAN, fold

_USUAL = {
    *words.TEXT_COLUMNS, *words.TEXT_PART_COLUMNS, *words.TITLE_COLUMNS, *words.ID_COLUMNS,
    *words.DATES, *words.POSITION_COLUMNS,
}  # fmt: skip
HEADER_SEARCH = 30
# Stands for the cells beyond the header's last; no column can have this name.
OVERFLOW = "\0"


@dataclass(frozen=True, slots=True)
class Layout:
    text: tuple[str, ...]
    title: str | None
    id: str | None
    date: str | None
    others: tuple[str, ...]


def header_score(cells: Sequence[str], columns: Columns) -> tuple[int, int]:
    """Higher for a likelier header: how many cells are known names, and how many are filled."""
    names = [fold(tidy(cell)) for cell in cells if cell.strip() and len(cell) < 100]
    given = {fold(name) for name in (*(columns.text or ()), columns.title, columns.id) if name}
    is_text = any(name in given or name in words.TEXT_COLUMNS for name in names)
    return sum(name in _USUAL or name in given for name in names) + 2 * is_text, len(names)


def named_rows(grid: Sequence[Sequence[str]], columns: Columns) -> list[dict[str, str]]:
    """The rows below the header. Titles above it, blank rows and its repetitions are left out."""
    grid = [cells for cells in grid if any(cell.strip() for cell in cells)]
    if not grid:
        raise UnreadableError("it is empty: it holds no rows")
    top = grid[:HEADER_SEARCH]
    # A header holds no sentences, and nothing above it is data.
    candidates = next(
        (at for at, cells in enumerate(top) if sum(map(bool, cells)) > 1 and _has_sentence(cells)),
        len(top),
    )
    at = max(range(candidates), key=lambda i: header_score(top[i], columns), default=None)
    if at is None or _has_sentence(top[at]):
        raise UnreadableError("it has no header row; add one, with the text column named 正文")
    names: list[str] = []
    for place in range(len(top[at])):
        name = tidy(top[at][place])
        names.append(name if name and name not in names else f"{name or 'column'} {place + 1}")
    body = (cells for cells in grid[at + 1 :] if cells != top[at])
    return [
        {**dict(zip(names, cells, strict=False)), OVERFLOW: "".join(cells[len(names) :])}
        for cells in body
    ]


def _has_sentence(cells: Sequence[str]) -> bool:
    return any("。" in cell for cell in cells)


def choose_columns(rows: Sequence[Mapping[str, str]], columns: Columns) -> Layout:
    if not rows:
        raise UnreadableError("it is empty: it holds no rows of data")
    names = list(dict.fromkeys(name for row in rows for name in row if name != OVERFLOW))
    text = tuple(_given(n, names) for n in columns.text) if columns.text else _text(names, rows)
    rest = [name for name in names if name not in text]
    title = _given(columns.title, names) if columns.title else _usual(rest, words.TITLE_COLUMNS)
    key = _given(columns.id, names) if columns.id else _usual(rest, words.ID_COLUMNS)
    others = (n for n in rest if n != title and fold(n) not in words.POSITION_COLUMNS)
    return Layout(text, title, key, _usual(rest, words.DATES), tuple(sorted(others)))


def _given(wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    for name in names:
        if fold(name) == fold(wanted):
            return name
    raise UnreadableError(f"it has no column {wanted}; its columns are {_listed(names)}")


def _base(name: str) -> str:
    """A nested JSON field goes by its last name."""
    return fold(name.rpartition(".")[2])


def _usual(names: list[str], usual: Mapping[str, int]) -> str | None:
    found = (name for name in names if _base(name) in usual)
    return min(found, key=lambda name: ("." in name, usual[_base(name)], name), default=None)


def _text(names: list[str], rows: Sequence[Mapping[str, str]]) -> tuple[str, ...]:
    filled = [name for name in names if any(row.get(name, "").strip() for row in rows)]
    found = [name for name in filled if _base(name) in words.TEXT_COLUMNS]
    if not found:
        parts = [name for name in filled if _base(name) in words.TEXT_PART_COLUMNS]
        prose = [name for name in filled if any(_is_prose(row.get(name, "")) for row in rows)]
        if parts and set(prose) <= set(parts):
            return tuple(sorted(parts, key=lambda name: words.TEXT_PART_COLUMNS[_base(name)]))
        found = prose
    if len(found) == 1:
        return (found[0],)
    doubt = f"the text could be in {' or '.join(found)}" if found else "no column looks like text"
    raise UnreadableError(f"{doubt}; name one with --text-column (columns: {_listed(names)})")


def _is_prose(cell: str) -> bool:
    return HAS_HAN.search(cell) is not None and ("。" in cell or len(cell) >= 30)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:60]) + (", …" if len(names) > 60 else "")
