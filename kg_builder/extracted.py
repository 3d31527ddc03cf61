"""A document's statements without a store, as `kg extract` and the Python API give them."""

from collections.abc import Iterable
from dataclasses import dataclass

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


def extracted(
    pipeline: Pipeline, read: Iterable[Part], kind: str = ""
) -> tuple[list[Extracted], list[Part]]:
    """The statements, and the parts that failed."""
    parts = list(checked(read, kind))
    statements = [
        Extracted(
            *(s.subject.name, s.predicate, s.object.name, s.subject.type, s.object.type),
            *(s.assertion, s.cue, s.limited_to, s.confidence, document.text[s.start : s.end]),
            *(s.section, s.page, document.title),
        )
        for document in pipeline.extract([part.document for part in parts if part.document])
        for s in document.statements
    ]
    return statements, [part for part in parts if part.error]
