"""Whether a text affirms, doubts or denies a statement.

As in NegEx (Chapman et al., 2001), a cue governs a stretch of text before or after it. Which cues
count depends on the predicate: 避免吸烟 denies a treatment, but affirms a risk factor.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from string import Template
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
    target: str = ""  # whom or what the cue is said of: the limit, or else a disease
    aside: int = 0  # up to here it is only an exception, as in 可用X，孕妇禁用


_AFFIRMED = Verdict("affirmed")
_SOURCE = (files("kg_builder") / "words/assertion.toml").read_text("utf-8")
_WORDS = tomllib.loads(Template(_SOURCE).safe_substitute(tomllib.loads(_SOURCE)["parts"]))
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
_RE: dict[str, re.Pattern[str]] = {name: re.compile(p) for name, p in _WORDS["patterns"].items()}
_BREAK = re.compile(
    "(?P<sentence>{sentence_end})|(?P<clause>{clause_end})|(?P<open>[（(])|(?P<close>[）)])"
    "|(?P<turn>{turn})".format_map(_WORDS["patterns"])
)

_GROUPS = [_WORDS["look_alikes"], *(cue["words"] for cue in _WORDS["cues"])]
_CUE = re.compile("|".join(f"({'|'.join(words)})" for words in _GROUPS))
# Trying every cue at every position is many times slower than finding their first characters.
_FIRSTS = (re.findall(r"^\[(.+?)\]|^(.)", word)[0] for words in _GROUPS for word in words)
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
    topic = text.rpartition("@")[0]
    is_topic = object[1] <= len(topic)
    found = [
        (scope, text)
        for scope in _scopes(text)
        if (scope.kind, scope.points) in counted
        and (_governs(scope, object, subject) or (is_topic and _governs(scope, subject, object)))
    ] or [
        (scope, source)
        for scope, source in _inherited(text, object, headings, lead_in)
        if (scope.kind, scope.points) in counted
    ]
    if not found:
        return _AFFIRMED
    diseases = (text[slice(*subject)], topic)
    verdicts = []
    for scope, source in found:
        cue = source[slice(*scope.cue)]
        limit = _others(scope.limit.rpartition(text[slice(*object)])[2], diseases)
        if not (source is text and object[1] <= scope.aside and _others(scope.target, diseases)):
            verdicts.append(Verdict(_KINDS[scope.kind], cue, limit))
        elif limit:
            verdicts.append(Verdict("affirmed", cue, limit))
    return _strongest(verdicts)


def assess_mention(text: str, mention: Span) -> Verdict:
    """Judge one mention of a folded text: does the patient have it?"""
    return _strongest(
        Verdict(_KINDS[scope.kind], text[slice(*scope.cue)])
        for scope in _scopes(text)
        if (scope.kind, scope.points) in _FAMILIES["mention"] and _governs(scope, mention, mention)
    )


def is_side_effect(
    text: str, subject: Span, predicate: str, object: Span, context: Iterable[str] = ()
) -> bool:
    """The model takes a drug's side effects for signs of the disease that it treats."""
    if predicate not in _WORDS["scope"]["of_the_disease"]:
        return False
    start = _sentence_start(text, object[0])
    if cue := _RE["side_effects"].search(text, start, object[0]):
        return subject[0] < cue.start()
    return subject[0] < start and any(map(_RE["side_effects"].search, context))


def is_trigger(text: str, predicate: str, object: Span) -> bool:
    """The model takes a drug that brings a disease on for its treatment."""
    treats = predicate in _WORDS["families"]["treatment"]["predicates"]
    return treats and bool(_RE["trigger"].match(text, object[1]))


def without_denial(text: str, sign: Span) -> Span:
    """The model often takes 无咳嗽 for a sign's name, which would hide the denial."""
    start, end = sign
    for scope in _scopes(text):
        denies = _KINDS[scope.kind] == "negated" and scope.points == "ahead"
        if denies and scope.cue[0] == start and _RE["sign"].fullmatch(text, scope.cue[1], end):
            return scope.cue[1], end
    return sign


