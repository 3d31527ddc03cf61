"""Scores against labelled sentences, as CBLUE counts: subject, predicate and object all exact."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extractors.cblue import Example
from extractors.triples import Extraction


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


def compare(examples: Sequence[Example], extractions: Sequence[Extraction]) -> list[Outcome]:
    outcomes = []
    for example, extraction in zip(examples, extractions, strict=True):
        text = example.text
        labels = {(label.subject, label.predicates[0], label.object) for label in example.labels}
        predicted = {
            (text[s.start : s.end], triple.predicate, text[o.start : o.end]): triple.confidence
            for triple in extraction.triples
            for s, o in [(triple.subject, triple.object)]
        }
        outcomes += [
            Outcome(text, *triple, predicted.get(triple), triple in labels)
            for triple in sorted(labels | set(predicted))
        ]
    return outcomes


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
