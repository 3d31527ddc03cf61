"""Joins the lines that a page or an editor broke."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kg_builder.documents import Block
from kg_builder.reading.numbering import Style, find_mark, is_section_name
from kg_builder.reading.words import HAN, HAS_HAN

# In half-width columns. Narrower lines are lists or forms rather than wrapped prose.
_NARROWEST = 30
_SENTENCE_END = re.compile(r"(?:[。！？!?；;：:]|(?<!\d)\.)[”’」）)]?$")
_FIELD = re.compile(rf"[{HAN}]{{2,6}}[：:]")
_COMMA = re.compile("[，,]")
_CLAUSE = re.compile("[，、,。]")


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-3:]) is not None


def opens_block(text: str) -> bool:
    mark = find_mark(text)
    return not mark.is_bare if mark else is_section_name(text) and not text.endswith("。")


def join(lines: Iterable[str]) -> str:
    """A break is a space between Latin words, and nothing in Chinese."""
    pieces: list[str] = []
    for line in filter(None, lines):
        last = pieces[-1][-1] if pieces else "-"
        if (last + line[0]).isascii() and last not in "-/(~" and line[0].isalnum():
            pieces.append("" if (last + line[0]).isdigit() else " ")
        pieces.append(line)
    return "".join(pieces)


def width(line: str) -> int:
    return len(line.encode("gbk", "replace"))


def wrap_width(lines: Sequence[str]) -> int | None:
    """The width at which the lines were wrapped, if they were."""
    measured = sorted((width(line), line) for line in lines if line.strip())
    if len(measured) < 2:
        return None
    usual = measured[len(measured) * 4 // 5][0]
    full = [line.strip() for size, line in measured if 0.85 * usual <= size <= 1.15 * usual]
    broken = [line for line in full if not ends_sentence(line)]
    is_prose = any(line.rstrip().endswith(("。", ".")) for line in lines) and (
        sum(_CLAUSE.search(line) is not None for line in broken) >= len(broken) / 2
    )
    is_common = len(broken) >= max(len(full) / 2, len(measured) / 5)
    return usual if _NARROWEST <= usual <= 240 and is_prose and is_common else None


def unwrap(lines: Iterable[str], wrapped_at: int) -> Iterator[str]:
    """Paragraphs, each with the indent of its first line."""
    paragraph: list[str] = []
    margin = 0
    for line in (*map(str.rstrip, lines), ""):
        text = line.lstrip()
        indent = len(line) - len(text)
        if paragraph:
            last, fill = paragraph[-1].lstrip(), (width(paragraph[-1]) + margin) / wrapped_at
            if not (text and runs_on(last, text, fill, len(paragraph) == 1, indent > 0)):
                yield join(paragraph)
                paragraph = []
        if text:
            margin = width(line[:indent]) if paragraph else 0
            paragraph.append(text if paragraph else line)


def runs_on(line: str, following: str, fill: float, is_first: bool, is_indented: bool) -> bool:
    """A line runs on if it is full, and the next does not visibly begin anew."""
    mark = find_mark(following)
    if ends_sentence(line):
        is_new = mark or is_indented or opens_block(following) or _FIELD.match(following)
        return 0.97 <= fill <= 1.15 and not is_new
    if opens_block(following):
        # After a full line of prose, these are more likely the middle of a sentence.
        is_weak = mark is None or mark.style in (Style.LABEL, Style.DECIMAL_2)
        is_prose = fill >= 0.95 and _COMMA.search(line) is not None and not is_indented
        return is_weak and is_prose and _CLAUSE.search(following) is not None
    if is_first and not _CLAUSE.search(line[4:]) and (opening := find_mark(line)):
        if opening.style <= Style.SECTION and line.endswith(("的", "与", "及", "、")):
            return not _CLAUSE.search(following)
        return fill >= (0.95 if opening.style <= Style.HAN_BRACKETED else 0.85)
    if _FIELD.match(line) and _FIELD.match(following) and is_first:
        return False
    # A Latin word that did not fit leaves a gap at the end of the line.
    return fill >= (0.6 if following[0].isascii() else 0.8) or line.endswith(("，", "、"))


def mend(blocks: Sequence[Block]) -> list[Block]:
    """Rejoins a sentence that a converter left in two paragraphs where a page ended."""
    long = [
        b.text for b in blocks if b.kind == "paragraph" and len(b.text) >= 20 and "，" in b.text
    ]
    if sum(map(ends_sentence, long)) < 0.75 * len(long):
        return list(blocks)  # this author does not end paragraphs with a stop
    groups: list[list[Block]] = []
    for block in blocks:
        if groups and _is_torn(groups[-1][-1], block):
            groups[-1].append(block)
        else:
            groups.append([block])
    return [g[0] if len(g) == 1 else replace(g[0], text=join(b.text for b in g)) for g in groups]


def _is_torn(first: Block, second: Block) -> bool:
    if first.kind != "paragraph" or second.kind != "paragraph" or len(first.text) < 20:
        return False
    if not (HAS_HAN.match(first.text[-1]) or first.text[-1] in "，、（"):
        return False
    return (
        (_COMMA.search(first.text) is not None or first.text.count("、") > 1)
        and "。" in second.text
        and not opens_block(second.text)
        and not _FIELD.match(second.text)
    )
