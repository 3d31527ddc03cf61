"""What the console and the manual keep at hand: the schema, and worked queries."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    properties: list[str]


@dataclass(frozen=True, slots=True)
class Relationship:
    type: str
    start: str
    end: str
    properties: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Schema:
    """Each of `predicates` is a relationship type between entities, with `fact_properties`."""

    labels: list[Label]
    relationships: list[Relationship]
    predicates: list[str]
    fact_properties: list[str]


@dataclass(frozen=True, slots=True)
class Example:
    zh: str
    en: str
    query: str
    parameters: dict[str, Any] = field(default_factory=dict)


def _data(name: str) -> dict[str, Any]:
    return tomllib.loads((files("graph.cypher") / name).read_text("utf-8"))


def schema(predicates: list[str]) -> Schema:
    data = _data("schema.toml")
    return Schema(
        [Label(name, properties) for name, properties in data["labels"].items()],
        [Relationship(type_, **rest) for type_, rest in data["relationships"].items()],
        predicates,
        data["fact_properties"],
    )


def examples() -> list[Example]:
    return [Example(**example) for example in _data("examples.toml")["example"]]
