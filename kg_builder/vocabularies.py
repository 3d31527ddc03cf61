"""Reads a table of standard names, with their codes and synonyms."""

import logging
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from graph.model import Term
from kg_builder import names
from kg_builder.errors import KgError, UnreadableError
from kg_builder.reading import limits
from kg_builder.reading.cleaning import tidy
from kg_builder.reading.columns import HEADER_SEARCH
from kg_builder.reading.formats import read_grids
from kg_builder.reading.words import fold

_WORDS = tomllib.loads((files("kg_builder") / "words/vocabularies.toml").read_text("utf-8"))
_BLANKS = frozenset(_WORDS["blanks"])
_COLUMNS = {role: list(map(re.compile, patterns)) for role, patterns in _WORDS["columns"].items()}
_DECORATION = re.compile(r"\(.*\)|[-*]")

# Short numbers are left out: without a header they are more likely row numbers.
_CODE = re.compile(r"[A-Z]\d\d[A-Z\d.+*†/]*|\d{8,}", re.IGNORECASE)
_ICD = re.compile(r"[A-Z]\d\d(?![^.x+*†])")
_MORPHOLOGY = re.compile(r"M\d{4,6}/\d")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)

_OUTSIDE_BRACKETS = r"(?![^(（\[]*[)）\]])"
_SEPARATOR = re.compile(rf"[;；|｜\n]{_OUTSIDE_BRACKETS}")
_COMMA = re.compile(rf"(?:(?<!\d)[,，、]|[,，、](?!\d)){_OUTSIDE_BRACKETS}")  # not in 1,25-二羟…

Grid = Sequence[Sequence[str]]


@dataclass(frozen=True, slots=True)
class _Layout:
    """Which columns hold what, and the first row of data."""

    start: int
    width: int
    name: int
    code: int | None
    synonyms: Sequence[int] = ()
    phrases: Sequence[int] = ()


@dataclass(frozen=True, slots=True)
class _Row:
    name: str
    code: str
    synonyms: Sequence[str]


def read_vocabulary(path: Path) -> list[Term]:
    """One term for each id, sorted, whatever the order of the rows."""
    try:
        with path.open("rb") as file:
            grids = read_grids(path.name, file.read(limits.FILE_BYTES + 1), _header_score)
        if terms := _terms(_workbook_rows(path, grids)):
            return terms
    except OSError as error:
        raise KgError(f"{path}: it cannot be opened: {error.strerror}; check the path") from error
    except UnreadableError as error:
        raise KgError(f"{path}: {error}") from error
    raise KgError(f"{path}: it holds no terms; put one name in each row, below the header")


def _workbook_rows(path: Path, grids: dict[str, list[list[str]]]) -> list[_Row]:
    rows: list[_Row] = []
    skipped = []
    for sheet, grid in grids.items():
        where = f"sheet {sheet}: " if len(grids) > 1 else ""
        try:
            if layout := _headed(grid) or _headless(grid):
                rows += _rows(grid, layout)
            elif first := next(filter(_filled, grid), None):
                skipped.append(
                    f"{where}no header names the column of standard names (the first row is "
                    f"{_listed(first)}); head the columns 标准名称, 编码 and 同义词"
                )
        except UnreadableError as error:
            raise UnreadableError(f"{where}{error}") from error
    if skipped and not rows:
        raise UnreadableError(skipped[0])
    for cause in skipped:  # such as a sheet of notes
        logging.getLogger(__name__).warning("%s: left out %s", path, cause)
    return rows


def _header_score(cells: Sequence[str]) -> tuple[int, int]:
    """How many cells are known column names, and whether a code stands beside something."""
    known = sum(any(_matches(cells, role)) for role in _COLUMNS)
    has_code = any(_CODE.fullmatch(cell.strip()) for cell in cells)
    return known, has_code and len(_filled(cells)) > 1


def _matches(header: Sequence[str], role: str) -> Iterator[list[int]]:
    """The columns that match each of the role's patterns."""
    labels = [_DECORATION.sub("", fold(tidy(cell[:100]))) for cell in header]
    for pattern in _COLUMNS[role]:
        yield [at for at, label in enumerate(labels) if pattern.fullmatch(label)]


def _every(header: Sequence[str], role: str) -> list[int]:
    return [at for found in _matches(header, role) for at in found]


def _only(header: Sequence[str], role: str) -> int | None:
    found: list[int] = next(filter(None, _matches(header, role)), [])
    if len(found) > 1:
        listed = _listed(header[at] for at in found)
        raise UnreadableError(f"several columns could hold the {role} ({listed}); keep one")
    return found[0] if found else None


