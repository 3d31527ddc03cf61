"""Plain text, and the decoding that all text formats share."""

import re
from collections import Counter
from collections.abc import Iterator

import chardet

from kg_builder.documents import Block, Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading.assembly import assemble
from kg_builder.reading.cleaning import is_contents_entry
from kg_builder.reading.numbering import Style, find_mark
from kg_builder.reading.wrapping import unwrap, wrap_width

# Short texts are told apart better among few encodings. The last three are there to be refused by
# their language instead of being read as random Han characters.
_ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030",
    "big5hkscs", "cp1252", "cp932", "cp949",
]  # fmt: skip
_PAGE_NUMBER = re.compile(r"[-—–·\s]{0,4}(\d{1,4})[-—–·\s]{0,4}")
# Copying from a PDF can leave a heading at the end of the line before it.
_TRAILING_HEADING = re.compile(r"(?<=[。）；]) +(?=\S[^，。；]{2,30}$)")


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    yield assemble(text_blocks(decode(data)))


def decode(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise UnreadableError("it is not text; save it as text, PDF or DOCX")
    return data.decode(found["encoding"])


def text_blocks(text: str) -> Iterator[Block]:
    lines = text.splitlines()
    if wrapped_at := wrap_width([line for line in lines if not is_contents_entry(line)]):
        lines = list(unwrap(_printed_lines(lines), wrapped_at))
    indents: list[int] = []
    for line in lines:
        content = line.strip()
        if content.count("\t") >= 2:
            yield Block("row", content.replace("\t", " | "), 1)
        elif (mark := find_mark(content)) and mark.style is Style.BULLET:
            indent = len(line) - len(line.lstrip())
            indents = [outer for outer in indents if outer < indent] + [indent]
            yield Block("item", content, len(indents))
        elif content:
            indents = []
            yield Block("paragraph", content)


def _printed_lines(lines: list[str]) -> Iterator[str]:
    """The lines without what the pages added: numbers, running headers and gaps."""
    filled = [(at, line.strip()) for at, line in enumerate(lines) if line.strip()]
    numbers = [
        (i, int(m[1])) for i, (_, t) in enumerate(filled) if (m := _PAGE_NUMBER.fullmatch(t))
    ]
    values = {value for _, value in numbers}
    breaks = [i for i, value in numbers if value - 1 in values or value + 1 in values]
    beside = [i + step for i in breaks for step in (-1, 1) if 0 <= i + step < len(filled)]
    repeats = Counter(filled[i][1] for i in beside)
    added = {*breaks, *(i for i in beside if repeats[filled[i][1]] >= max(3, len(breaks) / 10))}
    is_double_spaced = len(filled) <= 0.55 * len(lines)
    for i, (at, _) in enumerate(filled):
        if i in added or is_contents_entry(lines[at]):
            continue
        if at and not lines[at - 1].strip() and i - 1 not in added and not is_double_spaced:
            yield ""
        gap = _TRAILING_HEADING.search(lines[at])
        if gap and find_mark(lines[at][gap.end() :]):
            yield from (lines[at][: gap.start()], lines[at][gap.end() :])
        else:
            yield lines[at]
