"""The step between the model's two halves: from span scores to the names whose pairs it scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from extractors.tokens import Flags, Floats, Integers, Tokens

FLOOR = -2.5  # the span logit below which a name is not worth pairing
MAX_NAMES = 64
_DISTANCES = np.array([1, 2, 3, 4, 6, 9, 14, 22, 36, 60, 100])
DISTANCE_BUCKETS = 2 * len(_DISTANCES) + 1


@dataclass(frozen=True, slots=True)
class Name:
    """A string, its best span logit, and its spans as (first token, last token), best first."""

    text: str
    score: float
    spans: list[tuple[int, int]]


class PairInput(NamedTuple):
    pooling: Floats  # [batch, 3, names, length]: mean over first, last and all tokens
    distances: Integers  # [batch, names, names]: bucket of the nearest two mentions
    present: Flags  # [batch, names]


def propose(
    tokens: Tokens, scores: Floats, floor: float = FLOOR, most: int = MAX_NAMES
) -> list[Name]:
    """The best names, given the logits of [first token, last token]."""
    scores = scores[: len(tokens), : len(tokens)]
    firsts, lasts = np.nonzero((scores > floor) & tokens.allowed_spans())
    logits = scores[firsts, lasts]
    names: dict[str, Name] = {}
    for index in np.argsort(-logits, kind="stable")[: 3 * most]:
        first, last = int(firsts[index]), int(lasts[index])
        text = tokens.text[tokens.starts[first] : tokens.ends[last]]
        names.setdefault(text, Name(text, float(logits[index]), [])).spans.append((first, last))
    return list(names.values())[:most]


def pair_input(batch: Sequence[Sequence[Name]], slots: int, length: int) -> PairInput:
    pooling = np.zeros((len(batch), 3, slots, length), dtype=np.float32)
    distances = np.zeros((len(batch), slots, slots), dtype=np.int64)
    present = np.arange(slots) < np.array([len(names) for names in batch])[:, None]
    for row, names in enumerate(batch):
        for slot, name in enumerate(names):
            share = 1 / len(name.spans)
            for first, last in name.spans:
                pooling[row, 0, slot, first] += share
                pooling[row, 1, slot, last] += share
                pooling[row, 2, slot, first : last + 1] += share / (last + 1 - first)
        if names:
            gaps = nearest_mentions(names)[0]
            buckets = np.sign(gaps) * np.searchsorted(_DISTANCES, np.abs(gaps), side="right")
            distances[row, : len(names), : len(names)] = buckets + len(_DISTANCES)
    return PairInput(pooling, distances, present)


def nearest_mentions(names: Sequence[Name]) -> tuple[Integers, Integers, Integers]:
    """For each [subject, object]: the signed gap of their nearest spans, and each span's index.

    Overlapping spans have gap 0, and count as nearest only where the names have no others.
    """
    most = max(len(name.spans) for name in names)
    spans = np.array([name.spans + name.spans[:1] * (most - len(name.spans)) for name in names])
    subjects, objects = spans[:, None, :, None], spans[None, :, None, :]
    after = np.maximum(objects[..., 0] - subjects[..., 1], 0)  # [names, names, most, most]
    before = np.maximum(subjects[..., 0] - objects[..., 1], 0)
    gaps = (after - before).reshape(len(names), len(names), -1)
    nearest = np.where(gaps == 0, np.iinfo(np.int64).max, np.abs(gaps)).argmin(-1)
    return np.take_along_axis(gaps, nearest[..., None], -1)[..., 0], nearest // most, nearest % most
