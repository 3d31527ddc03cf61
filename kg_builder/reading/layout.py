"""Puts the text of printed pages in reading order, from its position alone."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kg_builder.reading.cleaning import is_page_number, tidy
from kg_builder.reading.wrapping import join


@dataclass(frozen=True, slots=True)
class Run:
    """Characters set close together on one baseline. In points, from the top left."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool = False

    @property
    def is_long(self) -> bool:
        return self.right - self.left >= 11 * self.size


@dataclass(frozen=True, slots=True)
class Line:
    """The runs of one column on one baseline; more than one cell makes it a table's row."""

    cells: tuple[str, ...]
    page: int
    size: float
    is_bold: bool
    indent: float  # from the column's left edge, in characters
    fill: float  # the share of the column's width at which it ends
    space_above: float  # baseline to baseline, in characters; 0 at the top of a column

    @property
    def text(self) -> str:
        return " ".join(self.cells)


def reading_order(pages: Sequence[Sequence[Run]]) -> Iterator[Line]:
    bodies = list(_without_margins(pages))
    columns = [list(_columns(runs)) for runs in bodies]
    # A page of short lines does not show where its lines would end.
    widest = _usual([run.right for runs in bodies for run in runs if run.is_long], 0.9)
    for number, (runs, regions) in enumerate(zip(bodies, columns, strict=True), 1):
        for region in regions:
            is_whole = len(region) == len(runs) and sum(run.is_long for run in runs) < 8
            yield from _lines(region, number, widest if is_whole else 0)


def _usual(values: list[float], quantile: float) -> float:
    return sorted(values)[int(len(values) * quantile)] if values else 0


def _rows(runs: Sequence[Run]) -> list[list[Run]]:
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        if rows and run.baseline - rows[-1][0].baseline < 0.6 * max(run.size, rows[-1][0].size):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.left) for row in rows]


def _without_margins(pages: Sequence[Sequence[Run]]) -> Iterator[list[Run]]:
    """Drops the outermost rows that are page numbers, or that recur in the same place."""
    rows = [_rows(runs) for runs in pages]
    marks = [
        {
            at: _signature(page[at])
            for at in {0, 1, len(page) - 2, len(page) - 1}
            if 0 <= at < len(page)
        }
        for page in rows
    ]
    repeats = Counter(
        (text, height + step)
        for page in marks
        for text, height in set(page.values())
        for step in (-1, 0, 1)
    )
    needed = 2 if len(pages) <= 6 else 3
    for page, edges in zip(rows, marks, strict=True):
        dropped = {
            at
            for at, (text, height) in edges.items()
            if (repeats[text, height] >= needed and "。" not in text and len(page) > 1)
            or _has_page_number(page, at)
        }
        yield [run for at, row in enumerate(page) if at not in dropped for run in row]


def _has_page_number(page: list[list[Run]], at: int) -> bool:
    row = page[at]
    if len(row) == 1 and at in (0, len(page) - 1) and not _signature(row)[0]:
        return True
    return any(is_page_number(tidy(run.text)) for run in (row[0], row[-1]))


def _signature(row: list[Run]) -> tuple[str, int]:
    text = re.sub(r"[\d\s·\-—–/]|^[IVXⅠ-Ⅻ]+$", "", "".join(run.text for run in row))
    return text, round(row[0].baseline / 8)


def _columns(runs: Sequence[Run]) -> Iterator[Sequence[Run]]:
    """Cuts at a gutter. What crosses it, a title or a wide table, divides the page into bands."""
    gutter = _gutter(runs)
    if gutter is None:
        yield runs
        return
    bands: list[tuple[bool, list[Run]]] = []
    for row in _rows(runs):
        crosses = any(run.left < gutter < run.right for run in row)
        if not bands or bands[-1][0] != crosses:
            bands.append((crosses, []))
        bands[-1][1].extend(row)
    whole: list[Run] = []
    for crosses, band in bands:
        sides = [run for run in band if run.left < gutter], [r for r in band if r.left >= gutter]
        if crosses or not all(sides) or sum(run.is_long for run in band) < 2:
            whole += band
            continue
        if whole:
            yield whole
        whole = []
        for side in sides:
            yield from _columns(side)
    if whole:
        yield whole


def _gutter(runs: Sequence[Run]) -> float | None:
    """The vertical line that has lines of prose on both sides and cuts through the fewest."""
    long = [run for run in runs if run.is_long]
    scores = {}
    for x in sorted({math.ceil(run.right) + 1 for run in long}):
        beside = min(sum(run.right < x for run in long), sum(run.left > x for run in long))
        if beside >= 2:
            scores[x] = beside - sum(run.left < x < run.right for run in runs)
    return max(scores, key=scores.__getitem__, default=None)


def _lines(runs: Sequence[Run], page: int, least_right: float) -> Iterator[Line]:
    rows = _rows(runs)
    left = _usual([row[0].left for row in rows], 0.1)
    right = max(_usual([row[-1].right for row in rows], 0.9), least_right, left + 1)
    above = None
    for row in rows:
        main = max(row, key=lambda run: len(run.text))
        cells = [[row[0].text]]
        for before, run in pairwise(row):
            if run.left - before.right > 1.6 * main.size:
                cells.append([])
            cells[-1].append(
                run.text if run.left - before.right < main.size / 2 else f" {run.text}"
            )
        yield Line(
            tuple(tidy(join(cell)) for cell in cells),
            page,
            main.size,
            all(run.is_bold for run in row),
            (row[0].left - left) / main.size,
            (row[-1].right - left) / (right - left),
            0 if above is None else (main.baseline - above) / main.size,
        )
        above = main.baseline
