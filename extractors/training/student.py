"""The second stage of a recipe: a pruned copy of the teacher learns from it and from the labels."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from extractors.network import JointNetwork
from extractors.schema import Schema
from extractors.tokens import pad
from extractors.training.labels import (
    LENGTH_STEP,
    Scores,
    Sentence,
    allowed_spans,
    label_loss,
    score,
)
from extractors.training.loop import Report, Stage, fit
from extractors.training.pruning import prune
from extractors.training.recipe import Student

_PRUNING_SAMPLE = 300
_LABEL_WEIGHT = 0.5


def train_student(
    teacher: JointNetwork,
    sentences: Sequence[Sentence],
    schema: Schema,
    shape: Student,
    stage: Stage,
    report: Report,
) -> JointNetwork:
    """The teacher's encoder reads each text once; its heads then judge the student's own names."""
    teacher.eval().requires_grad_(False)
    labelled = sorted((s for s in sentences if s.names), key=lambda s: len(s.tokens))
    shorter = labelled[: len(labelled) * 4 // 5 + 1]  # the sample is padded to its longest
    sample = random.Random(stage.seed).sample(shorter, min(len(shorter), _PRUNING_SAMPLE))
    student = prune(teacher, shape, sample, schema)
    states: dict[str, Tensor] = {}

    def loss(batch: Sequence[Sentence]) -> Tensor:
        scores = score(student, batch)
        if not shape.distil:
            return label_loss(batch, scores, schema)
        if new := [sentence for sentence in batch if sentence.tokens.text not in states]:
            states.update(_encode(teacher, new))
        hidden = torch.stack([states[sentence.tokens.text] for sentence in batch]).to(scores.hidden)
        taught = score(teacher, batch, hidden, scores.names)
        return _imitation_loss(batch, scores, taught) + _LABEL_WEIGHT * label_loss(
            batch, scores, schema
        )

    fit(student, sentences, loss, stage, report)
    return student


def _encode(teacher: JointNetwork, batch: Sequence[Sentence]) -> dict[str, Tensor]:
    """Kept in memory: 1.5 kB a token for BERT-base."""
    device = next(teacher.parameters()).device
    ids, mask = pad([sentence.tokens for sentence in batch], LENGTH_STEP)
    hidden = teacher(torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device))
    return dict(zip((s.tokens.text for s in batch), hidden.to("cpu", torch.bfloat16), strict=True))


def _imitation_loss(batch: Sequence[Sentence], scores: Scores, taught: Scores) -> Tensor:
    states = (scores.hidden - taught.hidden).square().mean(-1)[scores.mask].sum()
    spans = _divergence(scores.spans, taught.spans)[allowed_spans(batch, scores.spans)].sum()
    pairs = _divergence(scores.pairs, taught.pairs)[scores.real_pairs()].sum()
    own, wanted = (x.types[scores.present].log_softmax(-1) for x in (scores, taught))
    return (
        states
        + spans
        + pairs
        + functional.kl_div(own, wanted, reduction="sum", log_target=True) / 2
    )


def _divergence(logits: Tensor, wanted: Tensor) -> Tensor:
    """Kullback-Leibler, between the two coins that the logits describe."""
    entropy = functional.binary_cross_entropy_with_logits
    target = wanted.sigmoid()
    return entropy(logits, target, reduction="none") - entropy(wanted, target, reduction="none")
