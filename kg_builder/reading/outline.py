"""Decides which blocks are headings and list items, and at which level.

A format says some of this, plain text none of it, and a converter's word cannot be trusted where
it gave all headings one level. So every format's blocks pass through here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kg_builder.documents import Block
from kg_builder.reading.numbering import Mark, Style, find_mark, is_section_name
from kg_builder.reading.words import FRONT_MATTER, HAS_HAN, fold

LONGEST_HEADING = 40
_SENTENCE = re.compile("[，。；！;]")
_RUN_IN = re.compile(r"([^，。；：:]{2,20}?)(?:[：:。] ?|(?<![ -~]) (?![ -~]))(?=.{6})")
_UNPLACED = 0


@dataclass(frozen=True, slots=True)
class _Line:
    block: Block
    mark: Mark | None

    @property
    def style(self) -> Style | None:
        return self.mark.style if self.mark else None

    @property
    def name(self) -> str:
        return self.block.text[self.mark.end :] if self.mark else self.block.text

    def as_heading(self, end: int | None = None) -> "_Line":
        text = self.block.text[:end].rstrip(" ：:")
        return _Line(Block("heading", text, _UNPLACED, self.block.page), self.mark)

    def rest(self, start: int) -> "_Line":
        return _line(Block("paragraph", self.block.text[start:], 0, self.block.page))


def outline(blocks: Sequence[Block]) -> Iterator[Block]:
    lines = list(_find_headings([part for block in blocks for part in _split_label(block)]))
    _find_titles(lines)
    return _with_items(_with_levels(lines))


def _line(block: Block) -> _Line:
    return _Line(block, None if block.kind == "row" else find_mark(block.text))


def _split_label(block: Block) -> Iterator[_Line]:
    line = _line(block)
    while line.mark and line.style is Style.LABEL and line.block.kind != "item" and line.name:
        if fold(line.block.text[: line.mark.end]) in FRONT_MATTER:
            line = _Line(replace(line.block, kind="paragraph", level=0), None)
            break
        yield line.as_heading(line.mark.end)
        line = line.rest(line.mark.end)
    yield line


def is_name(text: str) -> bool:
    return 0 < len(text) <= LONGEST_HEADING and not _SENTENCE.search(text)


def _find_headings(lines: list[_Line]) -> Iterator[_Line]:
    # For each numbering in use, whether its latest member was a heading.
    in_use: dict[Style, bool] = {}
    previous: _Line | None = None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        block, mark = line.block, line.mark
        if block.kind == "row" or line.style is Style.BULLET:
            found = [line]
        elif mark is None:
            is_heading = block.kind == "paragraph" and following and is_section_name(block.text)
            found = [line.as_heading() if is_heading else line]
        else:
            sibling = None if mark.is_first else in_use.get(mark.style)
            found = _numbered(line, mark, previous, following, sibling)
            if mark.style is Style.LABEL:
                in_use.clear()
            in_use = {style: was for style, was in in_use.items() if style < mark.style}
            in_use[mark.style] = found[0].block.kind == "heading"
        yield from found
        previous = found[-1]


def _numbered(
    line: _Line, mark: Mark, previous: _Line | None, following: _Line | None, sibling: bool | None
) -> list[_Line]:
    """A numbered line is a heading if it is a name with something below it."""
    if line.block.kind == "heading" or (line.block.kind == "item" and line.block.level > 1):
        return [line]
    if mark.style is Style.LABEL:
        return [line if line.name else line.as_heading()]
    if mark.style <= Style.SECTION and (not line.name or is_name(line.name.replace("，", ""))):
        return [line.as_heading()]
    is_major = mark.style <= Style.HAN_BRACKETED or Style.ARABIC < mark.style <= Style.DECIMAL_4
    has_body = (
        following is not None
        and (following.mark is None or following.mark.style > mark.style)
        and not (following.block.kind == "heading" and following.block.level and not following.mark)
    )
    ends_list = previous and previous.style is mark.style and previous.block.kind != "heading"
    name = line.name.removesuffix("。") if is_major and len(line.name) <= 20 else line.name
    if is_name(name):
        is_short = is_major or len(name) <= 20 or HAS_HAN.match(name[-1]) is None or sibling
        if (has_body and is_short and (sibling or not ends_list)) or (sibling and is_major):
            return [line.as_heading(mark.end + len(name))]
    elif (is_major or sibling) and not mark.is_bare and (run_in := _RUN_IN.match(line.name)):
        if run_in[0][-1] != "。" or len(run_in[1]) <= 8:
            return [line.as_heading(mark.end + run_in.end(1)), line.rest(mark.end + run_in.end())]
    return [line]


def _find_titles(lines: list[_Line]) -> None:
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
            and _restarts(following, opening)
        ):
            lines[at] = line.as_heading()


def _restarts(line: _Line, opening: _Line) -> bool:
    if line.block.kind != "heading" or line.style is not opening.style:
        return False
    if line.mark and line.style is not Style.LABEL:
        return line.mark.is_first and line.mark.style > Style.SECTION
    return line.block.text == opening.block.text


def _with_levels(lines: list[_Line]) -> Iterator[_Line]:
    headings = [line for line in lines if line.block.kind == "heading"]
    stated = {line.block.level for line in headings} - {_UNPLACED}
    is_trusted = len(stated) > 1 or not any(line.mark for line in headings if line.block.level)
    levels = iter(_levels(headings, is_trusted))
    for line in lines:
        if line.block.kind == "heading":
            line = _Line(replace(line.block, level=next(levels)), line.mark)
        yield line


def _levels(headings: list[_Line], is_trusted: bool) -> Iterator[int]:
    """Numbered headings nest by their style, below the last heading whose level is known."""
    base = 0
    path: list[_Line] = []
    for at, line in enumerate(headings):
        if is_trusted and line.block.level:
            base, path = line.block.level, []
            yield base
            continue
        following = headings[at + 1] if at + 1 < len(headings) else None
        if line.mark is None and not is_section_name(line.block.text):
            if not path or (following and _restarts(following, path[0])):
                base, path = 1, []
                yield base
                continue
        path = [*path[: _depth(line, path)], line]
        yield base + len(path)


def _depth(line: _Line, path: list[_Line]) -> int:
    """How many of the open headings stay open above this one."""
    for depth, above in enumerate(path):
        if above.style is line.style:
            if line.mark or is_section_name(above.block.text) <= is_section_name(line.block.text):
                return depth
        elif line.mark and line.style is not Style.LABEL and above.style is not Style.LABEL:
            if above.mark and above.mark.style > line.mark.style:
                return depth
            if above.mark is None and line.mark.style <= Style.SECTION:
                return depth
        if line.mark and line.mark.style <= Style.SECTION and above.style is Style.LABEL:
            return depth
    return len(path)


def _with_items(lines: Iterator[_Line]) -> Iterator[Block]:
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
