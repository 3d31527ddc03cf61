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
    words = (word for table, key in keys for word in _WORDS[table][key].split())
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"  # 病变 before 病


_NUMERAL = "[一二三四五六七八九十百零〇]+"
_NUMBERING = re.compile(
    rf"""(?: 第(?:{_NUMERAL}|\d+)(?:[章节篇编讲课]|部分|单元)[、.:：]?
           | [(（](?:{_NUMERAL}|\d{{1,2}}|[A-Za-z])[)）][、.]?
           | (?:附[件录表]|[表图])(?:{_NUMERAL}|[A-Z]?[\d.-]+|[A-Z](?![A-Za-z]))[、.:：]?
           | (?:{_NUMERAL}|[A-Z]|[IVX]+)[、.)）](?![a-z]|\ [a-z])
           | \d{{1,2}}\.(?=\d[型期级度])
           | \d{{1,2}}(?:\.\d{{1,2}})*(?:[、.)）](?!\d)|\ )
           | \d{{1,2}}(?:\.\d{{1,2}})*(?![型期级度例号岁年个价种天]|小时|三体)(?=[\u4e00-\u9fff])
           | [①-⒛]
           | [\ 【《\[■●◆▲*]
        )*""",
    re.VERBOSE,
)
_ASIDE = r"[(（][^()（）]*[)）]"
_SECTION_WORDS = ("section.telling", "section.idle", "section.padding")
_BEFORE = re.compile(rf"(?:{_any('title.before')}|{_ASIDE}|[\W_])*")
_CUE = re.compile(_any("title.cues"))
# Possessive, since the words overlap and a near miss would try every way to divide the heading.
_AFTER = re.compile(
    rf"(?:{_ASIDE}|中?的.+|[:：—].*|(?<=[\u4e00-\u9fff])[A-Za-z][A-Za-z ,'-]+$"
    rf"|{_any('title.works', 'title.after', *_SECTION_WORDS)}|[ 》?？)）])*+"
)
_ENDING = re.compile(rf"(?=({_any('name.endings')}))")
_WHOLE = re.compile(rf"(?=({_any('name.whole')}))")
_JOINT = re.compile(_any("name.joints"))
_CONJUNCTION = re.compile(_any("name.conjunctions"))
_NEVER = re.compile(_any("name.never"))
_FOREIGN = re.compile(_any("name.foreign"))
_PLAIN = re.compile(rf"{_any(*_SECTION_WORDS)}*+")
_IDLE = re.compile(rf"{_any('section.idle', 'section.padding')}*+")
_WORK = re.compile(rf"{_any('title.works')}(?:{_ASIDE}|[\d年版》 ]|解读)*$")

INSERT = re.compile(_any("title.inserts"))
DRUG = re.compile(
    rf"{_any('title.drug')}([\w-]{{2,{MAX_NAME}}}?)(?=说明书|商品|英文|汉语|[^\w-]|$)"
)
TELLING = re.compile(_any("section.telling"))
DESCRIBING = re.compile(_any("section.describing"))
LISTING = re.compile(_any("section.listing"))
INDICATIONS = re.compile(_any("section.indications"))


@dataclass(frozen=True, slots=True)
class Heading:
    """A heading taken apart; spans are offsets into its text."""

    words: tuple[int, int]  # all but its numbering and brackets
    disease: tuple[int, int] | None
    several: bool  # `disease` is a series of names, such as 子痫前期和子痫
    label: tuple[int, int] | None  # what it says of the section, beyond naming the disease
    plain: bool  # it holds nothing but the disease and the usual names of sections
    work: bool  # it is the title of a guideline or the like


@lru_cache(maxsize=4096)
def parse_heading(text: str) -> Heading:
    start = _skip(_NUMBERING, text, 0)
    end = max(start, len(text.rstrip(" 】》]:：。.*")))
    if end - start > _MAX_HEADING:
        return Heading((start, end), None, several=False, label=None, plain=False, work=False)
    disease = _find_disease(text[:end], start)
    rest = disease[1] + text.startswith("的", disease[1]) if disease else start
    plain = bool(_PLAIN.fullmatch(text, rest, end))
    work = bool(_WORK.search(text, start, end))
    says_more = not _IDLE.fullmatch(text, rest, end) and not (disease and work)
    if text.startswith(("(", "（"), rest):
        says_more = False  # only another name
    return Heading(
        words=(start, end),
        disease=disease,
        several=bool(disease and _CONJUNCTION.search(_JOINT.sub("", text[slice(*disease)]))),
        label=(rest, end) if says_more else None,
        plain=plain and (not disease or disease[0] == start),
        work=work,
    )


def _find_disease(text: str, start: int) -> tuple[int, int] | None:
    """The longest name that leaves only a title's usual words on either side of it."""
    cues = (cue.end() for cue in _CUE.finditer(text, start))
    for first in (_skip(_BEFORE, text, start), *cues):
        endings = [*_WHOLE.finditer(text, first), *_ENDING.finditer(text, first + 1)]
        for end in sorted({ending.end(1) for ending in endings}, reverse=True):
            if _AFTER.fullmatch(text, end) and _is_name(text[first:end]):
                return first, end
    return None


def _is_name(name: str) -> bool:
    balanced = len(re.findall("[(（]", name)) == len(re.findall("[)）]", name))
    foreign = _FOREIGN.search(_CONJUNCTION.sub("和", _JOINT.sub("", name)))
    return len(name) <= MAX_NAME and balanced and not foreign and not _NEVER.fullmatch(name)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
