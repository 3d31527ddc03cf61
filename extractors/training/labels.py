"""The loss on labelled sentences, whose labels may be partial in two ways.

A label may give its predicate only up to a group, and a sentence may be labelled only for some
predicates, or only for the triples that someone judged. Both are handled by maximising the
likelihood of all that the labels leave possible.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from extractors.candidates import Name, pair_input, propose
from extractors.examples import Example, Label
from extractors.network import JointNetwork
from extractors.schema import Schema
from extractors.tokens import Flags, Floats, Tokens, pad

_WRONG_NAMES = 5  # the pair scorer must learn to refuse the names that the span scorer gets wrong
LENGTH_STEP = 4  # few distinct shapes keep the matrix kernels' cache warm


@dataclass(frozen=True, slots=True)
class Sentence:
    example: Example
    tokens: Tokens
    names: list[Name]  # the labelled ones

    @classmethod
    def of(cls, example: Example, tokens: Tokens) -> "Sentence":
        """Labels have no offsets: every occurrence counts, but for those inside a longer name."""
        firsts = {int(tokens.starts[i]): int(i) for i in np.flatnonzero(tokens.opens)}
        lasts = {int(tokens.ends[i]): int(i) for i in np.flatnonzero(tokens.closes)}
        found = {
            text: [
                (firsts[match.start()], lasts[match.end()])
                for match in re.finditer(re.escape(text), tokens.text)
                if text and match.start() in firsts and match.end() in lasts
            ]
            for label in (*example.labels, *example.refuted)
            for text in (label.subject, label.object)
        }
        every = [span for spans in found.values() for span in spans]
        outer = {
            s for s in every if not any(o != s and o[0] <= s[0] <= s[1] <= o[1] for o in every)
        }
        names = [
            Name(text, 0.0, [span for span in spans if span in outer] or spans)
            for text, spans in found.items()
            if spans
        ]
        return cls(example, tokens, names)

    def candidates(self, span_scores: Floats) -> list[Name]:
        """The labelled names, then the likeliest others."""
        known = {name.text for name in self.names}
        most = len(known) + _WRONG_NAMES if known else 24
        others = [n for n in propose(self.tokens, span_scores, -4.0, most) if n.text not in known]
        return self.names + others[: most - len(known)]


@dataclass(frozen=True, slots=True)
class Scores:
    """A network's logits for a batch, with the names that index them."""

    hidden: Tensor
    mask: Tensor
    spans: Tensor
    labelled_spans: Tensor
    names: list[list[Name]]
    present: Tensor
    types: Tensor
    pairs: Tensor

    def real_pairs(self) -> Tensor:
        """[batch, subject, object]: two different names, neither of them padding."""
        same = torch.eye(self.present.shape[1], dtype=torch.bool, device=self.present.device)
        return self.present[:, :, None] & self.present[:, None, :] & ~same


def score(
    network: JointNetwork,
    batch: Sequence[Sentence],
    hidden: Tensor | None = None,
    names: list[list[Name]] | None = None,
) -> Scores:
    device = next(network.parameters()).device
    ids, mask = (
        torch.from_numpy(x).to(device) for x in pad([s.tokens for s in batch], LENGTH_STEP)
    )
    encoded: Tensor = network(ids, mask) if hidden is None else hidden
    spans, labelled_spans = network.spans(encoded)
    if names is None:
        names = [s.candidates(x) for s, x in zip(batch, spans.detach().cpu().numpy(), strict=True)]
    slots = max(2, *map(len, names))
    arrays = [torch.from_numpy(x).to(device) for x in pair_input(names, slots, ids.shape[1])]
    types, pairs = network.pairs(encoded, mask, *arrays)
    return Scores(encoded, mask, spans, labelled_spans, names, arrays[-1], types, pairs)


