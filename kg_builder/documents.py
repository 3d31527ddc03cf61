"""What every reader yields, whatever the format."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

BlockKind = Literal["heading", "paragraph", "item", "row"]
Kind = Literal["reference", "record"]


@dataclass(frozen=True, slots=True)
class Block:
    """One line of a document's text, in the author's own characters, without markup.

    `level` is a heading's rank (1 is the highest) or a list item's depth (1 is the outermost).
    A table row's cells are joined by " | "; its table's header row has level 0, the others 1.
    """

    kind: BlockKind
    text: str
    level: int = 0
    page: int | None = None


@dataclass(frozen=True)
class Document:
    blocks: tuple[Block, ...]
    kind: Kind | None = None  # only where the user's word overrules its sections

    @cached_property
    def text(self) -> str:
        """The stored text, which all offsets point into."""
        return "\n".join(block.text for block in self.blocks)

    @cached_property
    def id(self) -> str:
        """Depends on the content alone, so that copies of a document count once."""
        content = json.dumps([(b.kind, b.text, b.level, b.page) for b in self.blocks])
        return hashlib.sha256((content + (self.kind or "")).encode()).hexdigest()[:32]

    @property
    def title(self) -> str:
        headings = (block.text for block in self.blocks if block.kind == "heading")
        return next(headings, self.text[:30].partition("\n")[0])


@dataclass(frozen=True, slots=True)
class Part:
    """One document of a file, or the reason why it could not be read.

    `key` tells it from the file's other parts, and stays the same when they are reordered: ""
    for a file that is one document, "!folder/a.md" for an archive's member, "#17" for a row with
    that id (or, without ids, a digest of its content), "!a.csv#17" for both.
    """

    key: str
    document: Document | None = None
    error: str | None = None
    date: str | None = None  # ISO 8601, as precise as the file gives it: 2023, 2023-07, 2023-07-01
    metadata: tuple[tuple[str, str], ...] = ()  # a row's other columns


@dataclass(frozen=True, slots=True)
class Columns:
    """A table's columns as the user named them; None leaves one to be found by its usual names."""

    text: tuple[str, ...] | None = None
    title: str | None = None
    id: str | None = None
