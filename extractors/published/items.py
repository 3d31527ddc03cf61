"""What a network reads at once: a window of tokens, with entities and pairs counted in tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np
from torch import Tensor

from extractors.examples import Example, in_one_sentence
from extractors.schema import Schema
from extractors.tokens import MAX_TOKENS, Tokens
from extractors.triples import Mention, likeliest

REACH = MAX_TOKENS // 4  # tokens that a pair may stretch over: the overlap of two windows

Span = tuple[int, int]  # first and last token


class Entity(NamedTuple):
    span: Span
    type: int


class Pair(NamedTuple):
    subject: Span
    object: Span
    label: int = 0  # 0 for no relation; otherwise one more than the predicate's place


@dataclass(frozen=True)
class Labels:
    """What a network's outputs stand for."""

    types: list[str]
    signatures: list[tuple[str, str, str]]  # the commonest first
    across: bool = False  # whether a relation of the training data spans sentences

    @cached_property
    def schema(self) -> Schema:
        return Schema(tuple(sorted((s, predicate, o) for s, predicate, o in self.signatures)))


@dataclass(frozen=True, slots=True)
class Item:
    tokens: Tokens
    entities: Sequence[Entity] = ()
    pairs: Sequence[Pair] = ()
    states: list[Tensor] = field(default_factory=list)  # kept from tagging, for the pairs

    def around(self, pair: Pair, context: int) -> "Item":
        """That pair alone, with so many tokens on either side, and the special tokens."""
        tokens, places = self.tokens, np.arange(len(self.tokens))
        first, last = min(*pair.subject, *pair.object), max(*pair.subject, *pair.object)
        kept = ~tokens.real | ((first - context <= places) & (places <= last + context))
        shift = int((~kept[:first]).sum())
        subject, object_ = ((a - shift, b - shift) for a, b in pair[:2])
        arrays = {f.name: getattr(tokens, f.name)[kept] for f in fields(tokens)[1:]}
        return Item(replace(tokens, **arrays), pairs=[Pair(subject, object_, pair.label)])


def placed(tokens: Tokens, mentions: Iterable[Mention]) -> dict[Mention, Span]:
    """The tokens that each mention touches, for those that lie within the window."""
    real = np.flatnonzero(tokens.real)
    if not len(real):
        return {}
    starts, ends = tokens.starts[real], tokens.ends[real]
    low, high, spans = int(starts[0]), int(ends[-1]), {}
    for mention in mentions:
        if low <= mention.start and mention.end <= high:
            first = np.searchsorted(ends, mention.start, "right")
            last = np.searchsorted(starts, mention.end, "left") - 1
            if first <= last:
                spans[mention] = int(real[first]), int(real[last])
    return spans


def mention_of(tokens: Tokens, span: Span, type_: str, confidence: float = 1.0) -> Mention:
    return Mention(int(tokens.starts[span[0]]), int(tokens.ends[span[1]]), type_, confidence)


def candidates(
    example: Example, spans: dict[Mention, Span], schema: Schema, across: bool
) -> list[tuple[Mention, Mention]]:
    """The pair that is asked about, or else all within reach whose types have a predicate."""
    if asked := example.asked:
        return [asked] if set(asked) <= spans.keys() else []
    return [
        (a, b)
        for a, b in permutations(spans, 2)
        if (a.type, b.type) in schema.between
        and (a.start, a.end) != (b.start, b.end)
        and max(*spans[a], *spans[b]) - min(*spans[a], *spans[b]) < REACH
        and (across or in_one_sentence(example.text, a, b))
    ]


def labelled(example: Example, tokens: Tokens, labels: Labels) -> Item:
    """Where labels have no offsets, the other mentions of two related names are no negatives."""
    found, text, schema = example.located(), example.text, labels.schema
    spans = placed(tokens, found.mentions)
    entities = [Entity(spans[m], labels.types.index(m.type)) for m in likeliest(spans)]
    related = {(t.subject, t.object) for t in found.triples}
    named = set() if example.spans else {(x.subject, x.object) for x in example.labels}
    pairs = [
        Pair(spans[t.subject], spans[t.object], 1 + schema.predicates.index(t.predicate))
        for t in found.triples
        if t.subject in spans and t.object in spans and t.predicate in schema.predicates
    ] + [
        Pair(spans[a], spans[b])
        for a, b in candidates(example, spans, schema, labels.across)
        if (a, b) not in related and (a.name(text), b.name(text)) not in named
    ]
    return Item(tokens, entities, pairs)
