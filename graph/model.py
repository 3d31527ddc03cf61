"""What the graph holds."""

from dataclasses import dataclass, field
from typing import Literal

FORMAT = 1

Action = Literal["merge", "accept", "reject"]


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of a document's text, and its normalised name.

    `entity` is its entity's id, unless a vocabulary or a merge joins it to another.
    """

    entity: str
    name: str
    type: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Statement:
    """`start` and `end` bound its sentence. A mention may lie outside that, in a heading."""

    subject: Mention
    predicate: str
    object: Mention
    confidence: float
    assertion: str
    start: int
    end: int
    cue: str = ""
    limited_to: str = ""
    section: str = ""  # the headings above it, and its list's lead-in
    page: int | None = None
    symmetric: bool = False


@dataclass(frozen=True, slots=True)
class AssertedMention:
    """Something that a document names, apart from any relation."""

    mention: Mention
    assertion: str = "affirmed"
    cue: str = ""


@dataclass(frozen=True, slots=True)
class Document:
    """`version` names the model and rules that read it; another version replaces its statements."""

    id: str
    title: str
    text: str
    version: str
    runtime: str
    statements: tuple[Statement, ...]
    kind: str = "reference"
    mentions: tuple[AssertedMention, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    """A place where a document lies: a file, an archive's member or a row.

    A source that can no longer be read has an `error`, and keeps the document that it last held.
    """

    id: str
    file: str
    document: str = ""
    error: str = ""
    fingerprint: str = ""
    collection: str = ""
    kind: str = ""  # as the user gave it; empty leaves it to the document's sections
    date: str = ""
    metadata: list[str] = field(default_factory=list)  # "column=value"
    columns: str = ""  # a table's columns as the user named them, as JSON


@dataclass(frozen=True, slots=True)
class Term:
    """A vocabulary's entry. `id` and `synonyms` are normalised names; `name` is as published."""

    id: str
    name: str
    code: str = ""
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Vocabulary:
    name: str
    terms: int


@dataclass(frozen=True, slots=True)
class Decision:
    """On a fact, or to merge the subject into the object. Names and ids are as they were then."""

    id: str
    action: Action
    subject: str
    predicate: str
    object: str
    subject_id: str
    object_id: str
    symmetric: bool
    made: str  # ISO 8601
    # A verdict also holds for its statements' own names, should their entities be split.
    pairs: list[str] = field(default_factory=list)  # subject and object, with a tab between


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    name: str
    type: str
    aliases: list[str]
    code: str | None


@dataclass(frozen=True, slots=True)
class Fact:
    subject: str
    predicate: str
    object: str
    support: int
    confidence: float
    references: int
    records: int
    accepted: bool
    subject_id: str
    subject_type: str
    object_id: str
    object_type: str


@dataclass(frozen=True, slots=True)
class Evidence:
    """A statement for or against a fact. All offsets point into its document's text."""

    sentence: str
    section: str
    assertion: str
    cue: str
    limited_to: str
    confidence: float
    document: str
    title: str
    page: int | None
    sentence_start: int
    subject_text: str
    subject_start: int
    subject_end: int
    object_text: str
    object_start: int
    object_end: int


@dataclass(frozen=True, slots=True)
class Counts:
    documents: int
    entities: int
    facts: int
    statements: int
    failed: int


def fact_key(subject: str, predicate: str, object_: str) -> str:
    """What a fact's statements share. Entity ids hold no tab."""
    return f"{subject}\t{predicate}\t{object_}"
