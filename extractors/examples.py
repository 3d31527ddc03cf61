"""A labelled text, whatever file it came from."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Self

from extractors.triples import Extraction, Mention, Triple

UNTYPED = "entity"
_SENTENCE_END = re.compile(r"[。！？\n]\s*|[.!?]\s+(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Label:
    """One of `predicates` holds between two names."""

    subject: str
    predicates: tuple[str, ...]
    object: str
    subject_type: str | None = None
    object_type: str | None = None


@dataclass(frozen=True, slots=True)
class Example:
    """A missing label is a true negative for the predicates in `complete_for` (None: for all)."""

    text: str
    labels: tuple[Label, ...] = ()
    complete_for: frozenset[str] | None = frozenset()
    refuted: tuple[Label, ...] = ()
    spans: Extraction | None = None  # the labels with their offsets, where the file has those
    asked: tuple[Mention, Mention] | None = None  # the only pair that was judged

    @classmethod
    def of(cls, text: str, mentions: Iterable[Mention], triples: Iterable[Triple] = ()) -> Self:
        ordered = sorted(set(mentions), key=lambda m: (m.start, -m.end, m.type))
        spans = Extraction(tuple(ordered), tuple(dict.fromkeys(triples)))
        labels = (
            Label(s.name(text), (triple.predicate,), o.name(text), s.type, o.type)
            for triple in spans.triples
            for s, o in [(triple.subject, triple.object)]
        )
        return cls(text, tuple(dict.fromkeys(labels)), None, spans=spans)

    def located(self) -> Extraction:
        """Without offsets, every occurrence is a mention, and a triple joins the nearest two."""
        if self.spans:
            return self.spans
        mentions, triples = [], []
        for label in self.labels:
            subjects = _occurrences(self.text, label.subject, label.subject_type)
            objects = _occurrences(self.text, label.object, label.object_type)
            mentions += subjects + objects
            if label.subject != label.object and subjects and objects:
                subject, object_ = min(product(subjects, objects), key=_remoteness)
                triples.append(Triple(subject, label.predicates[0], object_, 1.0))
        return Extraction(tuple(dict.fromkeys(mentions)), tuple(dict.fromkeys(triples)))

    def pieces(self, length: int) -> Iterator["Example"]:
        """Lines, in runs of sentences of up to `length` characters. No label is ever cut."""
        found, text = self.located(), self.text
        uncut = [(m.start, m.end) for m in found.mentions] + [t.extent for t in found.triples]
        inside = {place for start, end in uncut for place in range(start + 1, end)}
        ends = {m.end(): m[0] for m in _SENTENCE_END.finditer(text) if m.end() not in inside}
        cuts = [0]
        for end, following in zip(ends, [*ends, len(text)][1:], strict=False):
            if following - cuts[-1] > length or "\n" in ends[end]:
                cuts.append(end)
        for start, end in pairwise([*cuts, len(text)]):
            own = Extraction(
                tuple(m for m in found.mentions if start <= m.start < end),
                tuple(t for t in found.triples if start <= t.subject.start < end),
            ).moved(-start)
            if piece := text[start:end].rstrip():
                yield Example.of(piece, own.mentions, own.triples)


def sentences(text: str) -> list[tuple[int, str]]:
    """Each with its offset."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    return [(start, text[start:end]) for start, end in pairwise([0, *ends, len(text)])]


def in_one_sentence(text: str, a: Mention, b: Mention) -> bool:
    return not _SENTENCE_END.search(text, min(a.start, b.start), max(a.end, b.end))


def mention_at(text: str, start: int, end: int, type_: str, name: str | None) -> Mention:
    """Without the spaces at its ends. Raises ValueError unless the text has that name there."""
    found = text[start:end]
    if not (0 <= start < end <= len(text) and found.strip()):
        raise ValueError(f"{start} to {end} is no span of a text of {len(text)} characters")
    if name is not None and found.split() != name.split():
        raise ValueError(
            f"the text from {start} to {end} is {found!r}, not {name!r}; "
            "it, or its line endings, may have changed since it was labelled"
        )
    if not (isinstance(type_, str) and type_.strip()):
        raise ValueError(f"{found!r} has no type")
    return Mention(end - len(found.lstrip()), start + len(found.rstrip()), type_.strip())


def _occurrences(text: str, name: str, type_: str | None) -> list[Mention]:
    """Those inside a longer Latin word count only where there are no others."""
    whole = rf"(?!(?<=[A-Za-z])[A-Za-z]){re.escape(name)}(?!(?<=[A-Za-z])[A-Za-z])"
    matches = list(re.finditer(whole, text)) or re.finditer(re.escape(name), text)
    return [Mention(*match.span(), type_ or UNTYPED) for match in matches if name]


def _remoteness(pair: tuple[Mention, Mention]) -> tuple[bool, int]:
    gap = max(m.start for m in pair) - min(m.end for m in pair)
    return gap < 0, gap
