"""Tells text from what a broken font map or a poor OCR run leaves in a PDF."""

import re

from kg_builder.reading.words import HAN, HAS_HAN

_UNMAPPED = re.compile(
    "[\x00-\x08\x0e-\x1f\x80-\xaf\xc0-\xd6\xd8-\xf6\xf8-\u036f"
    "\ue000-\uf000\ufffd\U000f0000-\U0010ffff]"
)
# What an OCR engine makes of smudges: a symbol inside a word, or a Chinese stop inside a number.
_MISREAD = re.compile(
    rf"[A-Za-z][{HAN}Ⅰ-Ⅻ∞⊙][a-z]|[A-Z\d]。\d|[ˉ¨⊙∞〓┃┅亠凵刂丨丶丿彡氵扌忄讠钅饣纟艹宀冖冂阝廴辶攵]"
)


def is_garbled(text: str, is_scan: bool = False) -> bool:
    text = "".join(text.split())
    if len(text) < 20:
        return False
    han = HAS_HAN.findall(text)
    if len(_UNMAPPED.findall(text)) > 0.25 * len(text):
        return True
    if len(han) >= 20 and sum(map(_is_rare, han)) > 0.3 * len(han):
        return True
    return is_scan and len(_MISREAD.findall(text)) > max(5, 0.005 * len(text))


def _is_rare(character: str) -> bool:
    """Outside the first, everyday level of both GB 2312 and Big5."""
    is_simplified = b"\xb0" <= character.encode("gb2312", "ignore") < b"\xd8"
    return not is_simplified and not b"\xa4" <= character.encode("big5", "ignore") < b"\xc7"
