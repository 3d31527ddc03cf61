"""Plain questions, by their wording alone. The forms are in `words/search.toml`."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from graph.table import ASSERTIONS
from kg_builder import names
from kg_builder.search.model import Relation

WORDS = tomllib.loads((files("kg_builder") / "words/search.toml").read_text("utf-8"))

_LONGEST = 60
_CLOSING = "?？。.!！"


@dataclass(frozen=True, slots=True)
class Question:
    """The relations' roles are those of the first name."""

    names: tuple[str, ...]
    relations: tuple[Relation, ...]


def relations(entry: dict[str, Any]) -> tuple[Relation, ...]:
    """Of a group or a question in the word list."""
    entry = WORDS["groups"].get(entry.get("group"), entry)
    assertions = ASSERTIONS if entry.get("any_assertion") else ASSERTIONS[:1]
    return tuple(
        Relation(predicate, "either" if predicate in names.SYMMETRIC else role, assertion)
        for prefix, asserted in (("", assertions), ("negated_", ("negated",)))
        for role in ("subject", "object")
        for predicate in entry.get(prefix + role, ())
        for assertion in asserted
    )


GROUPS = {key: relations(group) for key, group in WORDS["groups"].items()}
PREDICATES = sorted({relation.predicate for group in GROUPS.values() for relation in group})


def readings(text: str) -> Iterator[Question]:
    """Every way to take the text for a question, the likeliest first. No name is checked."""
    # Spaces stay inside Latin names, where they may tell numerals from letters.
    text = re.sub(r"[\s,，](?=[^ -~])|(?<=[^ -~])[\s,，]", "", " ".join(text.split()))
    text = names.predicate(text).rstrip(_CLOSING)
    if len(text) <= _LONGEST:
        for pattern, asked in _forms():
            if found := pattern.fullmatch(text):
                yield Question(tuple(name for _, name in sorted(found.groupdict().items())), asked)


@cache
def _forms() -> list[tuple[re.Pattern[str], tuple[Relation, ...]]]:
    """Each twice: 能 may end a name (肾功能), or be the question's next word."""
    asked = [(entry["forms"], relations(entry)) for entry in WORDS["questions"]]
    plain = [
        ([f"X(?:{{of}}{p}{{are}}|有{{what}}{p})"], relations({"subject": [p]})) for p in PREDICATES
    ]
    return [
        (re.compile(_expanded(form, name)), found)
        for forms, found in asked + plain
        for form in forms
        for name in (".+", ".+?")
    ]


def _expanded(form: str, name: str) -> str:
    form = re.sub("[XY]", lambda mark: f"(?P<{mark[0]}>{name})", f"{{opening}}{form}{{closing}}")
    return re.sub(r"\{(\w+)\}", lambda part: f"(?:{WORDS['parts'][part[1]]})", form)
