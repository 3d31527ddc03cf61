"""Reads a user's own table of triples."""

import tomllib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import PurePath
from typing import NamedTuple

from graph import schema
from graph.exporting import unguarded
from kg_builder import names
from kg_builder.documents import Columns
from kg_builder.errors import UnreadableError
from kg_builder.reading import json, limits
from kg_builder.reading.cleaning import tidy
from kg_builder.reading.columns import HEADER_SEARCH
from kg_builder.reading.formats import read_grids
from kg_builder.reading.isolation import describe
from kg_builder.reading.words import fold

NAME_CHARACTERS = 500

_KEYS = 200  # objects that each have keys of their own would make a vast grid
_WORDS = tomllib.loads((files("kg_builder") / "words/triples.toml").read_text("utf-8"))
_BLANKS = frozenset(_WORDS["blanks"])
_COLUMNS = {role: list(map(fold, words)) for role, words in _WORDS["columns"].items()}
_ASSERTIONS = {word: name for name, words in _WORDS["assertions"].items() for word in words}
_NEEDED = ("subject", "predicate", "object")
_RESERVED = {name.lower() for name in (*schema.NODES, *schema.RELATIONSHIPS)}

Grid = Sequence[Sequence[str]]
Layout = dict[str, list[int]]  # each role's columns


class Triple(NamedTuple):
    """The names are as the table has them; a type that it does not give is empty."""

    subject: str
    predicate: str
    object: str
    subject_type: str
    object_type: str
    confidence: float
    assertion: str
    limited_to: str
    notes: tuple[str, ...]


@dataclass(slots=True)
class Table:
    triples: set[Triple] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)  # of the rows that were left out


def read_table(name: str, data: bytes, predicates: Collection[str]) -> Table:
    """A table needs no header if it has three columns, with one of `predicates` in the middle."""
    table, headless = Table(), []
    is_json = PurePath(name).suffix.lower() in (".json", ".jsonl", ".ndjson")
    grids = (
        {"": _json_grid(data, table.problems)} if is_json else read_grids(name, data, _header_score)
    )
    for sheet, grid in grids.items():
        where = f"sheet {sheet}, " if len(grids) > 1 else ""
        if found := _headed(grid) or _headless(grid, predicates):
            for number, outcome in _rows(grid, *found):
                if isinstance(outcome, Triple):
                    table.triples.add(outcome)
                else:
                    table.problems.append(f"{where}row {number - is_json}: {outcome}")
        elif first := next((cells for cells in grid if _filled(cells)), None):
            shown = ", ".join(filter(None, map(tidy, first)))[:120]
            headless.append(
                f"{where}no header names a subject, a predicate and an object (the first row is "
                f"{shown}); head the columns so, or 头实体, 关系 and 尾实体"
            )
    table.problems += headless
    if not table.triples:
        raise UnreadableError(next(iter(table.problems), "it holds no triples"))
    return table


def _json_grid(data: bytes, problems: list[str]) -> list[list[str]]:
    """The keys as a header, then a row for each object."""
    if len(data) > limits.FILE_BYTES:
        raise UnreadableError(limits.TOO_LARGE)
    if not data.strip():
        raise UnreadableError("it is empty")
    try:
        rows, problem = json.rows(data, Columns())
    except Exception as error:
        raise UnreadableError(describe(error)) from error
    problems += [problem] if problem else []
    header = list(dict.fromkeys(key for row in rows for key in row))[:_KEYS]
    return [header, *([row.get(key, "") for key in header] for row in rows)]


def _header_score(cells: Sequence[str]) -> tuple[int, int]:
    return sum(role in _layout(cells) for role in _NEEDED), len(_filled(cells)) == len(_NEEDED)


def _layout(header: Sequence[str]) -> Layout:
    free = {at: fold(tidy(cell[:100])) for at, cell in enumerate(header)}
    layout: Layout = {}
    for role, words in _COLUMNS.items():
        present = [word for word in words if word in free.values()]
        chosen = present if role == "notes" else present[:1]
        if found := [at for word in chosen for at, label in free.items() if label == word]:
            layout[role] = found
            free = {at: label for at, label in free.items() if at not in found}
    return layout


