"""From the model's triples in passages to a document's statements: asserted and normalised."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from extractors.triples import Extraction, Triple
from extractors.triples import Mention as Span
from graph.model import Mention, Statement
from kg_builder import abbreviations, names
from kg_builder.assertion import assess
from kg_builder.documents import Document
from kg_builder.folding import fold
from kg_builder.passages import Passage


def statements_of(
    document: Document, passages: Sequence[Passage], extractions: Sequence[Extraction]
) -> tuple[Statement, ...]:
    """In the order of the text. A sentence states a fact once, however many passages read it."""
    read = list(zip(passages, extractions, strict=True))
    mentions = (p.locate(m.start, m.end) for p, found in read for m in found.mentions)
    long_forms = abbreviations.resolve(fold(document.text), filter(None, mentions))
    found = [s for passage, e in read for s in _statements(passage, e.triples, long_forms)]
    best = {
        (s.start, s.subject.entity, s.predicate, s.object.entity): s
        for s in sorted(found, key=lambda s: (s.assertion != "affirmed", s.confidence))
    }
    return tuple(sorted(best.values(), key=lambda s: (s.start, s.object.start, s.subject.start)))


def _statements(
    passage: Passage, triples: Sequence[Triple], long_forms: dict[str, str]
) -> Iterator[Statement]:
    for triple in triples:
        spans = [(m.start, m.end) for m in (triple.subject, triple.object)]
        own = [span for span in spans if span[1] > passage.body]
        subject = _mention(passage, triple.subject, long_forms)
        object_ = _mention(passage, triple.object, long_forms)
        # A triple that lies wholly in the context would come again with every passage under it.
        if not (own and subject and object_) or subject.entity == object_.entity:
            continue
        verdict = assess(
            passage.text, spans[0], triple.predicate, spans[1], passage.headings, passage.lead_in
        )
        if triple.predicate in names.SYMMETRIC and subject.entity > object_.entity:
            subject, object_ = object_, subject
        first, last = min(own)[0], max(end for _, end in own)
        yield Statement(
            subject,
            triple.predicate,
            object_,
            triple.confidence,
            verdict.assertion,
            *passage.sentence(first, last),
            cue=verdict.cue,
            limited_to=verdict.limit,
            section=" › ".join(filter(None, (*passage.headings, passage.lead_in))),
            page=passage.page(max(own)[0]),
        )


def _mention(passage: Passage, span: Span, long_forms: dict[str, str]) -> Mention | None:
    if passage.topic and names.refers_to_topic(passage.text[span.start : span.end]):
        span = replace(span, start=passage.topic[0], end=passage.topic[1])
    text = passage.text[span.start : span.end]
    name = names.normalise(long_forms.get(names.key(text), text))
    offsets = passage.locate(span.start, span.end)
    return Mention(name.id, name.name, span.type, *offsets) if name and offsets else None
