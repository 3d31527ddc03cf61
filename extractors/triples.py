"""What an extractor finds in a text."""

from collections.abc import Iterable
from dataclasses import dataclass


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


@dataclass(frozen=True, slots=True)
class Triple:
    subject: Mention
    predicate: str
    object: Mention
    confidence: float


@dataclass(frozen=True, slots=True)
class Extraction:
    """`mentions` includes those that are in no triple."""

    mentions: tuple[Mention, ...] = ()
    triples: tuple[Triple, ...] = ()


def likeliest(mentions: Iterable[Mention]) -> list[Mention]:
    """Of mentions that overlap, the one that the model is surest of."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda m: (-m.confidence, m.start, -m.end)):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return kept