def _governs(scope: _Scope, mention: Span, other: Span) -> bool:
    if any(start <= scope.cue[0] < end for start, end in (mention, other)):
        return False  # 无痛性血尿 is a name
    return mention[0] < scope.end and mention[1] > scope.start


def _others(patients: str, diseases: Iterable[str]) -> str:
    """`patients`, unless they take in everyone who has the disease in question."""
    rest = patients
    for disease in diseases:
        rest = rest.replace(disease, "")
    groups = re.split("[、和或]|以?及", _RE["everyone"].sub("", rest))
    return patients if all(groups) else ""


def _strongest(verdicts: Iterable[Verdict]) -> Verdict:
    order = ("negated", "possible", "affirmed")
    return min(verdicts, key=lambda v: (order.index(v.assertion), bool(v.limit)), default=_AFFIRMED)


def _inherited(
    text: str, object: Span, headings: Sequence[str], lead_in: str
) -> list[tuple[_Scope, str]]:
    """The cues of the nearest lead-in or heading that has any, each with the text it is in."""
    before = text[: object[0]]
    opening, *items = _RE["bullet"].split(before)
    if not items:
        sources = [(lead_in, False)]
    elif " | " in opening:  # a table's header: only the object's own column counts
        column = items[-1].count(" | ")
        sources = [(cell, True) for cell in opening.split(" | ")[column : column + 1]]
    else:
        sources = [(opening, False), (lead_in, False)]
    sources += [(title, True) for title in reversed([*headings, *_RE["label"].findall(before)])]
    for source, is_heading in sources:
        if scopes := _open_scopes(source, is_heading):
            recommended = _RE["turn"].search(text, _sentence_start(text, object[0]), object[0])
            return [] if recommended else [(scope, source) for scope in scopes]
    return []


@lru_cache(maxsize=1024)
def _open_scopes(text: str, is_heading: bool) -> tuple[_Scope, ...]:
    """The cues of a lead-in or heading that go on to govern what stands below it."""
    if is_heading and _RE["both_sides"].search(text):
        return ()
    text = text.rstrip("。】 ")
    return tuple(
        scope
        for scope in _scopes(text)
        if (scope.kind in _ADVICE or not is_heading) and _is_open(scope, text)
    )


def _is_open(scope: _Scope, text: str) -> bool:
    """应避免以下药物 is about what follows, and 避免复发 is not."""
    introduces = bool(_RE["introduces"].search(text[scope.start : scope.end]))
    if scope.points == "ahead":
        return scope.end == len(text) and introduces
    is_last = not _BREAK.search(text.rstrip("：:"), scope.cue[1])
    return is_last and (scope.kind in _ADVICE or introduces)


@lru_cache(maxsize=256)
def _scopes(text: str) -> tuple[_Scope, ...]:
    return tuple(scope for cue in _cues(text) for scope in _scopes_of(text, cue))


def _cues(text: str) -> Iterator[re.Match[str]]:
    position = 0
    for first in _CUE_START.finditer(text):
        if first.start() >= position and (cue := _CUE.match(text, first.start())):
            position = cue.end()
            if cue.lastindex != 1:
                yield cue


def _scopes_of(text: str, cue: re.Match[str]) -> Iterator[_Scope]:
    assert cue.lastindex is not None
    entry = _WORDS["cues"][cue.lastindex - 2]
    kind, points = entry["kind"], entry["points"]
    if points in ("next", "around"):
        verb = _RE["verb"].match(text, cue.start()) or cue
        yield _Scope(kind, "ahead", cue.span(), cue.end(), max(verb.end(), cue.end()) + 1)
    if points == "next":
        return
    clauses = _clause_starts(text, cue.start())
    head = text[clauses[-1] : cue.start()]
    if points == "around" and _RE["filler"].fullmatch(head):
        return
    if _is_condition(text, cue, kind, head):
        if kind != "denial":
            return
        kind = "suspicion"  # 若无发热 is evidence neither way
    if points == "either":
        opens_row = not head and len(clauses) == 1 and text.startswith(" | ", cue.end())
        points = "back" if _RE["bare"].match(text, cue.end()) and not opens_row else "ahead"
    limit = _limit(text, cue, clauses) if kind in _ADVICE else ""
    if points in ("ahead", "both"):
        yield _Scope(kind, "ahead", cue.span(), cue.end(), _reach(text, cue, kind, head), limit)
    if points == "ahead":
        return
    start = _subject_start(text, clauses, kind, head, limit)
    if points == "last" and not _RE["all_items"].search(head):
        start = max(start, text.rfind("、", 0, cue.start()))
    named = _RE["target_after"].match(text, cue.end()) or _RE["target_before"].fullmatch(head)
    target = limit or (named[1] if named else "")
    aside = 0 if _RE["harm"].search(text, start, clauses[-1]) else clauses[-1]
    yield _Scope(kind, "back", cue.span(), start, cue.start(), limit, target, aside)


