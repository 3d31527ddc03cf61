"""A document's blocks as the model reads them, and the way back to the document's offsets."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from kg_builder.documents import Block, Document
from kg_builder.folding import fold

_CHINESE = "\u3001-\u303f\u3400-\u9fff\uff01-\uff65\U00020000-\U0003ffff"
# One space stays between two Latin words. Beside a Chinese character none does, so that
# 维生素 D and 维生素D are one name.
_NEEDLESS_SPACE = re.compile(rf" (?:(?<![^{_CHINESE}] ) *| *+(?![^{_CHINESE}])| *(?= ))")


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """A block's text, folded and without needless spaces."""

    block: Block
    text: str
    runs: tuple[int, ...]  # where each unbroken run of the block's characters begins in `text`
    origins: tuple[int, ...]  # and where it begins in the document

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """A span of `text` as offsets in the document."""
        return self._origin(start), self._origin(end - 1) + 1

    def _origin(self, index: int) -> int:
        run = bisect_right(self.runs, index) - 1
        return self.origins[run] + index - self.runs[run]


@dataclass(frozen=True, slots=True)
class Excerpt:
    line: Line
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.line.text[self.start : self.end]

    def __len__(self) -> int:
        return self.end - self.start


def read_lines(document: Document) -> Iterator[Line]:
    """One line for each block that is not blank."""
    offset = 0
    for block in document.blocks:
        folded = fold(block.text).replace("\n", " ")
        runs, origins, removed = [0], [offset], 0
        for space in _NEEDLESS_SPACE.finditer(folded):
            removed += len(space[0])
            runs.append(space.end() - removed)
            origins.append(offset + space.end())
        if text := _NEEDLESS_SPACE.sub("", folded):
            yield Line(block, text, tuple(runs), tuple(origins))
        offset += len(block.text) + 1
