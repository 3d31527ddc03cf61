"""What a heading says: the disease that it names, and the kind of section that it opens.

Every function takes folded text. The words are in `words/topics.toml`.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

MAX_NAME = 30
_MAX_HEADING = 100  # anything longer is a paragraph set as a heading

_WORDS = tomllib.loads((files("kg_builder") / "words/topics.toml").read_text("utf-8"))


def _any(*lists: str) -> str:
    """A pattern for any word of the lists, each named `table.key`."""
    keys = (name.split(".") for name in lists)
    return f"(?:{'|'.join(word for table, key in keys for word in _WORDS[table][key].split())})"


_NUMERAL = "[一二三四五六七八九十百零〇]+"
_NUMBERING = re.compile(
    rf"""(?: 第(?:{_NUMERAL}|\d+)(?:[章节篇编讲课]|部分|单元)[、.:：]?
           | [(（](?:{_NUMERAL}|\d{{1,2}}|[A-Za-z])[)）][、.]?
           | (?:附[件录表]|[表图])(?:{_NUMERAL}|[\d.-]+)[、.:：]?
           | (?:{_NUMERAL}|[A-Z]|[IVX]+)[、.)）](?![a-z]|\ [a-z])
           | \d{{1,2}}(?:\.\d{{1,2}})*(?:[、.)）](?!\d)|\ )
           | \d{{1,2}}(?:\.\d{{1,2}})*(?![\d型期级度例号岁年个价三])(?=[\u4e00-\u9fff])
           | [①-⒛]
           | [\ 【《\[■●◆▲*]
        )*""",
    re.VERBOSE,
)
_ASIDE = r"[(（][^()（）]*[)）]"
_SECTION_WORD = _any("section.telling", "section.idle", "section.padding")
_BEFORE = re.compile(rf"(?:{_any('title.before')}|{_ASIDE}|[ 《])*")
_PATIENTS = re.compile(rf"{_any('name.patients')}(?:[和及与、]{_any('name.patients')})*(的)?")
# Possessive, since the words overlap and a near miss would try every way to divide the heading.
_AFTER = re.compile(
    rf"(?:{_ASIDE}|中?的.+|[:：—].*|(?<=[\u4e00-\u9fff])[A-Za-z][A-Za-z ,'-]+$"
    rf"|{_any('title.works')}|{_SECTION_WORD}|{_any('title.after')}|[ 》?？])*+"
)
_ENDING = re.compile(rf"(?=({_any('name.whole')}))|(?<=.)(?=({_any('name.endings')}))")
_NEVER = re.compile(_any("name.never"))
_FOREIGN = re.compile(_any("name.foreign"))
_PLAIN = re.compile(rf"{_SECTION_WORD}*+")
_IDLE = re.compile(rf"{_any('section.idle', 'section.padding')}*+")
_WORK = re.compile(rf"{_any('title.works')}[》 ]?(?:{_ASIDE}|[\d年版 ])*$")

INSERT = re.compile(_any("title.inserts"))
DESCRIBING = re.compile(_any("section.describing"))
LISTING = re.compile(_any("section.listing"))
INDICATIONS = re.compile(_any("section.indications"))


@dataclass(frozen=True, slots=True)
class Heading:
    """A heading taken apart; spans are offsets into its text."""

    words: tuple[int, int]  # all but its numbering and brackets
    disease: tuple[int, int] | None
    label: tuple[int, int] | None  # what it says of the section, beyond naming the disease
    plain: bool  # it holds nothing but the disease and the usual names of sections
    work: bool  # it is the title of a guideline or the like


@lru_cache(maxsize=4096)
def parse_heading(text: str) -> Heading:
    start = _skip(_NUMBERING, text, 0)
    end = max(start, len(text.rstrip(" 】》]:：。.*")))
    if end - start > _MAX_HEADING:
        return Heading((start, end), None, None, plain=False, work=False)
    disease = _find_disease(text[:end], start)
    rest = disease[1] + text.startswith("的", disease[1]) if disease else start
    plain = bool(_PLAIN.fullmatch(text, rest, end))
    work = bool(_WORK.search(text, start, end))
    says_more = not _IDLE.fullmatch(text, rest, end) and not (disease and work)
    if disease and text.startswith(("(", "（"), rest):
        says_more = False  # another name for the disease
    return Heading(
        words=(start, end),
        disease=disease,
        label=(rest, end) if says_more else None,
        plain=plain and (not disease or disease[0] == start),
        work=work,
    )


def _find_disease(text: str, start: int) -> tuple[int, int] | None:
    """The longest name that leaves only a title's usual words on either side of it."""
    for first in dict.fromkeys((start, _skip(_BEFORE, text, start))):
        if _BEFORE.fullmatch(text, first, first + 2) and first == start:
            continue
        core = first
        if patients := _PATIENTS.match(text, first):
            core = patients.end()
            first = core if patients[1] else first
        ends = {match.end(match.lastindex or 0) for match in _ENDING.finditer(text[first:])}
        for end in sorted((first + end for end in ends), reverse=True):
            if end - first <= MAX_NAME and _AFTER.fullmatch(text, end) and _is_name(text[core:end]):
                return first, end
    return None


def _is_name(name: str) -> bool:
    balanced = len(re.findall("[(（]", name)) == len(re.findall("[)）]", name))
    return balanced and not _NEVER.fullmatch(name) and not _FOREIGN.search(name)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
