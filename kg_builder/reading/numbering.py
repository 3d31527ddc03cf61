"""The marks that open a heading or a list item: 第二节, 一、, （一）, 【临床表现】, 2.1, (3), •."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto

from kg_builder.reading.words import HAN, REFERENCES, SECTIONS, fold


class Style(IntEnum):
    """Outermost first, as Chinese publishing nests them (GB/T 9704, GB/T 1.1)."""

    PART = auto()
    CHAPTER = auto()
    SECTION = auto()
    APPENDIX = auto()
    HAN = auto()
    HAN_BRACKETED = auto()
    ARABIC = auto()
    DECIMAL_2 = auto()
    DECIMAL_3 = auto()
    DECIMAL_4 = auto()
    ARABIC_BRACKETED = auto()
    ARABIC_CLOSED = auto()
    CIRCLED = auto()
    LETTER = auto()
    BULLET = auto()
    # Has no place in that order: textbooks put it below 一、, package inserts above.
    LABEL = auto()


@dataclass(frozen=True, slots=True)
class Mark:
    style: Style
    end: int
    is_first: bool
    # "3 诊断" is numbered like a heading, but "3 个月后复查" is prose and must keep its number.
    is_bare: bool


_HAN_NUMBER = "[一二三四五六七八九十百零〇]{1,5}"
_ORDINAL = rf"第\s?(?:{_HAN_NUMBER}|\d{{1,3}})\s?"
_NOT_PROSE = r"(?![，。、；）)的中所])"
_UNIT = (
    r"(?:[a-zμµ%％℃×~～/<>≤≥+\-–—]|IU|U\b|Gy|个|例|岁|年|月|周(?!围|期)|天|日|小时|分钟|次|倍|种|名"
    r"|毫|微克|克|万|片|分[，。；以的]|级|期)"
)
_NAME = rf"(?!\s*{_UNIT})(?=\s*[{HAN}A-ZＡ-Ｚ“《])"
_LEAD = r"(?:[1-9１-９]\d?|[A-Z])"
_PATTERNS = {
    Style.PART: rf"{_ORDINAL}(?:篇|部分|[编編]){_NOT_PROSE}[\s:：]*",
    Style.CHAPTER: rf"{_ORDINAL}章{_NOT_PROSE}[\s:：]*",
    Style.APPENDIX: r"附\s?[录錄件](?:\s?(?:[A-Z]\b|[\d.一二三四五六七八九十]{1,5})|(?=[\s:：]|$))"
    rf"{_NOT_PROSE}[\s:：]*",
    Style.SECTION: rf"{_ORDINAL}[节節]{_NOT_PROSE}[\s:：]*",
    Style.HAN: rf"{_HAN_NUMBER}\s?[、.．](?![二三四五六七八九十][、期级度型线类])\s*",
    Style.HAN_BRACKETED: rf"[（(]\s?{_HAN_NUMBER}\s?[）)][、.．]?\s*",
    Style.DECIMAL_4: rf"{_LEAD}(?:[.．]\d\d?){{3}}[.．]?{_NAME}\s*",
    Style.DECIMAL_3: rf"{_LEAD}(?:[.．]\d\d?){{2}}[.．]?{_NAME}\s*",
    Style.DECIMAL_2: rf"{_LEAD}[.．]\d\d?[.．]?{_NAME}\s*",
    Style.ARABIC: rf"\d{{1,3}}\s?[.．、](?!\d)\s*|(?P<bare>[1-9１-９]\d?\s{_NAME})",
    Style.ARABIC_BRACKETED: r"[（(]\s?\d\d?\s?[）)][、.．]?\s*",
    Style.ARABIC_CLOSED: r"\d\d?[）)]\s*",
    Style.CIRCLED: r"[①-⒛]\s*",
    Style.LETTER: r"[（(]?[a-h][）)]\s*",
    Style.BULLET: r"[•●○◆◇■□▪◦‣➢►√\uf06c\uf06e\uf075\uf0a7\uf0b7\uf0d8\uf0fc]\s*"
    rf"|-(?=[{HAN}])|[-*+–]\s+|·\s*(?!.{{1,12}}·$)|——",
    Style.LABEL: rf"【[{HAN}A-Za-z][^【】]{{0,19}}】[\s:：]*",
}
_MARK = re.compile("|".join(f"(?P<{style.name}>{p})" for style, p in _PATTERNS.items()))
_LAST_NUMBER = re.compile(rf"(\d+|{_HAN_NUMBER}|[①-⒛]|[a-h])[^\d]*$")


def find_mark(text: str) -> Mark | None:
    match = _MARK.match(text)
    if match is None or match.lastgroup is None:
        return None
    number = _LAST_NUMBER.search(match[0])
    is_first = number is not None and number[1] in ("1", "１", "一", "①", "⑴", "a")
    return Mark(Style[match.lastgroup], match.end(), is_first, match["bare"] is not None)


def is_section_name(text: str) -> bool:
    return len(text) <= 14 and (fold(text) in SECTIONS or fold(text) in REFERENCES)
