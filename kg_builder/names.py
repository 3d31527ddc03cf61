"""One name for one thing: from a mention's text to its entity's id and name."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from kg_builder.folding import fold


@dataclass(frozen=True, slots=True)
class Name:
    """`id` is the same for every spelling of an entity; `name` is the form to show."""

    id: str
    name: str


WORDS = tomllib.loads((files("kg_builder") / "words/names.toml").read_text("utf-8"))
SYMMETRIC: frozenset[str] = frozenset(WORDS["symmetric"])
SYNONYM = "同义词"
RENAMING = re.compile(WORDS["renaming"])
VAGUE_TYPES: frozenset[str] = frozenset(WORDS["vague_types"])
_TOPIC = frozenset(WORDS["topic"])
_NAMELESS = _TOPIC | frozenset(WORDS["bare"])
_QUALIFIERS = re.compile(f"(?:{'|'.join(WORDS['qualifiers'])})*")

_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii"]
_NUMERAL = re.compile(f"(?<![a-z])({'|'.join(reversed(_ROMAN))})(?=[abc]?(?![a-z]))")
_ALSO_LETTERS = frozenset(["i", "iv", "v", "vi", "ix", "x", "xi"])
_NUMBERED = tuple(WORDS["numerals"]["after"])
_LETTERED = tuple(WORDS["numerals"]["letter_before"])
_UNIT = re.compile(
    rf"[abc]?\d?(?: ?[-/、,或和至] ?[ivx]+[abc]?)* ?(?:{'|'.join(WORDS['numerals']['before'])})"
)
_HAN_DIGITS = "一二三四五"
_HAN_NUMERAL = re.compile(f"(?<![十同单统{_HAN_DIGITS}])[{_HAN_DIGITS}](?=[型期级度])")
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−~〜", "-"))
_PUNCTUATION = re.compile(r"(?:[^\w+%<>=≤≥±↑↓/°]|_)+")
_MARKER = re.compile(f"(?<![a-z])(?:{'|'.join(WORDS['signs']['markers'])})$")
_UNSIGNED = tuple(WORDS["signs"]["unless_before"])
_CONTEXT = 16  # characters on either side that decide what a numeral or a hyphen is

_EDGES = " ,，.。;；:：、!！?？*#|·•_/"
_WRAPPED = re.compile(
    r"(?:[-—–]+(?!\d) ?)?[\"'“‘《「『【]?([^\"“”‘《》「」『』【】]*?)[\"'”’》」』】]?"
)
_SPACE_BESIDE_HAN = re.compile(
    r" (?=[\u3000-\u9fff\uff00-\uffef])|(?<=[\u3000-\u9fff\uff00-\uffef]) "
)
_STRAY_BRACKET = re.compile(r"^[（(]([^（()）]*)[）)]?$|^([^（(]*)[）)]$|^[）)](.*)$|^(.*)[（(]$")


@lru_cache(maxsize=65536)
def normalise(mention: str, may_be_bare: bool = False) -> Name | None:
    """The entity that a mention names; None for a bare word, a pronoun or mere punctuation."""
    spelled = spelling(mention)
    if spelled in (_TOPIC if may_be_bare else _NAMELESS) or not any(map(str.isalnum, spelled)):
        return None
    return _standard(spelled) or Name(spelled, _tidy(mention))


def key(text: str) -> str:
    """The id that `text` would have, with nothing rejected."""
    spelled = spelling(text)
    standard = _standard(spelled)
    return standard.id if standard else spelled


def predicate(text: str) -> str:
    """As the schema spells it."""
    return fold(text.strip()).replace("(", "（").replace(")", "）")


def refers_to_topic(mention: str) -> bool:
    return spelling(mention) in _TOPIC


@lru_cache(maxsize=65536)
def spelling(text: str) -> str:
    """The key before synonyms: it evens out script, width, case, numerals and punctuation."""
    # The space keeps the numeral of NYHAⅢ from becoming part of the word.
    text = re.sub("(?=[Ⅰ-ⅿ])(?<=[A-Za-z])", " ", fold(text))
    text = unicodedata.normalize("NFKC", text).casefold().translate(_DASHES)
    text = _NUMERAL.sub(_arabic, " ".join(text.split()))
    text = _PUNCTUATION.sub(_meaningful, text).strip("/")
    return _HAN_NUMERAL.sub(lambda digit: str(_HAN_DIGITS.index(digit[0]) + 1), text)


def _arabic(numeral: re.Match[str]) -> str:
    before, after = _context(numeral)
    is_number = (
        numeral[0] not in _ALSO_LETTERS
        or _UNIT.match(after)
        or (
            before.rstrip(" -").endswith(_NUMBERED) and not after.lstrip(" -").startswith(_LETTERED)
        )
    )
    return str(_ROMAN.index(numeral[0]) + 1) if is_number else numeral[0]


def _meaningful(punctuation: re.Match[str]) -> str:
    """What to keep of a run of punctuation: a separator of digits, or a minus sign."""
    before, after = _context(punctuation)
    marks = punctuation[0].replace(" ", "")
    if before[-1:].isdigit() and after[:1].isdigit():
        return marks.replace("、", ",") or " "
    is_sign = (
        "(-" in marks
        or not after
        or (after[0].isdigit() and not before[-1:].isalpha())
        or (_MARKER.search(before) and not after.startswith(_UNSIGNED))
    )
    return "-" if "-" in marks and is_sign else ""


def _context(match: re.Match[str]) -> tuple[str, str]:
    start, end = match.span()
    return match.string[max(0, start - _CONTEXT) : start], match.string[end : end + _CONTEXT]


def _tidy(mention: str) -> str:
    text = _SPACE_BESIDE_HAN.sub("", " ".join(fold(mention).split())).strip(_EDGES)
    text = _STRAY_BRACKET.sub(r"\1\2\3\4", text)
    unwrapped = _WRAPPED.fullmatch(text)
    return (unwrapped[1] if unwrapped else text).strip(_EDGES)


def _standard(spelled: str) -> Name | None:
    synonyms = _synonyms()
    if spelled in synonyms:
        return synonyms[spelled]
    rest = _QUALIFIERS.sub("", spelled, count=1)
    if rest not in synonyms:
        return None
    qualifiers, standard = spelled.removesuffix(rest), synonyms[rest]
    whole = qualifiers + standard.id
    return synonyms.get(whole) or Name(whole, qualifiers + standard.name)


@cache
def _synonyms() -> dict[str, Name]:
    lines = (files("kg_builder") / "words/synonyms.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if line and not line.startswith("#"))
    return {spelling(word): Name(spelling(row[0]), row[0]) for row in rows for word in row}
