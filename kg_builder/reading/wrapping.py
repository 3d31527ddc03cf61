"""Joins the lines that a page or an editor broke."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kg_builder.documents import Block
from kg_builder.reading.numbering import Style, find_mark, is_section_name
from kg_builder.reading.words import HAN, HAS_HAN

# In half-width columns. Narrower lines are lists or forms rather than wrapped prose.
NARROWEST = 30
_SENTENCE_END = re.compile(r"(?:[。！？!?；;：:]|(?<!\d)\.)[”’」）)]?$")
_FIELD = re.compile(rf"[{HAN}]{{2,6}}[：:]")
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
    return usual if NARROWEST <= usual <= 240 and is_prose and is_common else None


def unwrap(lines: Iterable[str], wrapped_at: int) -> Iterator[str]:
    """Paragraphs. A line runs on if it is full and the next does not visibly begin anew."""
    paragraph: list[str] = []
    size = margin = 0
    for line in lines:
        text = line.strip()
        indent = width(line[: len(line) - len(line.lstrip())])
        if paragraph and not (
            text and _runs_on(paragraph, text, size / wrapped_at, indent > margin)
        ):
            yield " " * first_indent + join(paragraph)
            paragraph = []
        if text:
            if not paragraph:
                first_indent = indent
            paragraph.append(text)
            size, margin = width(line.rstrip()), indent
    if paragraph:
        yield " " * first_indent + join(paragraph)


def _runs_on(paragraph: list[str], following: str, fill: float, is_indented: bool) -> bool:
    last = paragraph[-1]
    if opens_block(following):
        return False
    if ends_sentence(last):
        return 0.97 <= fill <= 1.15 and not is_indented and not _FIELD.match(following)
    if len(paragraph) == 1 and not _CLAUSE.search(last[4:]) and (mark := find_mark(last)):
        return fill >= (0.95 if mark.style <= Style.HAN_BRACKETED else 0.8)
    # A Latin word that did not fit leaves a gap at the end of the line.
    return fill >= (0.6 if following[0].isascii() else 0.8) or last.endswith(("，", "、"))


def mend(blocks: Sequence[Block]) -> list[Block]:
    """Rejoins a sentence that a converter left in two paragraphs where a page ended."""
    long = [b.text for b in blocks if b.kind == "paragraph" and len(b.text) >= 20]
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
        ("，" in first.text or first.text.count("、") > 1)
        and "。" in second.text
        and not opens_block(second.text)
        and not _FIELD.match(second.text)
    )
