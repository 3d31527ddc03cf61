"""Decides which blocks are headings and list items.

A format says some of this and plain text none of it, and authors number headings by hand in any
format. So every reader's blocks pass through here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kg_builder.documents import Block
from kg_builder.reading.levels import Marked, heading_levels, restarts
from kg_builder.reading.numbering import Mark, Style, is_section_name
from kg_builder.reading.words import FRONT_MATTER, HAS_HAN, fold

LONGEST_HEADING = 40
_SENTENCE = re.compile(r"[，。；！;]|,(?!\d)|^[:：]")
_RUN_IN = re.compile(
    r"([^，,。；：:]{2,20}?)(?:[：:] ?|(?<![ -~]) (?![ -~])|(?<![^，]{9})。)(?=.{6})"
)


def outline(blocks: Sequence[Block]) -> Iterator[Block]:
    lines = list(_find_headings([part for block in blocks for part in _split_label(block)]))
    _find_titles(lines)
    return _with_items(_with_levels(lines))


def _split_label(block: Block) -> Iterator[Marked]:
    line = Marked.of(block)
    if (mark := line.mark) and mark.style is Style.LABEL and block.kind != "item" and line.name:
        if fold(line.block.text[: mark.end]) in FRONT_MATTER:
            line = Marked(replace(line.block, kind="paragraph", level=0), None)
        else:
            yield line.as_heading(mark.end)
            line = line.rest(mark.end)
    yield line


def is_name(text: str) -> bool:
    return 0 < len(text) <= LONGEST_HEADING and not _SENTENCE.search(text)


def _find_headings(lines: list[Marked]) -> Iterator[Marked]:
    # For each numbering in use, whether its latest member was a heading.
    in_use: dict[Style, bool] = {}
    previous: Marked | None = None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        block, mark = line.block, line.mark
        if block.kind == "row" or line.style is Style.BULLET:
            found = [line]
        elif mark is None:
            is_heading = block.kind == "paragraph" and following and is_section_name(block.text)
            # Where sections are numbered, a bare 治疗 among other fragments is a table's cell.
            if is_heading and following and Style.HAN in in_use:
                is_heading = following.mark is not None or not is_name(following.block.text)
            found = [line.as_heading() if is_heading else line]
        else:
            sibling = None if mark.is_first else in_use.get(mark.style)
            found = _numbered(line, mark, previous, following, sibling)
            if found[0].block.kind != "heading" and _closes_section(found[0], sibling, in_use):
                found = [line.as_heading(mark.end), line.rest(mark.end)]
            if mark.style is Style.LABEL:
                in_use.clear()
            in_use = {style: was for style, was in in_use.items() if style < mark.style}
            in_use[mark.style] = found[0].block.kind == "heading"
        yield from found
        previous = found[-1]


def _closes_section(line: Marked, sibling: bool | None, in_use: dict[Style, bool]) -> bool:
    """Then its bare number is a heading, or its text would fall under the section before it."""
    if line.mark is None or line.mark.is_bare or not line.name or line.block.level > 1:
        return False
    style = line.mark.style
    if style in (Style.HAN, Style.HAN_BRACKETED):
        return any(was for inner, was in in_use.items() if style <= inner < Style.BULLET)
    return bool(sibling) and style is Style.ARABIC and "。" in line.name


def _numbered(
    line: Marked,
    mark: Mark,
    previous: Marked | None,
    following: Marked | None,
    sibling: bool | None,
) -> list[Marked]:
    """A numbered line is a heading if it is a name with something below it."""
    if line.block.kind == "heading" or (line.block.kind == "item" and line.block.level > 1):
        return [line]
    if mark.style is Style.LABEL:
        return [line if line.name else line.as_heading()]
    if mark.style <= Style.APPENDIX and (not line.name or is_name(line.name.replace("，", ""))):
        return [line.as_heading()]
    is_major = mark.style <= Style.HAN_BRACKETED or Style.ARABIC < mark.style <= Style.DECIMAL_4
    has_body = (
        following is not None
        and (following.mark is None or following.mark.style > mark.style)
        and not (following.block.kind == "heading" and following.block.level and not following.mark)
    )
    ends_list = previous and previous.style is mark.style and previous.block.kind != "heading"
    name = line.name.removesuffix("。") if is_major and len(line.name) <= 20 else line.name
    # A comma is allowed in a question, and in a series whose other members are headings.
    allows_comma = name.endswith(("？", "?")) or (sibling and not mark.is_bare)
    if is_name(name.replace("，", "") if allows_comma else name):
        is_short = is_major or len(name) <= 20 or HAS_HAN.match(name[-1]) is None or sibling
        if (has_body and is_short and (sibling or not ends_list)) or (sibling and is_major):
            return [line.as_heading(mark.end + len(name))]
    elif (is_major or sibling) and not mark.is_bare and (run_in := _RUN_IN.match(line.name)):
        return [line.as_heading(mark.end + run_in.end(1)), line.rest(mark.end + run_in.end())]
    return [line]


def _find_titles(lines: list[Marked]) -> None:
    """Promotes the first line, and in a collection of articles each line that opens the next."""
    if len(lines) < 2 or any(line.block.kind == "heading" and line.block.level for line in lines):
        return
    opening = next((line for line in lines if line.block.kind == "heading"), None)
    for at, line in enumerate(lines[:-1]):
        text, following = line.block.text, lines[at + 1]
        if line.block.kind != "paragraph" or line.mark or not is_name(text):
            continue
        if "：" in text or ":" in text or not HAS_HAN.search(text):
            continue
        if at == 0 or (
            opening
            and lines[0].block.kind == "heading"
            and lines[at - 1].block.text.endswith("。")
            and restarts(following, opening)
        ):
            lines[at] = line.as_heading()


def _with_levels(lines: list[Marked]) -> Iterator[Marked]:
    levels = heading_levels([line for line in lines if line.block.kind == "heading"])
    for line in lines:
        if line.block.kind == "heading":
            text = line.block.text.rstrip(" ：:。")
            line = Marked(Block("heading", text, next(levels), line.block.page), None)
        yield line


def _with_items(lines: Iterator[Marked]) -> Iterator[Block]:
    styles: list[Style] = []
    for line in lines:
        block, mark = line.block, line.mark
        is_item = mark and line.name and not mark.is_bare and Style.HAN <= mark.style < Style.LABEL
        if block.kind == "heading" or not (mark and is_item):
            styles = []
            yield block
        elif Style.ARABIC < mark.style <= Style.DECIMAL_4:
            yield block  # "2.5 左右" may be a quantity, so the number stays
        else:
            del styles[styles.index(mark.style) if mark.style in styles else len(styles) :]
            styles.append(mark.style)
            yield Block("item", line.name, max(block.level, len(styles)), block.page)
