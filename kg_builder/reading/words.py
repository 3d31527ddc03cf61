"""The word lists of `words/reading.toml`, and the spelling in which they are compared."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from importlib.resources import files

import opencc

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HAS_HAN = re.compile(f"[{HAN}]")

_SIMPLIFIER = opencc.OpenCC("t2s")
_IGNORED = re.compile(r"[\s_]+")
_LISTS = tomllib.loads(files("kg_builder").joinpath("words/reading.toml").read_text("utf-8"))


@lru_cache(maxsize=8192)
def fold(name: str) -> str:
    plain = _IGNORED.sub("", unicodedata.normalize("NFKC", name)).casefold()
    return str(_SIMPLIFIER.convert(plain)).strip(":[]【】")


def _ranked(words: list[str]) -> dict[str, int]:
    return {fold(word): rank for rank, word in enumerate(words)}


SECTIONS = _ranked(_LISTS["sections"])
FRONT_MATTER = _ranked(_LISTS["front_matter"])
REFERENCES = _ranked(_LISTS["references"])
CONTENTS = _ranked(_LISTS["contents"])
BYLINES = _ranked(_LISTS["bylines"])
CONTROLS = _ranked(_LISTS["controls"])
GENRES = tuple(_LISTS["genres"])
INSTITUTIONS = tuple(_LISTS["institutions"])
DATES = _ranked(_LISTS["dates"])
TEXT_COLUMNS = _ranked(_LISTS["columns"]["text"])
TEXT_PART_COLUMNS = _ranked(_LISTS["columns"]["text_parts"] + _LISTS["sections"])
TITLE_COLUMNS = _ranked(_LISTS["columns"]["title"])
ID_COLUMNS = _ranked(_LISTS["columns"]["id"])
POSITION_COLUMNS = _ranked(_LISTS["columns"]["position"])
