"""From the model's triples in passages to a document's statements: asserted and normalised."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from extractors.triples import Extraction, Triple, likeliest
from extractors.triples import Mention as Span
from graph.model import AssertedMention, Mention, Statement
from kg_builder import abbreviations, english, inserts, names
from kg_builder.assertion import (
    Verdict,
    assess,
    assess_mention,
    is_side_effect,
    is_trigger,
    without_denial,
)
from kg_builder.documents import Document
from kg_builder.folding import fold
from kg_builder.passages import Passage
from kg_builder.records import family_history

_DISEASE, _SIGN = "疾病", "症状"
_ENGLISH = re.compile("[^一-鿿]{40,}")  # an abstract or an address, not a list item such as MRI

Found = tuple[tuple[Statement, ...], tuple[AssertedMention, ...]]


def statements_of(
    document: Document, passages: Sequence[Passage], extractions: Sequence[Extraction]
) -> tuple[Statement, ...]:
    """In the order of the text. A sentence states a fact once, however many passages read it."""
    read = list(zip(passages, extractions, strict=True))
    return _all_statements(read, _long_forms(document, read))


def of_insert(
    document: Document, insert: inserts.Insert, extractions: Sequence[Extraction], threshold: float
) -> Found:
    """Between the drug and the model's mentions, each as confident as the model is of those."""
    read = list(zip(insert.passages, extractions, strict=True))
    long_forms = _long_forms(document, read)
    name = names.normalise(insert.drug.text)
    if name is None:
        return (), ()
    offsets = insert.drug.line.origin(insert.drug.start, insert.drug.end)
    drug = Mention(name.id, name.name, inserts.DRUG_TYPE, *offsets)
    found = []
    for (passage, extraction), predicate in zip(read, insert.predicates, strict=True):
        likely = [span for span in extraction.mentions if span.confidence >= threshold]
        for span, verdict in inserts.findings(insert, passage, predicate, likely):
            other = _mention(passage, span, long_forms)
            if other and other.entity != drug.entity:
                pair = (other, drug) if predicate == inserts.TREATS else (drug, other)
                own = [(span.start, span.end)]
                found.append(_statement(passage, own, *pair, predicate, span.confidence, verdict))
    # As mentions of the drug, its trade names become its aliases.
    brands = (brand.line.origin(brand.start, brand.end) for brand in insert.trade_names)
    return _once(found), tuple(AssertedMention(replace(drug, start=s, end=e)) for s, e in brands)


def of_record(
    record: Document, passages: Sequence[Passage], extractions: Sequence[Extraction]
) -> Found:
    """A relative's illness is evidence neither for nor against anything about the patient's."""
    spans = list(family_history(record))

    def of_patient(*mentions: Mention) -> bool:
        return not any(start <= m.start < end for m in mentions for start, end in spans)

    read = list(zip(passages, extractions, strict=True))
    long_forms, mentions = _long_forms(record, read), {}
    for passage, extraction in read:
        for span in likeliest(
            _undenied(passage, m) for m in extraction.mentions if m.start >= passage.body
        ):
            if (mention := _mention(passage, span, long_forms)) and of_patient(mention):
                own = span.start, span.end
                if passage.chinese:
                    verdict = assess_mention(passage.text, own)
                else:
                    verdict = english.assess(passage.text, [own])
                mentions[mention.start] = AssertedMention(mention, verdict.assertion, verdict.cue)
    statements = _all_statements(read, long_forms)
    return (
        tuple(s for s in statements if of_patient(s.subject, s.object)),
        tuple(mentions[start] for start in sorted(mentions)),
    )


def _long_forms(document: Document, read: Sequence[tuple[Passage, Extraction]]) -> dict[str, str]:
    mentions = (p.locate(m.start, m.end) for p, found in read for m in found.mentions)
    return abbreviations.resolve(fold(document.text), filter(None, mentions))


def _all_statements(
    read: Sequence[tuple[Passage, Extraction]], long_forms: dict[str, str]
) -> tuple[Statement, ...]:
    return _once(s for passage, e in read for s in _statements(passage, e.triples, long_forms))


def _once(found: Iterable[Statement]) -> tuple[Statement, ...]:
    best = {
        (s.start, s.subject.entity, s.predicate, s.object.entity): s
        for s in sorted(found, key=lambda s: (s.assertion != "affirmed", s.confidence))
    }
    return tuple(sorted(best.values(), key=lambda s: (s.start, s.object.start, s.subject.start)))


def _statements(
    passage: Passage, triples: Sequence[Triple], long_forms: dict[str, str]
) -> Iterator[Statement]:
    if passage.chinese and _ENGLISH.fullmatch(passage.text, passage.body):
        return
    for triple in triples:
        ends = [_undenied(passage, m) for m in (triple.subject, triple.object)]
        spans = [(m.start, m.end) for m in ends]
        own = [span for span in spans if span[1] > passage.body]
        subject, object_ = (_mention(passage, m, long_forms) for m in ends)
        # A triple that lies wholly in the context would come again with every passage under it.
        if not (own and subject and object_) or subject.entity == object_.entity:
            continue
        if triple.predicate == names.SYNONYM and len(own) == 1 and not _renames(passage, own[0]):
            continue
        claim = passage.text, spans[0], triple.predicate, spans[1]
        if is_side_effect(*claim, (*passage.headings[-1:], passage.lead_in)):
            continue
        if passage.chinese:
            verdict = assess(*claim, passage.headings, passage.lead_in)
        else:
            verdict = english.assess(passage.text, spans)
        if verdict.assertion == "affirmed" and is_trigger(passage.text, triple.predicate, spans[1]):
            continue
        if triple.predicate in names.SYMMETRIC and subject.entity > object_.entity:
            subject, object_ = object_, subject
        yield _statement(
            passage, own, subject, object_, triple.predicate, triple.confidence, verdict
        )


def _statement(
    passage: Passage,
    own: Sequence[tuple[int, int]],
    subject: Mention,
    object_: Mention,
    predicate: str,
    confidence: float,
    verdict: Verdict,
) -> Statement:
    """`own` are the spans of those of its mentions that lie in the passage's body."""
    return Statement(
        subject,
        predicate,
        object_,
        confidence,
        verdict.assertion,
        *passage.sentence(min(own)[0], max(end for _, end in own)),
        cue=verdict.cue,
        limited_to=verdict.limit,
        section=" › ".join(filter(None, (*passage.headings, passage.lead_in))),
        page=passage.page(max(own)[0]),
        symmetric=predicate in names.SYMMETRIC,
    )


def _renames(passage: Passage, span: tuple[int, int]) -> bool:
    """The model offers any name near a bracket as a synonym of the topic."""
    return bool(names.RENAMING.search(passage.text[passage.body : span[0]]))


def _undenied(passage: Passage, span: Span) -> Span:
    if span.type != _SIGN:
        return span
    return replace(span, start=without_denial(passage.text, (span.start, span.end))[0])


def _mention(passage: Passage, span: Span, long_forms: dict[str, str]) -> Mention | None:
    if topic := passage.topic:
        is_part = span.type == _DISEASE and span.end <= topic[1]  # it would double the facts
        if is_part or names.refers_to_topic(passage.text[span.start : span.end]):
            span = replace(span, start=topic[0], end=topic[1])
    text = passage.text[span.start : span.end]
    name = names.normalise(
        long_forms.get(names.key(text), text), span.type not in names.VAGUE_TYPES
    )
    offsets = passage.locate(span.start, span.end)
    return Mention(name.id, name.name, span.type, *offsets) if name and offsets else None
