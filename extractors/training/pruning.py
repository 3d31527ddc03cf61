"""Cuts a student out of a trained BERT: fewer layers, attention heads and feed-forward units.

Heads and units are ranked by the first-order change in loss without them (Michel et al., 2019).
Each projection that lost inputs is then refitted by least squares, so that the student starts
out close to the teacher at every layer that it keeps.
"""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from extractors.errors import ExtractorError
from extractors.network import JointNetwork
from extractors.schema import Schema
from extractors.tokens import batches_by_length, pad
from extractors.training.labels import LENGTH_STEP, Sentence, label_loss, score
from extractors.training.loop import mixed_precision
from extractors.training.recipe import Student

_RIDGE = 0.01


def check_shapes(config: Any, students: Sequence[Student]) -> None:
    if not students:
        return
    if config.model_type not in ("bert", "roberta", "xlm-roberta", "electra"):
        raise ExtractorError(f"a student needs a BERT-like encoder, not {config.model_type}")
    depth, heads, units = (
        config.num_hidden_layers,
        config.num_attention_heads,
        config.intermediate_size,
    )
    for student in students:
        known = set(student.layers) <= set(range(depth))
        if not known or student.heads > heads or student.feed_forward > units:
            raise ExtractorError("a student has layers, heads or units that its teacher lacks")
        depth, heads, units = len(student.layers), student.heads, student.feed_forward


def prune(
    teacher: JointNetwork, shape: Student, sample: Sequence[Sentence], schema: Schema
) -> JointNetwork:
    student = copy.deepcopy(teacher).eval().requires_grad_(True)
    encoder: Any = student.encoder
    layers = [_layers(student)[index] for index in shape.layers]
    head_width = layers[0].attention.self.attention_head_size
    sizes = layers[0].attention.self.query.weight.shape[0], layers[0].output.dense.weight.shape[1]
    if layers == list(_layers(student)) and sizes == (shape.heads * head_width, shape.feed_forward):
        return student
    for layer, (heads, units) in zip(layers, _ranks(student, layers, sample, schema), strict=True):
        first_channels = heads.topk(shape.heads).indices.sort().values * head_width
        channels = (first_channels[:, None] + torch.arange(head_width).to(first_channels)).flatten()
        attention = layer.attention.self
        _narrow([attention.query, attention.key, attention.value], layer.attention.output, channels)
        _narrow([layer.intermediate.dense], layer.output, units.topk(shape.feed_forward).indices)
    encoder.encoder.layer = nn.ModuleList(layers)
    encoder.config.num_hidden_layers = len(layers)
    _refit(student, teacher, shape.layers, sample)
    return student


def _layers(network: JointNetwork) -> Any:
    return network.get_submodule("encoder.encoder.layer")


def _ranks(
    network: JointNetwork, layers: list[Any], sample: Sequence[Sentence], schema: Schema
) -> list[tuple[Tensor, Tensor]]:
    """For each layer, the importance of its heads and of its units."""
    ranks: list[Any] = [(0, 0)] * len(layers)
    for batch in batches_by_length([len(s.tokens) for s in sample], 512, LENGTH_STEP):
        sentences = [sample[index] for index in batch]
        with mixed_precision(next(network.parameters()).device):
            loss = label_loss(sentences, score(network, sentences), schema)
        weights = [block.dense.weight for x in layers for block in (x.attention.output, x.output)]
        gradients = torch.autograd.grad(loss, weights)
        effects = [(w.detach() * g).sum(0) for w, g in zip(weights, gradients, strict=True)]
        for index, layer in enumerate(layers):
            heads = effects[2 * index].view(-1, layer.attention.self.attention_head_size).sum(1)
            ranks[index] = (
                ranks[index][0] + heads.abs(),
                ranks[index][1] + effects[2 * index + 1].abs(),
            )
    return ranks


def _narrow(into: Sequence[nn.Linear], output: Any, channels: Tensor) -> None:
    for linear in into:
        linear.weight = nn.Parameter(linear.weight[channels])
        linear.bias = nn.Parameter(linear.bias[channels])
    output.dense.weight = nn.Parameter(output.dense.weight[:, channels])


@torch.no_grad()
def _refit(
    student: JointNetwork, teacher: JointNetwork, kept: Sequence[int], sample: Sequence[Sentence]
) -> None:
    """One pass of each network; each projection is fitted just before the student reaches it."""
    device = next(teacher.parameters()).device
    ids, mask = (torch.from_numpy(x).to(device) for x in pad([s.tokens for s in sample]))
    targets: list[Tensor] = []

    def remember(_: nn.Module, inputs: tuple[Tensor]) -> None:
        targets.append(inputs[0][mask].float())

    def fit(dense: nn.Linear, _: nn.Module, inputs: tuple[Tensor, Tensor]) -> None:
        with torch.autocast(device.type, enabled=False):
            x, y = inputs[0][mask].float(), targets.pop(0) - inputs[1][mask]  # less the residual
            centred = x - x.mean(0)
            gram = centred.T @ centred
            gram += torch.eye(len(gram), device=device) * (_RIDGE * gram.diagonal().mean() + 1e-6)
            dense.weight.copy_(torch.linalg.solve(gram, centred.T @ y).T)
            dense.bias.copy_(y.mean(0) - dense.weight @ x.mean(0))

    hooks = []
    for layer, index in zip(_layers(student), kept, strict=True):
        for name in ("attention.output", "output"):
            own, original = layer.get_submodule(name), _layers(teacher)[index].get_submodule(name)
            hooks.append(original.LayerNorm.register_forward_pre_hook(remember))
            hooks.append(own.register_forward_pre_hook(partial(fit, own.dense)))
    with mixed_precision(device):
        teacher(ids, mask)
        student(ids, mask)
    for hook in hooks:
        hook.remove()
