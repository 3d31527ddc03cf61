"""What the model reads at once: a sentence or two, with the topic and heading above them.

A passage has the form of the model's training sentences: `痛风@【治疗】可选用： * 秋水仙碱`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from kg_builder.documents import Document
from kg_builder.lines import Excerpt, Line, read_lines
from kg_builder.outline import Section, find_sections
from kg_builder.sentences import find_breaks, split_sentences, split_windows

MAX_LENGTH = 300
TARGET_LENGTH = 110  # of a passage's own text: longer ones repeat less context, and recall less
_MAX_BODY = MAX_LENGTH - 110  # leaves room for the longest topic, labels and lead-in
_MAX_SPELT = 800  # of a sentence in a language that takes several letters for a token
_MAX_LEAD_IN = 24
_MARGIN = 100  # how far evidence reaches beyond a window, in a sentence too long to show whole

_INTRODUCES = re.compile(r"[:：]$|如下|[以下]列|以下|下述|(?:包括|有|为|是)$")


@dataclass(frozen=True, slots=True)
class _Piece:
    """A sentence, a window on one, a row or a heading."""

    excerpt: Excerpt
    sentence: Excerpt
    lead_ins: tuple[Excerpt, ...] = ()  # outermost first; a table's header is its rows' lead-in
    introduces: bool = False  # it is itself the lead-in of what follows


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    body: int  # `text` before this index is context, repeated from elsewhere in the document
    topic: tuple[int, int] | None
    headings: tuple[str, ...]  # outermost first
    lead_in: str  # in full; for a nested list, each level's in turn
    _starts: tuple[int, ...] = field(repr=False)  # where each piece begins in `text`
    _pieces: tuple[_Piece, ...] = field(repr=False)
    chinese: bool = True  # whether it was cut for a model that reads Chinese

    def locate(self, start: int, end: int) -> tuple[int, int] | None:
        """A span of `text` as offsets in the document, unless the document has no such span."""
        index = self._index(start)
        excerpt = self._pieces[index].excerpt
        first = excerpt.start + start - self._starts[index]
        last = first + end - start
        final = self._pieces[self._index(end - 1)].excerpt
        inside = excerpt.start <= first < last <= final.end and final.line is excerpt.line
        if inside and excerpt.line.text[first:last] == self.text[start:end]:
            return excerpt.line.origin(first, last)
        return None

    def sentence(self, start: int, end: int) -> tuple[int, int]:
        """Offsets in the document of the sentences that a span of `text` touches.

        A span from the context into the body gets those of the body alone.
        """
        last = self._index(end - 1)
        first = self._index(max(start, self.body)) if end > self.body else last
        opening, closing = self._pieces[first].sentence, self._pieces[last].sentence
        return (
            opening.line.origin(opening.start, opening.end)[0],
            closing.line.origin(closing.start, closing.end)[1],
        )

    def page(self, start: int) -> int | None:
        return self._pieces[self._index(start)].excerpt.line.block.page

    def _index(self, position: int) -> int:
        return max(0, bisect_right(self._starts, position) - 1)


def cut(document: Document, context: bool = True, chinese: bool = True) -> list[Passage]:
    """A document's passages, in order. Without `context`, its headings are left out."""
    passages = []
    for section, lines in find_sections(list(read_lines(document))):
        pieces = list(_split_section(lines, _MAX_BODY if chinese else _MAX_SPELT))
        if not context:
            passages += [_compose(pack, None, (), ()) for pack in _pack(pieces)]
            continue
        parent = section.parent or section
        heading = list(_windows(section.statement)) if section.statement else []
        if section.listed:
            passages += [
                _compose(pack, parent.topic, parent.labels, section.headings)
                for pack in _pack(heading)
            ]
            heading = []
        # In other languages, one sentence is about as long as a pack.
        for pack in _pack(heading + pieces) if chinese else ([p] for p in heading + pieces):
            passages.append(_compose(pack, section.topic, _labels(section, pack), section.headings))
    return passages if chinese else [replace(passage, chinese=False) for passage in passages]


def cut_section(lines: Sequence[Line], label: Excerpt, headings: tuple[str, ...]) -> list[Passage]:
    """The passages of a section that has no topic, under a label of the caller's choice."""
    return [_compose(pack, None, (label,), headings) for pack in _pack(_split_section(lines))]


def _labels(section: Section, pack: Sequence[_Piece]) -> tuple[Excerpt, ...]:
    """A heading that is read as text has its parent's label: `【治疗】【秋水仙碱】…`."""
    parent = section.parent
    if parent is None or pack[0].excerpt.line.block.kind != "heading":
        return section.labels
    if parent.topic is not section.topic:
        return ()
    return tuple(
        label for label in parent.labels if label is parent.label or label in section.labels
    )


