"""Takes out what the author did not mean as text, in any format."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from kg_builder.documents import Block
from kg_builder.reading.numbering import find_mark
from kg_builder.reading.words import (
    BYLINES,
    CONTENTS,
    CONTROLS,
    DATES,
    HAN,
    HAS_HAN,
    REFERENCES,
    fold,
)

_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b-\u200f\u2060\ud800-\udfff\ufeff\ufffe\uffff"
)
# Fonts map some Han glyphs to the look-alike radicals, which no vocabulary has.
_RADICALS = "".join(map(chr, range(0x2F00, 0x2FD6)))
_ODD = re.compile(f"[{_INVISIBLE}{_RADICALS}]")
_WIDE = f"{HAN}，。、；：！？（）《》【】"
_WIDE_GAP = re.compile(f" (?<=[{_WIDE}] )(?=[{_WIDE}])")
_SPACED_OUT = re.compile(f"[{HAN}] [{HAN}](?: [{HAN}]| ?$)")
_NUMBERS = r"[1-9１-９]\d{0,2}(?: ?[,，、\-‐‑–—－~～] ?\d{1,3}){0,20}"
# Before a dash or a small letter, such numbers are part of a chemical name.
_CITATION = re.compile(rf"[\[［] ?{_NUMBERS} ?[\]］](?:[-–]\[\d{{1,3}}\])?(?![-a-z])")
_ADDRESS = re.compile(r"https?://[!#-'*-;=?-Z_a-z~]+")
_LEADER = re.compile(r"[.．·…⋯]{5} ?[(（]?[\dIVXivx]{1,4}[)）]?$|[…⋯]{2} ?[(（]?\d{1,4}[)）]?$")
_PAGE_NUMBER = re.compile(
    r"[-—–·] ?\d{1,4} ?[-—–·]|·· ?\d{1,4}|第 ?\d+ ?[页頁][ ,，/]{0,3}(?:共 ?\d+ ?[页頁])?"
)
_COPYRIGHT = re.compile(
    r"©|版[权權]所有|保留所有[权權]利|(?i:copyright|all rights reserved)|ICP[备证]"
)
_RUBRIC = re.compile(r"·.{1,12}·")
_LABEL = re.compile(r"[*(（\[【 ]{0,3}([^:：=\]】]{2,22})[:：=\]】]")
_SOURCE = re.compile(
    r"[\[［][JMCDRSN](?:/OL)?[\]］]|[\[［]EB/OL|\bet al\b|(?i:\bdoi\b)|[,，] ?等[.．]"
    r"|(?:19|20)\d\d ?[,，;；] ?\d{1,4} ?[(（:：]|\d[:：] ?\d+ ?[-–] ?\d+, ?(?:19|20)\d\d"
)
_YEAR = re.compile(r"(?:19|20|１９|２０)\d\d")
_ENTRY_NUMBER = re.compile(r"[\[［] ?\d{1,3} ?[\]］]")
_RAISED_NUMBERS = re.compile(rf" ?-?{_NUMBERS} ?")
_EXPONENT = re.compile(r"-?\d\d?")
_BASE = re.compile(r"(?:10|１０|(?<![A-Za-z])[cdkm]?m|ｍ)$")
_ISOTOPE = re.compile(r"\[(\d{1,3})\](?=(?:[CFHINOPY]|Co|Ga|Lu|Ra|Sr|Tc)(?![A-Za-z\d]))")
_WORD = re.compile(r"[^\W_]")


def tidy(text: str) -> str:
    """One line, without invisible characters and runs of spaces."""
    return " ".join(_ODD.sub(_plain, text).split())


def _plain(odd: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", odd[0]) if odd[0] in _RADICALS else ""


def is_contents_entry(text: str) -> bool:
    return _LEADER.search(text.rstrip()[-14:]) is not None and "。" not in text


def is_page_number(text: str) -> bool:
    return _PAGE_NUMBER.fullmatch(text) is not None


def without_apparatus(blocks: Iterable[Block]) -> Iterator[Block]:
    """Drops tables of contents, bylines, copyright lines, reference lists and citation marks."""
    in_references = False
    for block in blocks:
        text = block.text
        name = "" if block.kind == "row" else _name(text)
        if _names_references(name, block):
            in_references = True
            continue
        if block.kind == "heading" or _is_prose(text):
            in_references = False
        if in_references and _is_reference(block):
            continue
        if name in CONTENTS or name in CONTROLS or name in DATES or _is_furniture(block):
            continue
        text = _without_marks(text)
        if _WORD.search(text):
            yield block if text == block.text else Block(block.kind, text, block.level, block.page)


def _name(text: str) -> str:
    if len(text) > 24 or text.endswith("。"):
        return ""
    mark = find_mark(text)
    return fold(text[mark.end :] if mark and mark.end < len(text) else text)


def _names_references(name: str, block: Block) -> bool:
    return name in REFERENCES or (block.kind == "heading" and name.endswith("参考文献"))


def _is_prose(text: str) -> bool:
    return "。" in text and not _YEAR.search(text) and not _ENTRY_NUMBER.match(text)


def _is_reference(block: Block) -> bool:
    """Asked below a reference heading only, where the body may go on without a new heading."""
    text = block.text
    if _ENTRY_NUMBER.match(text) or _SOURCE.search(text) or not HAS_HAN.search(text):
        return True
    is_listed = block.kind == "item" or find_mark(text) is not None
    is_dated = _YEAR.search(text) is not None or "http" in text
    return is_dated and (is_listed or "。" not in text)


def _is_furniture(block: Block) -> bool:
    text = block.text
    if is_contents_entry(text) or is_page_number(text):
        return True
    if block.kind == "row" or "。" in text[:-1]:
        return len(text) < 100 and "，" not in text and _COPYRIGHT.search(text) is not None
    if _RUBRIC.fullmatch(text):
        return True
    if (label := _LABEL.match(text)) and fold(label[1]) in BYLINES:
        return True
    if not HAS_HAN.search(text):
        return bool(_SOURCE.search(unicodedata.normalize("NFKC", text)) or _COPYRIGHT.search(text))
    if len(text) < 100 and _COPYRIGHT.search(text) and "，" not in text:
        return True
    is_listed = block.kind == "item" or _ENTRY_NUMBER.match(text) is not None
    return is_listed and "。" not in text and bool(_SOURCE.search(text) and _YEAR.search(text))


def _without_marks(text: str) -> str:
    marked = text
    if "[" in text or "［" in text:
        text = _CITATION.sub("", _ISOTOPE.sub(r"\1", text))
    if "://" in text:
        text = _ADDRESS.sub("", text)
    if text != marked:
        text = " ".join(text.split())
    return text


def close_gaps(text: str) -> str:
    """Removes spaces between Han characters, unless they separate words as commas would."""
    if " " not in text:
        return text
    if "。" in text or "，" in text or "," in text or _SPACED_OUT.search(text):
        return _WIDE_GAP.sub("", text)
    return text


def superscript(before: str, raised: str) -> str:
    """Raised digits are an exponent after ten or a length, and else written as a citation mark."""
    if not _RAISED_NUMBERS.fullmatch(raised) or not before.strip() or before[-1] in "[［":
        return raised
    if _EXPONENT.fullmatch(raised.strip()) and _BASE.search(before[-4:]):
        return f"^{raised.strip()}"
    return f"[{raised.strip()}]"