def _is_condition(text: str, cue: re.Match[str], kind: str, head: str) -> bool:
    """Whether the cue only says when something else holds, as in 无效时可用X."""
    if kind in _ADVICE:
        return bool(_RE["fallback"].match(text, cue.end()))
    end = _RE["denial_condition" if kind == "denial" else "condition_end"]
    return bool(_RE["condition_start"].search(head) or end.match(text, cue.end()))


def _subject_start(text: str, clauses: Sequence[int], kind: str, head: str, limit: str) -> int:
    """Where the clause begins that holds what a cue points back at."""
    if limit and (patients := _RE["limit_before"].fullmatch(head)):
        has_subject = bool(patients["agent"] or patients["thing"])
    else:
        has_subject = not (_RE["target_before"].fullmatch(head) or _RE["filler"].fullmatch(head))
    if has_subject or (head.strip() and kind not in _ELLIPTICAL):
        return clauses[-1]
    if kind in _ELLIPTICAL and clauses[0] and not text.endswith(("*", "* "), 0, clauses[0]):
        clauses = [*_clause_starts(text, clauses[0] - 1), *clauses]
    for start in reversed(clauses[:-1]):
        if not (_RE["comment"].match(text, start) or text.endswith(" | ", 0, start)):
            return start
    return clauses[0]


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
        elif mark[0][0] in "但然而却则" and starts[-1] < mark.start() and mark.end() < position:
            starts.append(mark.start())
    return starts


def _reach(text: str, cue: re.Match[str], kind: str, head: str) -> int:
    """Where the scope of a cue that points ahead ends."""
    end, depth, listing = len(text), 0, ""  # `listing` is the mark that opened a list
    for mark in _BREAK.finditer(text, cue.end()):
        depth += (mark.lastgroup == "open") - (mark.lastgroup == "close")
        if mark.lastgroup == "sentence":
            goes_on = mark[0] in "；;" and listing in ("：", ":")
        elif mark.lastgroup == "clause" and depth == 0:
            if not listing and _RE["list_opener"].search(text[cue.end() : mark.end()]):
                listing = mark[0]
            goes_on = bool(listing or _continues_list(text, cue, mark.end()))
        else:
            goes_on = depth > 0 or (depth == 0 and mark.lastgroup == "close")
        if not goes_on:
            end = mark.start()
            break
    if kind not in ("denial", "suspicion"):
        return end
    if _RE["mid_list"].fullmatch(head):
        ending = "item_end"
    else:
        ending = "report_end" if _RE["report"].match(text, cue.start()) else "denial_end"
    stop = _RE[ending].search(text, cue.end() + 1, end)
    return stop.start() if stop else end


def _continues_list(text: str, cue: re.Match[str], clause: int) -> bool:
    is_drug = _RE["drug_list"].match(text, cue.start()) and _RE["list_item"].match(text, clause)
    return bool(is_drug or _RE["continuation"].match(text, clause))


def _limit(text: str, cue: re.Match[str], clauses: Sequence[int]) -> str:
    """The patients named after the cue, before it in its clause, or in a clause of their own."""
    if after := _RE["limit_after"].match(text, cue.end()):
        return after["after"] or after["between"]
    for start in reversed(clauses[-2:]):
        # A space sets a section's heading off from its first sentence.
        words = re.split(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])", text[start : cue.start()])[-1]
        if before := _RE["limit_before"].fullmatch(words):
            return before["patients"]
    return ""
