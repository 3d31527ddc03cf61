"""Whether a text affirms, doubts or denies a statement.

As in NegEx (Chapman et al., 2001), a cue governs a stretch of text before or after it. Which cues
count depends on the predicate: 避免吸烟 denies a treatment, but affirms a risk factor.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Literal

Assertion = Literal["affirmed", "possible", "negated"]
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Verdict:
    """`cue` is the word that decided, and `limit` the patients that it is limited to."""

    assertion: Assertion
    cue: str = ""
    limit: str = ""


@dataclass(frozen=True, slots=True)
class _Scope:
    """A cue, and the stretch of text from `start` to `end` that it governs."""

    kind: str
    points: str
    cue: Span
    start: int
    end: int
    limit: str = ""
    aside: bool = False  # 可用X，孕妇禁用: the limit qualifies a recommendation


_AFFIRMED = Verdict("affirmed")
_WORDS = tomllib.loads((files("kg_builder") / "words/assertion.toml").read_text("utf-8"))
_KINDS: dict[str, Assertion] = _WORDS["kinds"]
_ADVICE = frozenset(_WORDS["scope"]["advice"])
_ELLIPTICAL = frozenset(_WORDS["scope"]["elliptical"])
_FAMILIES = {
    name: frozenset((kind, points) for points in ("ahead", "back") for kind in family[points])
    for name, family in _WORDS["families"].items()
}
_COUNTED = {
    predicate: _FAMILIES[name]
    for name, family in _WORDS["families"].items()
    for predicate in family["predicates"]
}
_RE = {name: re.compile(pattern) for name, pattern in _WORDS["patterns"].items()}
_BREAK = re.compile(
    "(?P<sentence>{sentence_end})|(?P<clause>{clause_end})|(?P<open>[（(])|(?P<close>[）)])"
    "|(?P<turn>{turn})".format_map(_WORDS["patterns"])
)
_LIMIT_BEFORE = re.compile(
    "{filler}(?:对于?|在)?(.*{patients})[中，,]?{filler}".format_map(_WORDS["patterns"])
)
_LIMIT_AFTER = re.compile(
    "(?:使用|应用|用)?于([^，,。；;]*{patients})".format_map(_WORDS["patterns"])
)

_GROUPS = [_WORDS["look_alikes"], *(cue["words"] for cue in _WORDS["cues"])]
_CUE = re.compile("|".join(f"({'|'.join(words)})" for words in _GROUPS))
# Trying every cue at every position is many times slower than finding their first characters.
_FIRSTS = (
    re.findall(r"^(?:\[(.+?)\]|\\?(.)(?:\?(.))?)", word)[0] for words in _GROUPS for word in words
)
_CUE_START = re.compile(f"[{re.escape(''.join(map(''.join, _FIRSTS)))}]")


def assess(
    text: str,
    subject: Span,
    predicate: str,
    object: Span,
    headings: Sequence[str] = (),
    lead_in: str = "",
) -> Verdict:
    """Judge a statement of a folded passage, which stands under `headings` and `lead_in`."""
    counted = _COUNTED.get(predicate, _FAMILIES["other"])
    found = [
        (scope, text)
        for scope in _scopes(text)
        if (scope.kind, scope.points) in counted and _governs(scope, subject, object)
    ]
    if not found and counted:
        found = [
            (scope, source)
            for scope, source in _inherited(text, object, headings, lead_in)
            if (scope.kind, scope.points) in counted
        ]
    if not found:
        return _AFFIRMED
    own_names = (text[slice(*subject)], text.partition("@")[0] if "@" in text else "")
    return _strongest([_verdict(scope, source, own_names) for scope, source in found])


def assess_mention(text: str, mention: Span) -> Verdict:
    """Judge one mention of a folded text: does the patient have it?"""
    return _strongest(
        [
            _verdict(scope, text, ())
            for scope in _scopes(text)
            if (scope.kind, scope.points) in _FAMILIES["mention"]
            and _governs(scope, mention, mention)
        ]
    )


def _governs(scope: _Scope, subject: Span, object: Span) -> bool:
    cue_start, cue_end = scope.cue
    if any(start <= cue_start < end for start, end in (subject, object)):
        return False
    if scope.points == "back":
        return scope.start < object[1] <= scope.end
    # The cue may also stand between a cause and the subject: 受凉不会引起肺结核.
    between = scope.kind == "no_link" and object[1] <= cue_start
    return scope.start <= max(cue_end, (subject if between else object)[0]) < scope.end and (
        (subject if between else object)[1] > cue_end
    )


def _verdict(scope: _Scope, text: str, own_names: Sequence[str]) -> Verdict:
    others = scope.limit
    for name in own_names:
        others = others.replace(name, "")
    limit = scope.limit if _RE["everyone"].sub("", others) else ""
    assertion = "affirmed" if scope.aside and limit else _KINDS[scope.kind]
    return Verdict(assertion, text[slice(*scope.cue)], limit)


def _strongest(verdicts: Sequence[Verdict]) -> Verdict:
    order = ("negated", "possible", "affirmed")
    return min(verdicts, key=lambda v: (order.index(v.assertion), bool(v.limit)), default=_AFFIRMED)


def _inherited(
    text: str, object: Span, headings: Sequence[str], lead_in: str
) -> list[tuple[_Scope, str]]:
    """The cues of the nearest lead-in or heading that has any, each with the text it is in."""
    inline_lead_in, bullet, _ = text[: object[0]].partition(" * ")
    sources = [(inline_lead_in if bullet else "", False), (lead_in, False)]
    for source, is_heading in sources + [(heading, True) for heading in reversed(headings)]:
        if scopes := _open_scopes(source, is_heading):
            recommended = _RE["turn"].search(text, _sentence_start(text, object[0]), object[0])
            return [] if recommended else [(scope, source) for scope in scopes]
    return []


@lru_cache(maxsize=1024)
def _open_scopes(text: str, is_heading: bool) -> tuple[_Scope, ...]:
    """The cues of a lead-in or heading that go on to govern what stands below it."""
    if is_heading and _RE["both_sides"].search(text):
        return ()
    text = text.rstrip("：:。】 ")
    return tuple(
        scope
        for scope in _scopes(text)
        if (scope.kind in _ELLIPTICAL or not is_heading)
        and (scope.end == len(text) if scope.points == "ahead" else _ends(text, scope))
    )


def _ends(text: str, scope: _Scope) -> bool:
    return not _BREAK.search(text, scope.cue[1])


@lru_cache(maxsize=256)
def _scopes(text: str) -> tuple[_Scope, ...]:
    return tuple(scope for cue in _cues(text) if (scope := _scope(text, cue)))


def _cues(text: str) -> Iterator[re.Match[str]]:
    position = 0
    for first in _CUE_START.finditer(text):
        if first.start() >= position and (cue := _CUE.match(text, first.start())):
            position = cue.end()
            if cue.lastindex != 1:
                yield cue


def _scope(text: str, cue: re.Match[str]) -> _Scope | None:
    assert cue.lastindex is not None
    entry = _WORDS["cues"][cue.lastindex - 2]
    kind, points = entry["kind"], entry["points"]
    clauses = _clause_starts(text, cue.start())
    head = text[clauses[-1] : cue.start()]
    if kind not in _ADVICE and (
        _RE["condition_start"].search(head) or _RE["condition_end"].match(text, cue.end())
    ):
        return None
    if points == "either":
        opens_row = not head and len(clauses) == 1 and text.startswith(" | ", cue.end())
        points = "back" if _RE["bare"].match(text, cue.end()) and not opens_row else "ahead"
    limit = _limit(text, cue, clauses) if kind in _ADVICE else ""
    if points == "ahead":
        return _Scope(kind, points, cue.span(), cue.end(), _reach(text, cue, kind), limit)

    start = clauses.pop()
    subjectless = _RE["filler"].fullmatch(head) or (limit and _LIMIT_BEFORE.fullmatch(head))
    aside = False
    if subjectless and clauses and (kind in _ELLIPTICAL or not head):
        own_clause, start = start, clauses.pop()
        while clauses and (_RE["comment"].match(text, start) or text.endswith(" | ", 0, start)):
            start = clauses.pop()
        aside = not _RE["harm"].search(text, start, own_clause)
    return _Scope(kind, points, cue.span(), start, cue.start(), limit, aside)


def _sentence_start(text: str, position: int) -> int:
    return max((end.end() for end in _RE["sentence_end"].finditer(text, 0, position)), default=0)


def _clause_starts(text: str, position: int) -> list[int]:
    """Where the clauses of a sentence begin, up to `position`; a closed bracket is passed over."""
    starts = [_sentence_start(text, position)]
    opened: list[int] = []
    for mark in _BREAK.finditer(text, starts[0], position):
        if mark.lastgroup == "open":
            opened.append(len(starts))
            # A remark in brackets is about the last item of a list alone.
            starts += [max(starts[-1], text.rfind("、", 0, mark.start()) + 1), mark.end()]
        elif mark.lastgroup == "close":
            del starts[opened.pop() if opened else len(starts) :]
        elif mark.lastgroup == "clause":
            starts.append(mark.end())
        elif mark[0][0] in "但然而却则" and mark.start() > starts[-1]:
            starts.append(mark.start())
    return starts


def _reach(text: str, cue: re.Match[str], kind: str) -> int:
    """Where the scope of a cue that points ahead ends."""
    end, depth, listing = len(text), 0, False
    for mark in _BREAK.finditer(text, cue.end()):
        depth += (mark.lastgroup == "open") - (mark.lastgroup == "close")
        if mark.lastgroup == "clause" and depth == 0:
            governed = text[cue.end() : mark.start()]
            listing = listing or bool(
                _RE["list_opener"].search(governed) or _RE["bare"].fullmatch(governed)
            )
            if listing or _RE["continuation"].match(text, mark.end()):
                continue
        elif mark.lastgroup in ("open", "close", "clause") and depth >= 0:
            continue
        end = mark.start()
        break
    if kind in ("denial", "suspicion"):
        if stop := _RE["denial_end"].search(text, cue.end() + 1, end):
            end = stop.start()
    return end


def _limit(text: str, cue: re.Match[str], clauses: Sequence[int]) -> str:
    """The patients named after the cue, before it in its clause, or in a clause of their own."""
    if after := _LIMIT_AFTER.match(text, cue.end()):
        return after[1]
    for start in reversed(clauses[-2:]):
        # A space sets a section's heading off from its first sentence.
        words = re.split(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])", text[start : cue.start()])[-1]
        if before := _LIMIT_BEFORE.fullmatch(words):
            return before[1]
    return ""
