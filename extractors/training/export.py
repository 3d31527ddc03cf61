"""A trained network as int8 weights, and the two ONNX graphs that point into them."""

import copy
import hashlib
import json
import logging
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors.torch import save
from tokenizers import Tokenizer
from torch import Tensor, nn

from extractors.candidates import Name, PairInput, pair_input
from extractors.folder import ENCODER_GRAPH, PAIR_GRAPH, TOKENIZER, WEIGHTS, ModelConfig
from extractors.int8 import Int8Embedding, Int8Linear
from extractors.network import JointNetwork
from extractors.schema import Schema
from extractors.training.labels import Sentence, score

_SMALL = 32_768  # layers with fewer weights stay in float32, as do those that give logits
_OUTPUT_LAYERS = ("spans.project", "pairs.types", "pairs.predicates")
_QUANTILE = 0.9  # of the sample's sentences fit a layer's input range; the rest are clipped


def export(
    trained: JointNetwork,
    schema: Schema,
    tokenizer: Tokenizer,
    sample: Sequence[Sentence],
    folder: Path,
) -> ModelConfig:
    """Writes all of a model folder but its configuration and card."""
    network = _quantized(copy.deepcopy(trained).cpu().eval().requires_grad_(False), sample)
    weights = save(network.state_dict())
    (folder / WEIGHTS).write_bytes(weights)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)

    encoder_config: Any = network.encoder.config
    ids = torch.zeros(2, 7, dtype=torch.int64)
    hidden, mask = torch.zeros(2, 7, encoder_config.hidden_size), ids == 0
    names = map(torch.from_numpy, pair_input([[Name("", 0, [(1, 2)])]] * 2, slots=5, length=7))
    pair_inputs = {
        "hidden": hidden,
        "mask": mask,
        **dict(zip(PairInput._fields, names, strict=True)),
    }
    _write(_graph(_Encoder(network), {"ids": ids}), "network.", weights, folder / ENCODER_GRAPH)
    _write(_graph(network.pairs, pair_inputs), "", weights, folder / PAIR_GRAPH)
    return ModelConfig(
        hashlib.sha256(weights).hexdigest()[:16], schema, encoder_config.to_diff_dict()
    )


def _quantized(network: JointNetwork, sample: Sequence[Sentence]) -> JointNetwork:
    extremes: dict[str, list[Tensor]] = defaultdict(list)

    def observe(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        extremes[name].append(torch.stack(inputs[0].aminmax()))

    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear) and layer.weight.numel() >= _SMALL:
            layer.register_forward_pre_hook(partial(observe, name))
    for sentence in sample:
        score(network, [sentence])
    for name, layer in list(network.named_modules()):
        layer._forward_pre_hooks.clear()
        if isinstance(layer, nn.Linear) and name in extremes and name not in _OUTPUT_LAYERS:
            lows, highs = torch.stack(extremes[name]).T
            low, high = float(lows.quantile(1 - _QUANTILE)), float(highs.quantile(_QUANTILE))
            network.set_submodule(name, Int8Linear(layer, min(low, 0), max(high, 0)))
        elif isinstance(layer, nn.Embedding) and layer.weight.numel() >= _SMALL:
            network.set_submodule(name, Int8Embedding(layer))
    return network


class _Encoder(nn.Module):
    def __init__(self, network: JointNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.network(ids)
        return hidden, self.network.spans(hidden)[0]


def _graph(module: nn.Module, inputs: dict[str, Tensor]) -> onnx.ModelProto:
    axes = {2: "batch", 5: "names", 7: "length"}  # the example inputs' sizes that vary
    shapes = [{i: axes[n] for i, n in enumerate(x.shape) if n in axes} for x in inputs.values()]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            dynamic_shapes=shapes,
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    return program.model_proto


def _write(model: onnx.ModelProto, prefix: str, weights: bytes, path: Path) -> None:
    """A safetensors file is a length, a JSON header of that length, and then the tensors."""
    base = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(weights[8:base])
    for tensor in model.graph.initializer:
        name = tensor.name.removeprefix(prefix) if prefix else f"pairs.{tensor.name}"
        start, end = header.get(name, {}).get("data_offsets", (0, 0))
        if end - start > 1024 and tensor.raw_data == weights[base + start : base + end]:
            onnx.external_data_helper.set_external_data(tensor, WEIGHTS, base + start, end - start)
            tensor.ClearField("raw_data")
    graph = model.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer, *graph.input):
        part.ClearField("metadata_props")  # stack traces, with the trainer's paths
    path.write_bytes(model.SerializeToString())
