"""Turns the lines of printed pages into headings, paragraphs and rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

from kg_builder.documents import Block
from kg_builder.reading.cleaning import is_contents_entry
from kg_builder.reading.grids import row_blocks
from kg_builder.reading.layout import Line
from kg_builder.reading.levels import UNPLACED
from kg_builder.reading.numbering import Style, find_mark
from kg_builder.reading.outline import is_name
from kg_builder.reading.words import HAS_HAN
from kg_builder.reading.wrapping import ends_sentence, join, opens_block, runs_on

_CAPTION = re.compile(r"^(?:[表图圖] ?\d|[（(\d])|：.")
_SYMBOL = re.compile(r"[!#$&?@\\_`{|}]")


def printed_blocks(lines: Sequence[Line]) -> Iterator[Block]:
    lines = [
        line
        for line in lines
        if line.text and not is_contents_entry(line.text) and not _is_noise(line.text)
    ]
    if not lines:
        return
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[round(line.size, 1)] += 1 + len(HAS_HAN.findall(line.text))
    body = sizes.most_common(1)[0][0]
    leading = median([line.space_above for line in lines if line.space_above] or [1.5])
    groups = _merge_tables(_paragraphs(lines, body, leading))
    headings = {
        at
        for at, group in enumerate(groups)
        if _is_heading(group, body) or _stands_alone(groups, at)
    }
    ranks = sorted({round(groups[at][0].size) for at in headings}, reverse=True)
    # Numbers tell the levels better than type sizes do, so then only the title's size counts.
    marks = (find_mark(group[0].text) for group in groups if len(group) == 1)
    if any(
        mark and (mark.style <= Style.HAN or mark.style is Style.LABEL) for mark in marks
    ) or any(find_mark(groups[at][0].text) for at in headings):
        ranks = [size for size in ranks[:1] if size > 1.15 * body]
    for at, group in enumerate(groups):
        first, text = group[0], join(line.text for line in group)
        if _is_row(first):
            for page, rows in groupby(group, key=lambda line: line.page):
                yield from row_blocks((line.cells for line in rows), page)
        elif at in headings:
            is_ranked = round(first.size) in ranks and not (find_mark(text) or ends_sentence(text))
            level = ranks.index(round(first.size)) + 1 if is_ranked else UNPLACED
            yield Block("heading", text, level, first.page)
        else:
            yield Block("paragraph", text, 0, first.page)


def _is_noise(text: str) -> bool:
    """Figures often use fonts whose codes mean nothing."""
    return not HAS_HAN.search(text) and len(_SYMBOL.findall(text)) > len(text) / 8


def _is_row(line: Line) -> bool:
    if len(line.cells) < 2 or all(len(cell) == 1 for cell in line.cells):
        return False  # letters spread out, as in 前　　言
    mark = find_mark(line.text)
    return not (len(line.cells) == 2 and mark and mark.end >= len(line.cells[0]))


def _merge_tables(groups: list[list[Line]]) -> list[list[Line]]:
    """A short line between two rows is a row with one cell, such as a category's name."""
    merged: list[list[Line]] = []
    for group in groups:
        if len(merged) > 1 and _is_row(group[0]) and _is_row(merged[-2][0]):
            between = merged[-1]
            if len(between) == 1 and _could_be_heading(between) and between[0].fill < 0.6:
                merged[-2] += merged[-1] + group
                merged.pop()
                continue
        merged.append(group)
    return merged


def _stands_alone(groups: list[list[Line]], at: int) -> bool:
    """A short line between paragraphs is a heading, though only underlined or in italics."""
    if not 0 < at < len(groups) - 1 or len(groups[at]) > 1 or not _could_be_heading(groups[at]):
        return False
    (line,), before, after = groups[at], groups[at - 1][-1], groups[at + 1]
    if find_mark(line.text) or ends_sentence(line.text) or line.fill > 0.8:
        return False
    is_prose = len(after) > 1 and after[0].fill > 0.9 and not _is_row(after[0])
    return is_prose and before.text.endswith(("。", "】")) and abs(line.size - after[0].size) < 0.5


def _is_heading(group: list[Line], body: float) -> bool:
    size = group[0].size
    return (size > 1.15 * body or (group[0].is_bold and size > 0.95 * body)) and _could_be_heading(
        group
    )


def _could_be_heading(group: list[Line]) -> bool:
    first, text = group[0], join(line.text for line in group)
    if _is_row(first) or not is_name(text) or not HAS_HAN.search(text):
        return False
    if not find_mark(text) and _CAPTION.search(text):
        return False
    return not ((mark := find_mark(text)) and mark.style is Style.BULLET)


def _paragraphs(lines: Sequence[Line], body: float, leading: float) -> list[list[Line]]:
    groups: list[list[Line]] = []
    # A paragraph of the body that a footnote, a figure or a table cut off in mid-sentence.
    waiting: list[Line] = []
    for line in lines:
        is_body = abs(line.size - body) < 0.07 * body and not _is_row(line)
        if groups and _continues(groups[-1], line, body, leading):
            group = groups[-1]
        elif is_body and waiting and _resumes(waiting[-1], line) and waiting is not groups[-1]:
            group = waiting
            groups.append(groups.pop(_place(groups, waiting)))
        else:
            groups.append(group := [])
        group.append(line)
        if is_body and (line.indent < 4 or not waiting):
            waiting = group
    return groups


def _place(groups: list[list[Line]], group: list[Line]) -> int:
    return next(at for at in reversed(range(len(groups))) if groups[at] is group)


def _resumes(last: Line, line: Line) -> bool:
    is_cut = last.fill > 0.93 and not ends_sentence(last.text) and line.page - last.page <= 1
    return is_cut and line.indent < 1 and not line.is_bold and not opens_block(line.text)


def _continues(group: list[Line], line: Line, body: float, leading: float) -> bool:
    last = group[-1]
    if _is_row(last) or _is_row(line):
        return _is_row(last) and _is_row(line) and line.page == last.page
    if abs(line.size - last.size) > 0.12 * last.size or line.space_above > 1.6 * leading:
        return False
    if last.size > 1.3 * body and line.space_above and last.fill > 0.7:
        return not opens_block(line.text)  # a title centred over two lines
    if last.is_bold != line.is_bold and last.fill < 0.95:
        return False
    is_indented = line.indent > 1.2 and (line.indent > last.indent + 1 or ends_sentence(last.text))
    return runs_on(last.text, line.text, min(last.fill, 1), len(group) == 1, is_indented)
