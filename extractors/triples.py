"""What an extractor finds in a text."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Mention:
    """A typed span; `text[start:end]` is its name."""

    start: int
    end: int
    type: str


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
