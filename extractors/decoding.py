"""From the network's logits to mentions and triples, for every runtime."""

from dataclasses import dataclass

import numpy as np

from extractors.candidates import Name, nearest_mentions
from extractors.folder import ModelConfig
from extractors.schema import Schema
from extractors.tokens import Floats, Integers, Tokens
from extractors.triples import Extraction, Mention, Triple

_PAIR_FLOOR = -4.0  # a pair logit below this never becomes a triple
_LONE_MENTION = -1.0  # the span logit that a name in no triple needs


@dataclass(frozen=True, slots=True)
class Logits:
    """What the network says of one window of text."""

    tokens: Tokens
    names: list[Name]
    types: Floats  # [name, type]
    pairs: Floats  # [subject, object, predicate]


def evidence(logits: Logits, schema: Schema) -> tuple[Integers, Floats, Integers]:
    """The possible triples as (subject, object, predicate), their features, and their two types.

    The features are the pair's logit, the log probabilities that both spans are names and that
    their types fit the predicate, and 1.
    """
    cells = np.argwhere(logits.pairs > _PAIR_FLOOR)
    cells = cells[cells[:, 0] != cells[:, 1]]
    subjects, objects, predicates = cells.T
    named = -np.logaddexp(0, -np.array([name.score for name in logits.names]))
    types = np.exp(logits.types - np.logaddexp.reduce(logits.types, -1, keepdims=True))
    fits = types[subjects, :, None] * types[objects, None, :] * schema.allowed[predicates]
    fits = fits.reshape(len(cells), len(schema.types) ** 2)  # [triple, subject and object type]
    features = [
        logits.pairs[subjects, objects, predicates],
        named[subjects] + named[objects],
        np.log(fits.sum(-1) + 1e-4),
        np.ones(len(cells)),
    ]
    signatures = np.stack(np.divmod(fits.argmax(-1), len(schema.types)), -1)
    return cells, np.stack(features, -1), signatures


def decode(logits: Logits, config: ModelConfig, min_confidence: float) -> Extraction:
    """A triple holds between names; it is reported on their two nearest mentions."""
    if not logits.names:
        return Extraction()
    names, tokens, schema = logits.names, logits.tokens, config.schema
    named = (1 / (1 + np.exp(-np.array([name.score for name in names])))).round(3).tolist()

    def mention(name: int, span: int, type_: int) -> Mention:
        first, last = names[name].spans[span]
        start, end = int(tokens.starts[first]), int(tokens.ends[last])
        return Mention(start, end, schema.types[type_], named[name])

    cells, features, signatures = evidence(logits, schema)
    confidences = (1 / (1 + np.exp(-(features * config.calibration).sum(-1)))).round(3)
    kept = confidences >= min_confidence
    _, subject_spans, object_spans = nearest_mentions(names)
    triples = tuple(
        Triple(
            mention(s, subject_spans[s, o], subject_type),
            schema.predicates[predicate],
            mention(o, object_spans[s, o], object_type),
            confidence,
        )
        for (s, o, predicate), (subject_type, object_type), confidence in zip(
            cells[kept].tolist(), signatures[kept].tolist(), confidences[kept].tolist(), strict=True
        )
    )
    related = set(cells[kept, :2].flat)
    mentions = tuple(
        mention(index, span, type_)
        for index, (name, type_) in enumerate(zip(names, logits.types.argmax(-1), strict=True))
        if index in related or name.score > _LONE_MENTION
        for span in range(len(name.spans))
    )
    return Extraction(mentions, triples)
