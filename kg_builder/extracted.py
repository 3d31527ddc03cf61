"""A document's statements without a store, as `kg extract` and the Python API give them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import get_args

from graph import model
from kg_builder.assertion import Assertion
from kg_builder.documents import Part
from kg_builder.pipeline import Pipeline
from kg_builder.sources import checked


@dataclass(frozen=True, slots=True)
class Extracted:
    subject: str
    predicate: str
    object: str
    subject_type: str
    object_type: str
    assertion: str
    cue: str
    limited_to: str
    confidence: float
    sentence: str
    section: str
    page: int | None
    title: str


@dataclass(frozen=True, slots=True)
class Described:
    """One mention, with the objects of each predicate that its sentence gives it."""

    subject: str
    subject_type: str
    affirmed: dict[str, list[str]]
    possible: dict[str, list[str]]
    negated: dict[str, list[str]]
    sentence: str
    title: str


def extracted(
    pipeline: Pipeline, read: Iterable[Part], kind: str = ""
) -> tuple[list[Extracted], list[Part]]:
    """The statements, and the parts that failed."""
    documents, failed = _read(pipeline, read, kind)
    statements = [
        Extracted(
            *(s.subject.name, s.predicate, s.object.name, s.subject.type, s.object.type),
            *(s.assertion, s.cue, s.limited_to, s.confidence, document.text[s.start : s.end]),
            *(s.section, s.page, document.title),
        )
        for document in documents
        for s in document.statements
    ]
    return statements, failed


def described(
    pipeline: Pipeline, read: Iterable[Part], kind: str = ""
) -> tuple[list[Described], list[Part]]:
    """The same statements, gathered under each mention that is a subject."""
    documents, failed = _read(pipeline, read, kind)
    rows = []
    for document in documents:
        ordered = sorted(document.statements, key=lambda s: (s.start, s.subject.start))
        for (start, subject), group in groupby(ordered, lambda s: (s.start, s.subject)):
            own = list(group)
            values: dict[str, dict[str, list[str]]] = {a: {} for a in get_args(Assertion)}
            for s in own:
                values[s.assertion].setdefault(s.predicate, []).append(s.object.name)
            sentence = document.text[start : max(s.end for s in own)]
            rows.append(
                Described(
                    subject.name, subject.type, **values, sentence=sentence, title=document.title
                )
            )
    return rows, failed


def _read(
    pipeline: Pipeline, read: Iterable[Part], kind: str
) -> tuple[list[model.Document], list[Part]]:
    parts = list(checked(read, pipeline.config.chinese, kind))
    documents = pipeline.extract([part.document for part in parts if part.document])
    return documents, [part for part in parts if part.error]
