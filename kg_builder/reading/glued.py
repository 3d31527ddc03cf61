"""Recovers a title and headings that a converter ran into the text after them.

Some join every line of a PDF that does not end in a stop: "3. 发病机制本病多由感染引起。"
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from kg_builder.documents import Block
from kg_builder.reading.levels import UNPLACED
from kg_builder.reading.numbering import Style, find_mark
from kg_builder.reading.words import GENRES, HAN, INSTITUTIONS, SECTIONS

# A title runs straight on into its authors' names.
_TITLE = re.compile(
    rf"(?<![{HAN}《“])[{HAN}]{{5,30}}?(?:{'|'.join(GENRES)})(?:[（(]\d{{4}} ?年?版?[）)])?"
    rf"(?=[{HAN}])(?![的和与及])"
)
_NAMES = "|".join(sorted(SECTIONS, key=len, reverse=True))
_SECTION = re.compile(rf"(?:\w{{2,12}}?的\w{{0,3}}?)?(?:{_NAMES})(?![：:，、的和与及])")
_INNER_NUMBER = re.compile(r"(?<=[^\d\s.．])(?:（一）|[1１][.．](?!\d)|\d\.1(?=[. ]))")


def unglue(blocks: list[Block]) -> list[Block]:
    if any(block.kind == "heading" for block in blocks):
        return blocks
    cuts = [_heading_end(block) for block in blocks]
    title = list(_title(blocks))
    # One or two may be sentences that happen to begin so.
    if sum(map(bool, cuts)) < 3:
        return title + blocks
    return title + [part for b, cut in zip(blocks, cuts, strict=True) for part in _split(b, cut)]


def _title(blocks: list[Block]) -> Iterator[Block]:
    """Repeats the title above the text, in which its bounds are too uncertain to cut it out."""
    for block in blocks[:4]:
        front = block.text[:150].partition("。")[0]
        if (title := _TITLE.search(front)) and _is_byline(front[title.end() :]):
            yield Block("heading", title[0], 1, block.page)
            return


def _is_byline(text: str) -> bool:
    return any(word in text[:30] for word in INSTITUTIONS)


def _heading_end(block: Block) -> int:
    mark = find_mark(block.text) if block.kind == "paragraph" and len(block.text) > 40 else None
    if mark is None or mark.is_bare or not Style.HAN <= mark.style <= Style.DECIMAL_4:
        return 0
    name = re.split("[，。；：]", block.text[mark.end : mark.end + 25])[0]
    if inner := _INNER_NUMBER.search(name):
        return mark.end + inner.start()
    section = _SECTION.match(block.text, mark.end, mark.end + 25)
    return section.end() if section else 0


def _split(block: Block, cut: int) -> Iterator[Block]:
    while cut:
        yield Block("heading", block.text[:cut], UNPLACED, block.page)
        block = replace(block, text=block.text[cut:].lstrip())
        cut = _heading_end(block)
    yield block