def _headed(grid: Grid) -> tuple[int, int, Layout] | None:
    """The first row of data, the table's width and its layout."""
    top = (at for at, cells in enumerate(grid) if any(cells))
    for at, _ in zip(top, range(HEADER_SEARCH), strict=False):
        if (layout := _layout(grid[at])).keys() >= set(_NEEDED):
            if twice := [role for role in layout if role != "notes" and len(layout[role]) > 1]:
                raise UnreadableError(f"several columns could hold the {twice[0]}; keep one")
            return at + 1, len(grid[at]), layout
    return None


def _headless(grid: Grid, predicates: Collection[str]) -> tuple[int, int, Layout] | None:
    for at, cells in enumerate(grid):
        if len(filled := _filled(cells)) > 1:
            if len(filled) == len(_NEEDED) and names.predicate(cells[filled[1]]) in predicates:
                return at, filled[-1] + 1, {r: [c] for r, c in zip(_NEEDED, filled, strict=True)}
            break
    return None


def _filled(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def _rows(grid: Grid, start: int, width: int, layout: Layout) -> Iterator[tuple[int, Triple | str]]:
    """Each row's number, and its triple or what is wrong with it."""
    header = grid[start - 1] if start else None
    for number, row in enumerate(grid[start:], start + 1):
        if row == header or not "".join(row).strip():
            continue
        cells = [*row, *[""] * (width - len(row))]
        values = {role: [_value(cells[at]) for at in places] for role, places in layout.items()}
        notes = tuple(filter(None, values.pop("notes", ())))
        try:
            if "".join(row[width:]).strip():
                raise ValueError("it has more cells than the header; quote cells with a separator")
            if any("\n" in cells[layout[role][0]].strip() for role in _NEEDED):
                raise ValueError("a cell holds a list, or several lines; give each triple a row")
            yield number, _triple({role: found[0] for role, found in values.items()}, notes)
        except ValueError as error:
            yield number, str(error)


def _value(cell: str) -> str:
    text = tidy(unguarded(cell))
    return "" if text.lower() in _BLANKS else text


def _triple(row: dict[str, str], notes: tuple[str, ...]) -> Triple:
    for role, value in row.items():
        if role in _NEEDED and not value:
            raise ValueError(f"it has no {role}; fill in each row, without merged cells")
        if len(value) > NAME_CHARACTERS:
            raise ValueError(f"its {role} is longer than {NAME_CHARACTERS} characters")
    ends = [names.normalise(row[side]) for side in ("subject", "object")]
    if not (ends[0] and ends[1]):
        raise ValueError(f"{row['object' if ends[0] else 'subject']} names nothing in particular")
    if ends[0].id == ends[1].id:
        raise ValueError(f"{row['subject']} and {row['object']} are one entity")
    predicate, *types = (
        _label(row.get(role, "")) for role in ("predicate", "subject_type", "object_type")
    )
    assertion = _ASSERTIONS.get(fold(row.get("assertion") or "affirmed"))
    if not assertion:
        raise ValueError(f"its assertion is {row['assertion']}, not affirmed, possible or negated")
    if assertion != "affirmed":
        notes = (_WORDS["assertions"][assertion][0], *notes)
    return Triple(
        *(row["subject"], predicate, row["object"], types[0], types[1]),
        *(_confidence(row.get("confidence") or "1"), assertion, row.get("limited_to", ""), notes),
    )


def _label(text: str) -> str:
    """A predicate becomes a relationship type and a type a label, beside the product's own."""
    if label := names.predicate(text):
        if set(label) & set("`\\."):  # Ladybug takes what precedes a dot for a database's name
            raise ValueError(f"{label} has a dot, backtick or backslash; rename it")
        if label.lower() in _RESERVED or label.lower().startswith("kg"):
            raise ValueError(f"the graph uses the name {label} itself; choose another")
    return label


def _confidence(text: str) -> float:
    number = fold(text).replace(",", ".")
    try:
        value = round(float(number[:-1]) / 100, 12) if number.endswith("%") else float(number)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise ValueError(f"its confidence is {text}, not a number from 0 to 1 or a percentage")
    return value
