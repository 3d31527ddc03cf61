"""What a search asks, and what it and the other views answer."""

from dataclasses import dataclass
from typing import Literal

from graph.model import Entity
from graph.table import ASSERTIONS as ASSERTIONS
from graph.table import Claim as Claim

Role = Literal["subject", "object", "either"]
How = Literal["name", "alias", "code", "initials", "part", "predicate", "nothing"]


@dataclass(frozen=True, slots=True)
class Query:
    """A fact must meet all that is given."""

    text: str = ""  # names, parts of names, initials, codes and predicates; or a question
    subject: str = ""  # a whole name
    predicate: str = ""
    object: str = ""
    type: str = ""  # of either entity
    collection: str = ""
    document: str = ""  # an id
    min_confidence: float = 0.0
    assertion: str = ""  # empty: affirmed, unless the question asks what is denied


@dataclass(frozen=True, slots=True)
class Suggestion:
    id: str
    name: str
    type: str
    facts: int
    matched: str  # the alias or code that the text matched; empty if it matched the name


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    how: How
    names: list[str]  # the first few of what it stands for; none for a mere part of names


@dataclass(frozen=True, slots=True)
class Relation:
    """`role` is that of the entity which the question names."""

    predicate: str
    role: Role
    assertion: str = "affirmed"


@dataclass(frozen=True, slots=True)
class Understood:
    """`relations` is empty unless the text was taken for a question."""

    words: list[Word]
    relations: list[Relation]


@dataclass(frozen=True, slots=True)
class Facet:
    """With `value` in its field of the query, the search finds `count` facts."""

    value: str
    label: str
    count: int


@dataclass(frozen=True, slots=True)
class Results:
    """`facets` are by the query's field: all but `text`, `subject` and `object`."""

    facts: list[Claim]
    total: int
    facets: dict[str, list[Facet]]
    understood: Understood


@dataclass(frozen=True, slots=True)
class Section:
    """An entity's facts of one predicate, in which it has this role."""

    predicate: str
    role: Role
    facts: list[Claim]
    total: int


@dataclass(frozen=True, slots=True)
class Group:
    key: str
    sections: list[Section]
    total: int


@dataclass(frozen=True, slots=True)
class Doubt:
    """A fact, and how many statements deny it; none if they are all about some patients only."""

    fact: Claim
    against: int


@dataclass(frozen=True, slots=True)
class Profile:
    entity: Entity
    total: int
    groups: list[Group]
    conflicts: list[Doubt]  # both affirmed and denied
    conflicts_total: int
    denied: list[Claim]  # denied or forbidden: no fact, or only for some patients
    denied_total: int


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    """`total` counts the facts that pass the filters; `facets` are `predicate` and `type`."""

    facts: list[Claim]
    total: int
    facets: dict[str, list[Facet]]


@dataclass(frozen=True, slots=True)
class Queue:
    items: list[Doubt]
    total: int