def allowed_spans(batch: Sequence[Sentence], like: Tensor) -> Tensor:
    allowed = np.zeros(like.shape, dtype=bool)
    for row, sentence in enumerate(batch):
        allowed[row, : len(sentence.tokens), : len(sentence.tokens)] = (
            sentence.tokens.allowed_spans()
        )
    return torch.from_numpy(allowed).to(like.device)


def label_loss(batch: Sequence[Sentence], scores: Scores, schema: Schema) -> Tensor:
    """Summed over the batch. An unlabelled sentence adds nothing."""
    return _span_loss(batch, scores, schema) + _pair_loss(batch, scores, schema)


def _known_predicates(batch: Sequence[Sentence], schema: Schema) -> Flags:
    """[batch, predicate]: whether a missing label is a true negative."""
    sets = (sentence.example.complete_for for sentence in batch)
    return np.array([[own is None or p in own for p in schema.predicates] for own in sets])


def _span_loss(batch: Sequence[Sentence], scores: Scores, schema: Schema) -> Tensor:
    target = torch.zeros_like(scores.spans)
    for row, sentence in enumerate(batch):
        labelled = {text for x in sentence.example.labels for text in (x.subject, x.object)}
        for name in sentence.names:
            for first, last in name.spans:
                target[row, first, last] = float(name.text in labelled)
    covered = torch.from_numpy(_known_predicates(batch, schema).mean(1)[:, None, None]).to(target)
    # A labelling of a few predicates says nothing of the spans that it leaves out.
    weight = torch.where(covered >= 0.5, allowed_spans(batch, scores.spans), target)
    # A partial labelling shows a name with probability sigmoid(a) * sigmoid(b); this is its logit.
    a, b = scores.spans, scores.labelled_spans
    shown = -torch.stack([-a, -b, -a - b]).logsumexp(0)
    logits = torch.where((covered >= 0.5) & (covered < 1), shown, a)
    return functional.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")


def _pair_loss(batch: Sequence[Sentence], scores: Scores, schema: Schema) -> Tensor:
    """With independent sigmoids, -log P(exactly one of a group) = Σ softplus - logsumexp(group)."""
    known = np.zeros(scores.pairs.shape, dtype=bool)
    known[:] = _known_predicates(batch, schema)[:, None, None, :]
    cells, groups, typed, types = [], [], [], []
    for row, sentence in enumerate(batch):
        slots = {name.text: slot for slot, name in enumerate(sentence.names)}
        for label in dict.fromkeys((*sentence.example.labels, *sentence.example.refuted)):
            group = [predicate in label.predicates for predicate in schema.predicates]
            ends = slots.get(label.subject), slots.get(label.object)
            if None in ends or ends[0] == ends[1] or not any(group):
                continue
            known[row, ends[0], ends[1]] |= group
            if label not in sentence.example.refuted:
                cells.append((row, *ends))
                groups.append(group)
                typed += [(row, slot) for slot in ends]
                types += _possible_types(label, schema)
    device = scores.pairs.device
    counted = torch.from_numpy(known).to(device) & scores.real_pairs()[..., None]
    loss = (functional.softplus(scores.pairs) * counted).sum()
    if cells:
        pairs = scores.pairs[tuple(torch.tensor(cells).T)]
        loss = loss - _any_of(pairs, np.array(groups))
        names = scores.types[tuple(torch.tensor(typed).T)].log_softmax(-1)
        loss = loss - 0.25 * _any_of(names, np.array(types))
    return loss


def _any_of(logits: Tensor, members: Flags) -> Tensor:
    outside = ~torch.from_numpy(members).to(logits.device)
    return logits.masked_fill(outside, -torch.inf).logsumexp(-1).sum()


def _possible_types(label: Label, schema: Schema) -> list[list[bool]]:
    signatures = [(s, o) for s, predicate, o in schema.signatures if predicate in label.predicates]
    if (label.subject_type, label.object_type) in signatures:
        signatures = [(str(label.subject_type), str(label.object_type))]
    return [[type_ in side for type_ in schema.types] for side in zip(*signatures, strict=True)]
