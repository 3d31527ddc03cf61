"""The levels of headings.

Levels that the format states are kept, unless a converter gave numbered headings all the same
one. The others nest by the style of their numbers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kg_builder.documents import Block
from kg_builder.reading.numbering import Mark, Style, find_mark, is_section_name
from kg_builder.reading.words import FRONT_MATTER, fold

UNPLACED = 0


@dataclass(frozen=True, slots=True)
class Marked:
    """A block with the number or bullet that opens it."""

    block: Block
    mark: Mark | None

    @staticmethod
    def of(block: Block) -> "Marked":
        return Marked(block, None if block.kind == "row" else find_mark(block.text))

    @property
    def style(self) -> Style | None:
        return self.mark.style if self.mark else None

    @property
    def name(self) -> str:
        return self.block.text[self.mark.end :] if self.mark else self.block.text

    def as_heading(self, end: int | None = None) -> "Marked":
        text = self.block.text[:end]
        return Marked(Block("heading", text, UNPLACED, self.block.page), self.mark)

    def rest(self, start: int) -> "Marked":
        return Marked.of(Block("paragraph", self.block.text[start:], 0, self.block.page))


def heading_levels(headings: Sequence[Marked]) -> Iterator[int]:
    stated = [heading for heading in headings if heading.block.level]
    is_flat = len({h.block.level for h in stated}) == 1 and any(h.mark for h in stated)
    is_trusted = bool(stated) and not is_flat
    last_chapter = max((at for at, h in enumerate(headings) if _is_chapter(h)), default=-1)
    base = 0
    path: list[Marked] = []  # the open headings below the level `base`
    for at, heading in enumerate(headings):
        if heading.mark and heading.style is Style.APPENDIX and at > last_chapter:
            heading = replace(heading, mark=replace(heading.mark, style=Style.CHAPTER))
        following = headings[at + 1] if at + 1 < len(headings) else None
        if is_trusted and heading.block.level:
            base, path = heading.block.level, []
            yield base
        elif not is_trusted and _is_title(heading, following, path):
            base, path = 1, []
            yield base
        else:
            del path[_depth(heading, following, path) :]
            yield base + len(path) + 1
            if fold(heading.block.text) not in FRONT_MATTER:
                path.append(heading)


def restarts(heading: Marked | None, opening: Marked) -> bool:
    """Whether a heading begins again the series that `opening` belongs to."""
    if heading is None or heading.block.kind != "heading" or heading.style is not opening.style:
        return False
    if heading.mark and heading.style is not Style.LABEL:
        return heading.mark.is_first and not _is_chapter(heading)
    return heading.block.text == opening.block.text


def _is_chapter(heading: Marked) -> bool:
    return heading.mark is not None and heading.mark.style <= Style.SECTION


def _is_title(heading: Marked, following: Marked | None, path: list[Marked]) -> bool:
    text = heading.block.text
    if heading.mark or is_section_name(text) or fold(text) in FRONT_MATTER:
        return False
    return not path or restarts(following, path[0])


def _depth(heading: Marked, following: Marked | None, path: list[Marked]) -> int:
    """How many of the open headings stay open above this one."""
    if heading.mark is None:
        return _unnumbered_depth(heading, following, path)
    for depth, above in enumerate(path):
        if above.style is heading.style:
            return depth
        if above.mark is None or above.style is Style.LABEL:
            if _is_chapter(heading):
                return depth
        elif above.mark.style > heading.mark.style:
            return depth
    return len(path)


def _unnumbered_depth(heading: Marked, following: Marked | None, path: list[Marked]) -> int:
    is_section = is_section_name(heading.block.text)
    for depth, above in enumerate(path):
        if above.mark is not None:
            continue
        below = path[depth + 1] if depth + 1 < len(path) else None
        if is_section_name(above.block.text):
            if is_section:
                return depth
        elif (below is None and (depth or not is_section)) or (
            below and restarts(following, below)
        ):
            return depth
    return len(path)
