"""Finds a name's term in the vocabularies, and suggests the terms that are most like it.

Likeness is the overlap of characters and character pairs, weighted by their rarity, as a share of
the term and of the text. The term's share counts for more: a diagnosis as written adds sides,
stages and remarks to its term, and seldom leaves anything out.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from graph.curation import Curation
from graph.model import Decision, Term
from kg_builder import names

_WORDS = tomllib.loads((files("kg_builder") / "words/linking.toml").read_text("utf-8"))
_FAINT = [ord(character) for character in _WORDS["faint"]]
_NOISE = re.compile("|".join(_WORDS["noise"]))
_SAME = {word: usual for usual, words in _WORDS["same"].items() for word in words}
_VARIANT = re.compile("|".join(sorted(_SAME, key=len, reverse=True)))
_HINTS = [(re.compile(pattern), words.split()) for pattern, words in _WORDS["hints"].items()]
_BRACKETS = re.compile(r"\[[^\]]*\]|[(（][^)）]*[)）]")
_OTHER_NAMES = re.compile(r"\[([^\]]*)\]$")
_CATEGORY = re.compile(r"[A-Z]\d\d(?:\.[\dx])?[+*]?")

_CANDIDATES = 5
_BITS = 21  # of a code point

# Chosen on CHIP-CDN's training split
_PAIR_WEIGHT = 0.2
_FAINT_WEIGHT = 0.5
_HINT_WEIGHT = 0.7
_TEXT_SHARE = 0.35
_CATEGORY_WEIGHT = 0.9  # a diagnosis is coded to the finest level


@dataclass(frozen=True, slots=True)
class Candidate:
    """`score` is 1 for the linked term, and less for one that is only alike."""

    name: str
    code: str | None
    score: float


@dataclass(frozen=True, slots=True)
class Link:
    """`term` is the text asked about. `name` and `code` are None unless it is `linked`."""

    term: str
    name: str | None
    code: str | None
    linked: bool
    candidates: tuple[Candidate, ...]


class Linker:
    """`terms` may be several vocabularies, one after another in order of priority."""

    def __init__(self, terms: Sequence[Term], decisions: Sequence[Decision] = ()) -> None:
        curation = Curation(terms, decisions)  # to follow synonyms and merges as the graph does
        self._codes = curation.codes
        self._names = curation.names | {term.id: term.name for term in reversed(terms)}
        self._entities = {
            key: curation.entity(key) for term in terms for key in (term.id, *term.synonyms)
        }
        listed = set(self._entities.values())
        merged = (
            key for d in decisions for key in (d.subject_id, d.object_id) if d.action == "merge"
        )
        self._entities |= {k: e for k in merged if (e := curation.entity(k)) in listed}
        forms = list(self._entities.items())
        forms += ((form, self._entities[t.id]) for t in terms for form in _short_forms(t.name))
        self._owners = [entity for _, entity in forms]
        is_category = [bool(_CATEGORY.fullmatch(self._codes.get(e, ""))) for e in self._owners]
        self._index = _Index([f for f, _ in forms], np.where(is_category, _CATEGORY_WEIGHT, 1.0))

    def link(self, text: str) -> Link:
        key = names.key(text)
        match = self._entities.get(key)
        scores = {match: 1.0} if match else {}
        for form, likeness in self._index.search(key):
            scores.setdefault(self._owners[form], min(round(likeness, 3), 0.999))
            if len(scores) == _CANDIDATES:
                break
        candidates = tuple(Candidate(self._names[e], self._codes.get(e), scores[e]) for e in scores)
        name, code = (candidates[0].name, candidates[0].code) if match else (None, None)
        return Link(text, name, code, bool(match), candidates)


def _short_forms(name: str) -> list[str]:
    """ICD puts optional words in round brackets, and other names in square ones."""
    if not _BRACKETS.search(name):
        return []
    others = _OTHER_NAMES.search(name)
    forms = [_BRACKETS.sub("", name), *(others[1].split("/") if others else ())]
    return [names.key(form) for form in forms]


class _Index:
    """For each character and pair of characters, the forms that have it."""

    def __init__(self, forms: Sequence[str], priors: NDArray[np.float64]) -> None:
        grams, owners = _grams(forms)
        self._count, self._priors = len(forms), priors
        # One sort of (gram, form) packed in an integer is faster than sorting by two keys.
        self._grams, numbers = np.unique(grams, return_inverse=True)
        packed = np.sort(numbers << 32 | owners)
        packed = packed[np.diff(packed, prepend=-1) > 0]
        numbers, self._forms = packed >> 32, packed & 0xFFFFFFFF
        self._starts = np.searchsorted(numbers, np.arange(len(self._grams) + 1))
        weights = self._weigh(self._grams, np.diff(self._starts))
        self._totals = np.bincount(self._forms, weights[numbers], self._count)

    def search(self, text: str) -> Iterator[tuple[int, float]]:
        """The forms that share something with the text, with their likeness, best first."""
        own = np.unique(_grams([text])[0])
        hinted = np.setdiff1d(_grams(_hints(text))[0], own)
        shared = self._overlap(own)
        implied = _HINT_WEIGHT * self._overlap(hinted)
        forms = np.flatnonzero(shared > 0)
        shared, implied = shared[forms], implied[forms]
        starts, ends = self._spans(own)
        total = self._weigh(own, ends - starts).sum()
        of_form = (shared + implied) / self._totals[forms]
        of_text = (shared + implied / 2) / (total + implied / 2)
        likeness = of_form ** (1 - _TEXT_SHARE) * of_text**_TEXT_SHARE * self._priors[forms]
        # Callers stop after a few, so picking is faster than sorting.
        for _ in forms:
            best = likeness.argmax()
            yield int(forms[best]), float(likeness[best])
            likeness[best] = -1

    def _spans(self, grams: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where each gram's forms start and end; an unknown gram's span is empty."""
        first = np.searchsorted(self._grams, grams)
        return self._starts[first], self._starts[np.searchsorted(self._grams, grams, "right")]

    def _overlap(self, grams: NDArray[np.int64]) -> NDArray[np.float64]:
        starts, ends = self._spans(grams)
        overlap = np.zeros(self._count)
        for start, end, weight in zip(starts, ends, self._weigh(grams, ends - starts), strict=True):
            overlap[self._forms[start:end]] += weight
        return overlap

    def _weigh(self, grams: NDArray[np.int64], counts: NDArray[np.intp]) -> NDArray[np.float64]:
        rarity: NDArray[np.float64] = np.log1p(self._count / (counts + 1))
        first, last = grams >> _BITS, grams & ((1 << _BITS) - 1)
        is_faint = np.isin(first, _FAINT) | np.isin(last, _FAINT)
        return rarity * np.where(first, _PAIR_WEIGHT, 1) * np.where(is_faint, _FAINT_WEIGHT, 1)


def _grams(texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every character and pair of neighbours as a number, and the text that each is from."""
    joined = _even("\n".join(texts))
    points = np.frombuffer(joined.encode("utf-32-le"), np.uint32).astype(np.int64)
    inside = points != ord("\n")
    owners = np.cumsum(~inside)
    paired = inside[:-1] & inside[1:]
    pairs = points[:-1] << _BITS | points[1:]
    return np.r_[points[inside], pairs[paired]], np.r_[owners[inside], owners[1:][paired]]


def _even(text: str) -> str:
    return _VARIANT.sub(lambda word: _SAME[word[0]], _NOISE.sub("", text))


def _hints(text: str) -> list[str]:
    """Words that the text implies, among them the standard names of everyday words in it."""
    parts = {text[at : at + length] for length in range(2, 6) for at in range(len(text) - 1)}
    hints = [key for part in parts if (key := names.key(part)) != part]
    text = _even(text)
    return hints + [word for pattern, words in _HINTS if pattern.search(text) for word in words]
