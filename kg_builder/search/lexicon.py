"""Finds entities by a name, an alias, a part of either, a code or pinyin initials.

All the names lie in one array of code points. Scanning it takes a millisecond for each million
characters, so it needs no index, and a change is a copy.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from graph.curation import Curation
from graph.model import Entity
from graph.table import Mask, Numbers
from kg_builder import names
from kg_builder.search.questions import WORDS

NAME, ALIAS, CODE, INITIALS = range(4)

_TYPEABLE = "abcdefghijklmnopqrstuvwxyz0123456789"
_INITIALS = re.compile(r"\d*[a-z][a-z\d]*", re.ASCII)
_PLANE = 0x10000
_LEAST_INSIDE = 3  # fewer initials would be found inside too many names


@dataclass(frozen=True, slots=True)
class Hits:
    """One for each place where the text was found."""

    entities: Numbers
    kinds: Numbers
    is_start: Mask
    is_whole: Mask


def forms(text: str, curation: Curation) -> set[str]:
    """What to look for: the text, and the standard name for which it is a synonym."""
    own = {text.strip(), names.spelling(text), names.key(text)} - {""}
    return own | set(map(curation.entity, own))


def may_be_initials(text: str) -> bool:
    return bool(_INITIALS.fullmatch(names.spelling(text)))


def is_sought_inside(letters: str) -> bool:
    """Whether these initials may stand for any part of a name, or only for its start."""
    return len(names.spelling(letters)) >= _LEAST_INSIDE


def spellings(entity: Entity, curation: Curation) -> Iterator[tuple[str, int, str]]:
    """Each as it is searched, its kind, and as it is shown."""
    yield entity.id, NAME, entity.name
    for alias in entity.aliases:
        if (spelled := names.spelling(alias)) != entity.id:
            yield spelled, ALIAS, alias
    for key in curation.joined.get(entity.id, ()):  # no text need spell it so
        yield key, ALIAS, key
    if entity.code:
        yield names.spelling(entity.code), CODE, entity.code


class Lexicon:
    """It never changes, so threads can share it."""

    def __init__(self, spelled: Sequence[str] = ()) -> None:
        """Of these names, each of which has its place among them for an entity."""
        self._text = _points("\0".join([*spelled, ""]))  # each form is followed by a NUL
        self._lengths = np.fromiter(map(len, spelled), np.intp)
        self._starts = _starts(self._lengths)
        self._entities, self._kinds = np.arange(len(spelled)), np.full(len(spelled), NAME)

    def updated(
        self, entities: Mapping[int, Entity], curation: Curation, touched: Collection[int]
    ) -> "Lexicon":
        """With the `touched` entities as they are now, if they are still there."""
        found = [
            (spelled, number, kind)
            for number in touched
            if number in entities
            for spelled, kind, _ in spellings(entities[number], curation)
        ]
        kept, new = ~np.isin(self._entities, list(touched)), Lexicon()
        text = _points("".join(f"{spelled}\0" for spelled, _, _ in found))
        new._text = np.concatenate([self._text[np.repeat(kept, self._lengths + 1)], text])
        added = np.array([(len(s), number, kind) for s, number, kind in found], np.intp)
        old = self._lengths, self._entities, self._kinds
        new._lengths, new._entities, new._kinds = (
            np.concatenate([column[kept], more])
            for column, more in zip(old, added.reshape(-1, 3).T, strict=True)
        )
        new._starts = _starts(new._lengths)
        return new

    def find(self, texts: Collection[str]) -> Hits:
        """Anywhere in a name or an alias, and at the start of a code."""
        found = [self._places(text) for text in texts]
        places = np.concatenate([np.zeros(0, np.intp), *found])
        lengths = np.repeat([len(text) for text in texts], [len(own) for own in found])
        forms_ = np.searchsorted(self._starts, places, "right") - 1
        is_start, is_whole = self._starts[forms_] == places, self._lengths[forms_] == lengths
        counts = is_start | (self._kinds[forms_] != CODE)
        forms_ = forms_[counts]
        return Hits(self._entities[forms_], self._kinds[forms_], is_start[counts], is_whole[counts])

    def _places(self, text: str) -> Numbers:
        first, *others = _points(text.replace("\0", "\uffff"))  # NUL would match each form's end
        places = np.flatnonzero(self._text == first)
        for offset, point in enumerate(others, 1):
            places = places[self._text.take(places + offset, mode="clip") == point]
        return places

    def find_initials(self, text: str) -> Hits:
        """In a name or an alias; one or two letters only at its start."""
        letters = names.spelling(text)
        places = self._places_of_initials(letters) if may_be_initials(text) else self._starts[:0]
        forms_ = np.searchsorted(self._starts, places, "right") - 1
        counts = self._kinds[forms_] != CODE
        forms_, places = forms_[counts], places[counts]
        is_start, is_whole = self._starts[forms_] == places, self._lengths[forms_] == len(letters)
        return Hits(self._entities[forms_], np.full(len(forms_), INITIALS), is_start, is_whole)

    def _places_of_initials(self, letters: str) -> Numbers:
        first, *others = (initials()[_TYPEABLE.index(letter)] for letter in letters)
        if is_sought_inside(letters):
            places = np.flatnonzero(first.take(self._text, mode="clip"))
        else:
            places = self._starts[first.take(self._text[self._starts], mode="clip")]
        for offset, fits in enumerate(others, 1):  # no letter fits the NUL, so none passes it
            places = places[fits.take(self._text[places + offset], mode="clip")]
        return places


def with_initials(spelled: Sequence[str], texts: Collection[str]) -> list[str]:
    """Those of the names in which one of the texts is found as initials."""
    known = Lexicon(spelled)
    return [spelled[n] for text in texts for n in known.find_initials(text).entities.tolist()]


def _starts(lengths: Numbers) -> Numbers:
    return np.cumsum(lengths + 1) - lengths - 1


def _points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


@cache
def initials() -> Mask:
    """For each letter and digit, the code points that it can stand for."""
    from pypinyin.pinyin_dict import pinyin_dict

    table = np.zeros((len(_TYPEABLE), _PLANE), np.bool_)
    for point, readings in pinyin_dict.items():
        letter = unicodedata.normalize("NFD", readings[0])[0]  # without its tone
        if point < _PLANE and letter in _TYPEABLE:
            table[_TYPEABLE.index(letter), point] = True
    for number, letter in enumerate(_TYPEABLE):
        table[number, _points(letter + WORDS["initials"].get(letter, ""))] = True
    return table
