"""One spelling for text that differs only in script or width, with every offset kept."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from opencc import OpenCC

_EXCEPTIONS = tomllib.loads((files("kg_builder") / "words/folding.toml").read_text("utf-8"))
_WORDS: dict[str, str] = _EXCEPTIONS["words"]
_WORD = re.compile("|".join(_WORDS))

_WIDE = "０-９Ａ-Ｚａ-ｚ％＆＊＋－．／＜＝＞"
_WIDE_OFFSET = ord("Ａ") - ord("A")
_NARROW = re.compile(r"[();?!]|(?<!\d)[,:]|[,:](?!\d)")  # but for 1,000 and 1:80
_ODD_SPACE = re.compile(r"[^\S\n ]|[\u00ad\u200b-\u200f\u2060\ufeff]")


def fold(text: str) -> str:
    """Simplified characters, ASCII letters and digits and plain spaces, one character for one."""
    return _WORD.sub(lambda word: _WORDS[word[0]], text.translate(_table()))


@cache
def _table() -> list[str]:
    """Each character's replacement, by code point, which `translate` reads faster than a dict.

    OpenCC is asked about single characters: on running text it matches Traditional phrases, and
    so damages Simplified ones (显著 becomes 显着).
    """
    plane = "".join(map(chr, range(0x10000)))
    table = list(_ODD_SPACE.sub(" ", plane))
    for wide in re.findall(f"[{_WIDE}]", plane):
        table[ord(wide)] = chr(ord(wide) - _WIDE_OFFSET)
    han = re.findall(r"[\u3400-\u9fff\uf900-\ufaff]", plane)
    for old, new in zip(han, _simplify(han), strict=True):
        if old not in _EXCEPTIONS["keep"]:
            table[ord(old)] = new
    return table


def _simplify(characters: Iterable[str]) -> list[str]:
    lines = "\n".join(characters)
    for region in ("tw2s", "hk2s"):  # each has variants of its own: 睪, 痺; 衞, 敍
        lines = OpenCC(region).convert(lines)
    return lines.split("\n")


def wide_punctuation(text: str) -> str:
    """As in the model's training text. PDFs often have `,` where the page shows `，`."""
    return _NARROW.sub(lambda mark: chr(ord(mark[0]) + 0xFEE0), text)
