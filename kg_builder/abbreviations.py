"""The abbreviations that a document defines, which hold within that document only.

Chinese does not show where a long form begins, so the long forms are the model's mentions. A wrong
merge is worse than none: whatever may be an example or a gloss defines nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from kg_builder.names import WORDS, key, normalise, spelling

_WORDS = WORDS["abbreviations"]
_INTRODUCER = f"(?:{'|'.join(_WORDS['introducers'])})[为作]?[：: ]?"
_DEFINITION = re.compile(
    rf"[”」]? ?(?:[（(](?P<bracket>[^（()）\n]{{2,150}})[）)]"
    rf"|[，,]? ?(?P<clause>{_INTRODUCER}[^，,。；;（(\n]{{2,14}})(?=[，,。；;\n]|$))"
)
_INTRODUCED = re.compile(rf"{_INTRODUCER}[“\"「]?([\w -]{{2,12}}?)[”\"」]?")
_LATIN_SHORT = re.compile(r"(?=(?:[^A-Z]*[A-Z]){2})[A-Za-z0-9α-ω][A-Za-z0-9α-ω-]{1,9}")
_ENGLISH = re.compile(r"[A-Za-z0-9α-ω'’ -]*[a-z]{3}[A-Za-z0-9α-ω'’ -]*")
_CLASS_ENDINGS = tuple(_WORDS["class_endings"])


def resolve(text: str, mentions: Iterable[tuple[int, int]]) -> dict[str, str]:
    """Map the key of each abbreviation that a folded document defines to its long form."""
    starts: dict[int, int] = {}  # of the longest mention that ends at each offset
    for start, end in mentions:
        starts[end] = min(start, starts.get(end, start))

    long_forms: dict[str, dict[str, str]] = defaultdict(dict)  # by short key, then by long key
    unmentioned: list[tuple[str, int]] = []
    for definition in _DEFINITION.finditer(text):
        end = definition.start()
        # A mention may take in its own bracket.
        start = min(starts.get(end, end), starts.get(definition.end(), end))
        parts = re.split(" ?[，,；;] ?", (definition["bracket"] or definition["clause"]).strip())
        short, is_explicit = _short_form(parts)
        if not short:
            continue
        long = text[start:end]
        if not long or (start and text[start - 1] in _WORDS["cut_short_after"]):
            unmentioned.append((key(short), end))
        elif _may_merge(short, long) and (is_explicit or _abbreviates(short, long)):
            long_forms[key(short)].setdefault(key(long), long)

    resolved = {
        short: next(iter(forms.values())) for short, forms in long_forms.items() if len(forms) == 1
    }
    # A second definition counts even where the model missed its long form.
    for short, end in unmentioned:
        if short in resolved and not text.endswith(resolved[short], 0, end):
            del resolved[short]
    return resolved


def _short_form(parts: list[str]) -> tuple[str, bool]:
    """A bracket's candidate, or "", and whether the bracket itself shows it to be a short form."""
    for part in parts:
        if introduced := _INTRODUCED.fullmatch(part):
            return introduced[1], True
    if len(parts) == 1:
        return parts[0], False
    if len(parts) == 2:
        short, english = sorted(parts, key=len)
        if _LATIN_SHORT.fullmatch(short) and _ENGLISH.fullmatch(english):
            letters = re.sub("[^a-z]", "", short.lower())
            if _is_subsequence(letters, english.lower()):
                return short, True
    return "", False


def _may_merge(short: str, long: str) -> bool:
    """Both are names, and the synonym table does not know the short one as something else."""
    return bool(normalise(short) and normalise(long)) and key(short) in (spelling(short), key(long))


def _abbreviates(short: str, long: str) -> bool:
    """Whether a bracket that holds nothing but `short` can be taken for a definition."""
    if long in _WORDS["classes"] or long.endswith(_CLASS_ENDINGS):
        return False
    if not _LATIN_SHORT.fullmatch(short):
        # 心房颤动（房颤） drops characters from within; 糖尿病肾病（肾病） names something wider.
        return short not in long and _is_subsequence(short, long)
    return (
        short not in _WORDS["never"]
        and all(
            set(initials) & set(short.upper())
            for word, initials in _WORDS["initials"].items()
            if long.endswith(word)
        )
        # A letter stands for a word, and a number that the long form lacks marks a subtype.
        and sum(map(str.isupper, short)) <= len(long)
        and all(number in spelling(long) for number in re.findall(r"\d+", short))
    )


def _is_subsequence(short: str, long: str) -> bool:
    remaining = iter(long)
    return all(character in remaining for character in short)
