"""Patients' records: how to tell one from a reference, and what in it is about relatives."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files

from kg_builder.documents import Document, Kind
from kg_builder.folding import fold

_OPENING = 3000  # characters; a case further into a document is an example in a reference
_WORDS = tomllib.loads((files("kg_builder") / "words/records.toml").read_text("utf-8"))


def any_of(*lists: str) -> str:
    """A pattern for any word of the lists, each named `table.key`."""
    keys = (name.split(".") for name in lists)
    return f"(?:{'|'.join(word for table, key in keys for word in _WORDS[table][key].split())})"


def _section(*lists: str) -> re.Pattern[str]:
    """The name of a section: a line of its own, or a label before its text."""
    return re.compile(rf"(?<![\u4e00-\u9fff])({any_of(*lists)})(?:[:：】\]|]|$)", re.MULTILINE)


_TELLING = _section("sections.telling")
_SHARED = _section("sections.shared")
_ANY = _section("sections.telling", "sections.shared", "family.history")
_PATIENT = re.compile(any_of("sections.patient"))
_WORK = re.compile(rf"{any_of('sections.works')}(?:[（(].{{1,20}}[）)])?》?$")
_SPACE = re.compile(r"(?<![\u4e00-\u9fff]{2}) +| +(?![\u4e00-\u9fff])")  # 主 诉 ：
_HISTORY = _section("family.history")
_HISTORY_CLAUSE = re.compile(rf"(?<![^，,。；;\n])[^，,。；;\n]*?{any_of('family.history')}")
_RELATIVE = re.compile(
    rf"{any_of('family.relatives')}[^，,。；;\n患诉]{{0,6}}?{any_of('family.ill')}"
    rf"(?:(?!{any_of('family.patient')})[^。；;\n])*"
)


def kind_of(document: Document) -> Kind:
    return document.kind or ("record" if is_record(document) else "reference")


def is_record(document: Document) -> bool:
    """It takes two signs that only records have, or one and two sections that others have too."""
    opening = _SPACE.sub("", fold(document.text[:_OPENING]))
    telling = len({*_TELLING.findall(opening), *_PATIENT.findall(opening)})
    if not telling or _WORK.search(fold(document.title)):
        return False
    return telling > 1 or len(set(_SHARED.findall(opening))) > 1


def family_history(document: Document) -> Iterator[tuple[int, int]]:
    """The spans of a record that tell of relatives: the section, and remarks elsewhere."""
    text = fold(document.text)
    for label in _HISTORY.finditer(text):
        following = _ANY.search(text, label.end())
        yield label.start(), following.start() if following else len(text)
    for pattern in (_HISTORY_CLAUSE, _RELATIVE):
        yield from (match.span() for match in pattern.finditer(text))