def _split_section(lines: Sequence[Line], size: int = _MAX_BODY) -> Iterator[_Piece]:
    above: list[tuple[int, Excerpt]] = []  # open lead-ins, with their depth
    for index, line in enumerate(lines):
        depth = _depth(line)
        above = [(d, lead_in) for d, lead_in in above if d < depth]
        lead_ins = tuple(lead_in for _, lead_in in above)
        pieces = [p for sentence in _sentences(line) for p in _windows(sentence, lead_ins, size)]
        last = pieces[-1]
        opens_list = index + 1 < len(lines) and _depth(lines[index + 1]) > depth
        if opens_list and (depth > 0 or _INTRODUCES.search(last.excerpt.text)):
            pieces[-1] = _Piece(last.excerpt, last.sentence, lead_ins, introduces=True)
            above.append((depth, last.sentence))
        yield from pieces


def _sentences(line: Line) -> list[Excerpt]:
    """A row counts as one, since its first cell is the subject of the others."""
    if line.block.kind == "row":
        return [Excerpt(line, 0, len(line.text.rstrip("| ") or line.text))]
    return [Excerpt(line, *span) for span in split_sentences(line.text)]


def _depth(line: Line) -> int:
    """A line can introduce only deeper ones: a paragraph its items, a header its rows."""
    block = line.block
    return {"item": max(1, block.level), "row": block.level + 1}.get(block.kind, 0)


def _windows(
    sentence: Excerpt, lead_ins: tuple[Excerpt, ...] = (), size: int = _MAX_BODY
) -> Iterator[_Piece]:
    line = sentence.line
    if len(sentence) <= size:
        yield _Piece(sentence, sentence, lead_ins)
        return
    for start, end in split_windows(line.text, sentence.start, sentence.end, size):
        window = Excerpt(line, start, end)
        yield _Piece(window, _around(window, sentence), lead_ins)


def _around(part: Excerpt, whole: Excerpt) -> Excerpt:
    start, end = max(whole.start, part.start - _MARGIN), min(whole.end, part.end + _MARGIN)
    return Excerpt(part.line, start, end)


def _pack(pieces: Iterable[_Piece]) -> Iterator[list[_Piece]]:
    """Runs of neighbouring pieces, each as near the target length as it can get."""
    pack: list[_Piece] = []
    length = 0
    for piece in pieces:
        size = len(piece.excerpt) + 3  # the longest glue
        fits = length + size / 2 <= TARGET_LENGTH and length + size <= _MAX_BODY
        if pack and not (fits and _continues(pack[-1], piece)):
            yield pack
            pack, length = [], 0
        pack.append(piece)
        length += size
    if pack:
        yield pack


def _continues(previous: _Piece, piece: _Piece) -> bool:
    """A list shares no passage with other text, since its lead-in may deny all that is in it."""
    before, excerpt = previous.excerpt, piece.excerpt
    if before.line is excerpt.line and before.end > excerpt.start:
        return False  # windows overlap
    if previous.introduces or before.line.block.kind == "heading":
        return True
    return not piece.introduces and previous.lead_ins == piece.lead_ins


def _compose(
    pack: Sequence[_Piece],
    topic: Excerpt | None,
    labels: Sequence[Excerpt],
    headings: tuple[str, ...],
) -> Passage:
    text = ""
    starts: list[int] = []
    pieces: list[_Piece] = []

    def add(before: str, piece: _Piece, after: str = "") -> None:
        nonlocal text
        starts.append(len(text) + len(before))
        pieces.append(piece)
        text += before + piece.excerpt.text + after

    if topic:
        add("", _context(topic), "@")
    for label in labels:
        add("【", _context(label), "】")
    for lead_in in pack[0].lead_ins[-1:]:
        add("", _Piece(_shorten(lead_in), lead_in))
    first = len(pieces)
    for piece in pack:
        if piece.excerpt.line.block.kind == "heading":
            add("【", piece, "】")
        else:
            previous = pieces[-1].excerpt if len(pieces) > first else None
            add(_glue(previous, piece.excerpt), piece)
    lead_in_text = "".join(e.text for e in pack[-1].lead_ins if e.line.block.kind != "row")
    span = (0, len(topic)) if topic else None
    return Passage(text, starts[first], span, headings, lead_in_text, tuple(starts), tuple(pieces))


def _context(excerpt: Excerpt) -> _Piece:
    return _Piece(excerpt, _around(excerpt, Excerpt(excerpt.line, 0, len(excerpt.line.text))))


def _glue(previous: Excerpt | None, excerpt: Excerpt) -> str:
    if previous and previous.line is excerpt.line:
        return excerpt.line.text[previous.end : excerpt.start]
    if excerpt.line.block.kind != "paragraph":
        return "*"
    if previous is None or previous.text.endswith(tuple("。！？；：，.!?;:,")):
        return ""
    # The tokenizer skips a space, and would run two unpunctuated lines into one phrase.
    return "" if previous.line.block.kind == "heading" else "；"


def _shorten(lead_in: Excerpt) -> Excerpt:
    """A sentence's last clauses, which say what the list is of; a header's first cells."""
    line, start, end = lead_in.line, lead_in.start, lead_in.end
    if len(lead_in) <= _MAX_LEAD_IN:
        return lead_in
    if line.block.kind == "row":
        limit = start + _MAX_LEAD_IN
        return Excerpt(line, start, max(find_breaks(line.text, start + 4, limit), default=limit))
    limit = end - _MAX_LEAD_IN
    return Excerpt(line, min(find_breaks(line.text, limit, end - 4), default=limit), end)