def _headed(grid: Grid) -> _Layout | None:
    top = [at for at, cells in enumerate(grid) if any(cells)][:HEADER_SEARCH]
    at = max(top, key=lambda row: _header_score(grid[row])[0], default=None)
    if at is None:
        return None
    header = grid[at]
    standard = _only(header, "standard")
    name = _only(header, "name") if standard is None else standard
    if name is None or any(map(_CODE.fullmatch, header)):  # a term that is spelled as a column name
        return None
    code = _only(header, "code")
    synonyms, phrases = _every(header, "synonyms"), _every(header, "phrase")
    if standard is not None and not synonyms and not phrases:
        phrases = next(filter(None, _matches(header, "name")), [])  # 名称 beside 标准名称
    if code is None and not synonyms and not phrases and len(_filled(header)) > 1:
        raise UnreadableError(
            f"no column is headed as codes or synonyms ({_listed(header)}); "
            "head them 编码 and 同义词, or keep only the names"
        )
    return _Layout(at + 1, _filled(header)[-1] + 1, name, code, synonyms, phrases)


def _headless(grid: Grid) -> _Layout | None:
    """Two columns need no header if one plainly holds codes."""
    pairs = [(at, filled) for at, cells in enumerate(grid) if len(filled := _filled(cells)) > 1]
    if not pairs or len(columns := pairs[len(pairs) // 2][1]) != 2:
        return None
    if any(_every(grid[pairs[0][0]], role) for role in ("synonyms", "phrase")):
        return None
    for code, name in (columns, columns[::-1]):
        coded = [
            at for at, filled in pairs if code in filled and _CODE.fullmatch(tidy(grid[at][code]))
        ]
        if len(coded) >= 0.9 * (len(pairs) - 1) and coded:
            return _Layout(coded[0], columns[-1] + 1, name, code)
    return None


def _rows(grid: Grid, layout: _Layout) -> Iterator[_Row]:
    header = grid[layout.start - 1] if layout.start else None
    for number, row in enumerate(grid[layout.start :], layout.start + 1):
        if row == header:
            continue
        if extra := tidy("".join(row[layout.width :])):
            raise UnreadableError(
                f"row {number} has more cells than the table has columns ({extra[:20]}); "
                "head that column, or put quotes around cells that hold the separator"
            )
        cells = [*row, *[""] * (layout.width - len(row))]
        name = _value(cells[layout.name])
        code = "" if layout.code is None else _value(cells[layout.code])
        words = [word for at in layout.synonyms for word in _split(cells[at])]
        words += (cells[at] for at in layout.phrases)
        synonyms = list(filter(None, map(_value, words)))
        if synonyms and not tidy(cells[layout.name]):
            raise UnreadableError(
                f"row {number} has a synonym ({synonyms[0][:20]}) but no standard name; "
                "repeat the name in each row, without merged cells"
            )
        if _ROUNDED.fullmatch(code):
            raise UnreadableError(
                f"row {number} has a code that a spreadsheet has rounded ({code}); "
                "export it again with the codes formatted as text"
            )
        yield _Row(name, unicodedata.normalize("NFKC", code), synonyms)


def _split(cell: str) -> list[str]:
    """Names can hold commas, so these separate only where nothing plainer does."""
    words = _SEPARATOR.split(cell.strip())
    return words if len(words) > 1 else _COMMA.split(cell)


def _value(cell: str) -> str:
    text = tidy(cell)
    return text if any(map(str.isalnum, text)) and text.lower() not in _BLANKS else ""


def _filled(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def _listed(cells: Iterable[str]) -> str:
    return ", ".join(filter(None, map(tidy, cells)))[:120]


def _terms(rows: Iterable[_Row]) -> list[Term]:
    groups: dict[str, list[_Row]] = defaultdict(list)
    standards: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if name := names.normalise(row.name):
            groups[name.id].append(row)
            for synonym in filter(None, map(names.normalise, row.synonyms)):
                standards[synonym.id].add(name.id)
    synonyms: dict[str, list[str]] = defaultdict(list)
    for word, owners in sorted(standards.items()):
        # A word with two meanings would merge things that the file keeps apart.
        if len(owners) == 1 and word not in groups:
            synonyms[owners.pop()].append(word)
    return [_term(key, group, synonyms[key]) for key, group in sorted(groups.items())]


def _term(key: str, rows: Sequence[_Row], synonyms: Sequence[str]) -> Term:
    # A list may code 发热 and 发烧 apart. They are one entity, which goes by its own name's row.
    own = [row for row in rows if names.spelling(row.name) == key] if len(rows) > 1 else rows
    codes = {row.code for row in own if row.code} or {row.code for row in rows if row.code}
    name = min(row.name for row in own or rows)
    return Term(key, name, ";".join(sorted(_finest(codes))), tuple(synonyms))


def _finest(codes: set[str]) -> set[str]:
    """Without the ICD codes that another one refines, and morphology codes beside a disease's."""
    icd = set(filter(_ICD.match, codes))
    if not icd:
        return codes
    coarse = {code for code in icd if any(_refines(other, code) for other in icd)}
    return {code for code in codes - coarse if not _MORPHOLOGY.fullmatch(code)}


def _refines(fine: str, coarse: str) -> bool:
    """B05.201+J17.1* refines B05, B05.2+ and J17.1*."""
    stem = coarse.rstrip("+*†").removesuffix(".x")
    parts = re.split("[+†]", fine)
    return len(fine) > len(coarse) and any(part.startswith(stem) for part in parts)
