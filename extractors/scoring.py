"""Scores against labelled sentences, as CBLUE counts: subject, predicate and object all exact."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractors.examples import Example
from extractors.triples import Extraction, Mention, Triple, likeliest

_Key = tuple[str, str, str, tuple[int, ...]]  # subject, predicate, object, offsets


@dataclass(frozen=True, slots=True)
class Outcome:
    """A triple that was predicted (it has a confidence), labelled, or both."""

    text: str
    subject: str
    predicate: str
    object: str
    confidence: float | None
    labelled: bool


@dataclass(frozen=True, slots=True)
class Score:
    precision: float
    recall: float
    f1: float
    labelled: int
    predicted: int
    calibration_error: float


def compare(
    examples: Sequence[Example], extractions: Sequence[Extraction], by_offsets: bool = False
) -> list[Outcome]:
    """By names, or `by_offsets` where an example has those."""
    outcomes = []
    for example, extraction in zip(examples, extractions, strict=True):
        text, spans = example.text, example.spans if by_offsets else None
        labels: set[_Key] = (
            {_key(text, triple, True) for triple in spans.triples}
            if spans
            else {(x.subject, x.predicates[0], x.object, ()) for x in example.labels}
        )
        ranked = sorted(extraction.triples, key=lambda triple: triple.confidence)
        predicted = {_key(text, triple, bool(spans)): triple.confidence for triple in ranked}
        outcomes += _outcomes(text, labels, predicted)
    return outcomes


def compare_entities(
    examples: Sequence[Example], found: Sequence[Sequence[Mention]]
) -> list[Outcome]:
    """Offsets and type both exact, of outermost entities. An outcome's predicate is the type."""
    outcomes = []
    for example, mentions in zip(examples, found, strict=True):
        labels = set(_entities(example.text, example.located().mentions))
        outcomes += _outcomes(example.text, labels, _entities(example.text, mentions))
    return outcomes


def _entities(text: str, mentions: Sequence[Mention]) -> dict[_Key, float]:
    return {(m.name(text), m.type, "", (m.start,)): m.confidence for m in likeliest(mentions)}


def _key(text: str, triple: Triple, by_offsets: bool) -> _Key:
    s, o = triple.subject, triple.object
    return s.name(text), triple.predicate, o.name(text), (s.start, o.start) if by_offsets else ()


def _outcomes(text: str, labels: set[_Key], predicted: dict[_Key, float]) -> list[Outcome]:
    keys = sorted(labels | set(predicted))
    return [Outcome(text, *key[:3], predicted.get(key), key in labels) for key in keys]


def score(outcomes: Sequence[Outcome]) -> Score:
    """The calibration error is the expected one, over the predictions, in ten equal bins."""
    predicted = [outcome for outcome in outcomes if outcome.confidence is not None]
    confidence = np.array([outcome.confidence for outcome in predicted], dtype=float)
    right = np.array([outcome.labelled for outcome in predicted], dtype=float)
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
    hits, labelled = float(right.sum()), sum(outcome.labelled for outcome in outcomes)
    return Score(
        precision=hits / max(len(predicted), 1),
        recall=hits / max(labelled, 1),
        f1=2 * hits / max(len(predicted) + labelled, 1),
        labelled=labelled,
        predicted=len(predicted),
        calibration_error=float(np.abs(gaps).sum()) / max(len(predicted), 1),
    )
