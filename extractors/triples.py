"""What an extractor finds in a text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Mention:
    """A typed span; `text[start:end]` is its name.

    `confidence` is the model's probability that this is a name. Unlike a triple's, it is not
    calibrated.
    """

    start: int
    end: int
    type: str
    confidence: float = 1.0

    def name(self, text: str) -> str:
        return text[self.start : self.end]

    def moved(self, by: int) -> "Mention":
        return replace(self, start=self.start + by, end=self.end + by)


@dataclass(frozen=True, slots=True)
class Triple:
    subject: Mention
    predicate: str
    object: Mention
    confidence: float

    @property
    def extent(self) -> tuple[int, int]:
        return min(self.subject.start, self.object.start), max(self.subject.end, self.object.end)


@dataclass(frozen=True, slots=True)
class Extraction:
    """`mentions` includes those that are in no triple."""

    mentions: tuple[Mention, ...] = ()
    triples: tuple[Triple, ...] = ()

    def moved(self, by: int) -> "Extraction":
        """With `by` added to every offset."""
        triples = (
            replace(t, subject=t.subject.moved(by), object=t.object.moved(by)) for t in self.triples
        )
        return Extraction(tuple(m.moved(by) for m in self.mentions), tuple(triples))


def likeliest(mentions: Iterable[Mention]) -> list[Mention]:
    """Of mentions that overlap, the one that the model is surest of."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda m: (-m.confidence, m.start, -m.end)):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return kept


def merge(parts: Sequence[Extraction]) -> Extraction:
    """What overlapping windows both found is kept once, at its higher confidence."""
    if len(parts) == 1:
        return parts[0]
    mentions = {(m.start, m.end): m for part in parts for m in part.mentions}
    triples = {
        (t.subject.start, t.subject.end, t.predicate, t.object.start, t.object.end): t
        for t in sorted((t for part in parts for t in part.triples), key=lambda t: t.confidence)
    }
    return Extraction(
        tuple(mentions[key] for key in sorted(mentions)),
        tuple(triples[key] for key in sorted(triples)),
    )
