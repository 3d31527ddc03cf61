"""A pasted text as the site shows it: like a stored document, with offsets, but not stored."""

from dataclasses import dataclass

from graph.documents import Stated
from kg_builder.errors import KgError
from kg_builder.pipeline import Pipeline
from kg_builder.reading import read_bytes
from kg_builder.sources import checked


@dataclass(frozen=True, slots=True)
class Pasted:
    text: str  # without markup, and masked if it is a record
    statements: list[Stated]


def read_pasted(pipeline: Pipeline, text: str) -> Pasted:
    read = read_bytes("text.md", text.encode(errors="replace"))
    part = next(checked(read, pipeline.config.chinese), None)
    if not (part and part.document):
        raise KgError(part.error if part else "it is empty")
    (document,) = pipeline.extract([part.document])
    statements = [
        Stated(
            subject=s.subject.name,
            predicate=s.predicate,
            object=s.object.name,
            subject_id=s.subject.entity,
            object_id=s.object.entity,
            subject_type=s.subject.type,
            object_type=s.object.type,
            assertion=s.assertion,
            cue=s.cue,
            limited_to=s.limited_to,
            confidence=s.confidence,
            page=s.page,
            section=s.section,
            sentence=document.text[s.start : s.end],
            sentence_start=s.start,
            subject_start=s.subject.start,
            subject_end=s.subject.end,
            object_start=s.object.start,
            object_end=s.object.end,
        )
        for s in document.statements
    ]
    return Pasted(document.text, sorted(statements, key=lambda s: s.object_start))
