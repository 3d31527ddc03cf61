"""Plain text, and the decoding that all text formats share."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile

import chardet

from kg_builder.documents import Block, Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading.assembly import assemble
from kg_builder.reading.cleaning import is_contents_entry
from kg_builder.reading.grids import row_blocks
from kg_builder.reading.numbering import Style, find_mark
from kg_builder.reading.wrapping import unwrap, wrap_width

# Short texts are told apart better among few encodings. The last three are there to be refused by
# their language instead of being read as random Han characters.
_ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030",
    "big5hkscs", "cp1252", "cp932", "cp949",
]  # fmt: skip
_PAGE_NUMBER = re.compile(r"[-—–·\s]{0,4}(\d{1,4})[-—–·\s]{0,4}")
_FOLIO = re.compile(r"·· ?\d{1,4}$|· ?\d{1,4} ?·$")
# Copying from a PDF can leave a heading at the end of the line before it.
_TRAILING_HEADING = re.compile(r"(?:(?<=。)|(?<= )(?=第))\s*+(?=\S[^，。；]{2,30}$)")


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
    else:
        lines = _without_headers(lines)
    indents: list[int] = []
    table: list[list[str]] = []
    for line in (*lines, ""):
        content = line.strip()
        if content.count("\t") >= 2 and "。" not in content:
            table.append(content.split("\t"))
            continue
        if table:
            yield from row_blocks(table)
            table = []
        if (mark := find_mark(content)) and mark.style is Style.BULLET:
            indent = len(line) - len(line.lstrip())
            indents = [outer for outer in indents if outer < indent] + [indent]
            yield Block("item", content, len(indents))
        elif content:
            indents = []
            yield Block("paragraph", content)


def _without_headers(lines: list[str]) -> list[str]:
    """Text copied from a PDF can have a page's number and the next one's header run into it."""
    pages: dict[str, list[int]] = {}
    filled = [at for at, line in enumerate(lines) if line.strip()]
    for before, at in pairwise(filled):
        if len(lines[at]) > 20 and _FOLIO.search(lines[before].rstrip()[-9:]):
            pages.setdefault(lines[at][:20], []).append(at)
    ends = dict(zip(filled[1:], filled, strict=False))
    lines = lines.copy()
    for places in (places for places in pages.values() if len(places) >= 3):
        columns = zip(*(lines[at] for at in places), strict=False)
        header = "".join(same[0] for same in takewhile(lambda c: len(set(c)) == 1, columns))
        for at in places if "。" not in header else ():
            lines[at] = lines[at].removeprefix(header)
            lines[ends[at]] = _FOLIO.sub("", lines[ends[at]].rstrip())
    return lines


def _printed_lines(lines: list[str]) -> Iterator[str]:
    """The lines without what the pages added: numbers, running headers and gaps."""
    filled = [(at, line.strip()) for at, line in enumerate(lines) if line.strip()]
    numbers = [
        (i, int(m[1])) for i, (_, t) in enumerate(filled) if (m := _PAGE_NUMBER.fullmatch(t))
    ]
    values = {value for _, value in numbers}
    breaks = [i for i, value in numbers if value - 1 in values or value + 1 in values]
    beside = [i + step for i in breaks for step in (-1, 1) if 0 <= i + step < len(filled)]
    repeats = Counter(filled[i][1] for i in beside if not re.search("[，。]", filled[i][1]))
    added = {*breaks, *(i for i in beside if repeats[filled[i][1]] >= max(3, len(breaks) / 10))}
    is_double_spaced = len(filled) <= 0.55 * len(lines)
    for i, (at, _) in enumerate(filled):
        if i in added or is_contents_entry(lines[at]):
            continue
        if at and not lines[at - 1].strip() and i - 1 not in added and not is_double_spaced:
            yield ""
        gap = _TRAILING_HEADING.search(lines[at])
        mark = find_mark(lines[at][gap.end() :]) if gap else None
        if gap and mark and mark.style <= Style.HAN_BRACKETED and lines[at][: gap.start()].strip():
            yield from (lines[at][: gap.start()], lines[at][gap.end() :])
        else:
            yield lines[at]
