"""The GPU runtime: PyTorch in half precision, on the same weights as the CPU's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from extractors.candidates import PairInput
from extractors.folder import WEIGHTS, ModelConfig
from extractors.int8 import dequantize
from extractors.network import JointNetwork
from extractors.tokens import Flags, Floats, Integers


def load_network(folder: Path, config: ModelConfig, attention: str | None = None) -> JointNetwork:
    """In float32."""
    encoder = blank_encoder(config.encoder, attention)
    network = JointNetwork(encoder, encoder.config.hidden_size, config.schema)
    assign(network, dequantize(load_file(folder / WEIGHTS)))
    return network.eval()


def blank_encoder(config: dict[str, Any], attention: str | None = None) -> Any:
    encoder = AutoModel.from_config(AutoConfig.for_model(**config), attn_implementation=attention)
    encoder.pooler = None
    return encoder


def assign(network: nn.Module, weights: dict[str, Tensor]) -> None:
    """Each weight brings its own shape, since pruning narrows the layers."""
    for name, _ in list(network.named_parameters()):
        owner, _, attribute = name.rpartition(".")
        setattr(network.get_submodule(owner), attribute, nn.Parameter(weights[name]))


@contextmanager
def running(device: torch.device, half: bool = True) -> Iterator[None]:
    try:
        with torch.inference_mode(), torch.autocast(device.type, torch.float16, half):
            yield
    except torch.OutOfMemoryError as error:
        raise MemoryError from error


class TorchRuntime:
    name = "pytorch-fp16"
    step = 16
    batch_tokens = 16384
    threads = 2  # one batch is decoded while the next is on the card

    def __init__(self, folder: Path, config: ModelConfig, device: str) -> None:
        self._device = torch.device(device)
        self._network = load_network(folder, config).to(self._device)
        self._network.encoder.half()

    def encode(self, ids: Integers, mask: Flags) -> tuple[Tensor, Floats]:
        with running(self._device):
            hidden = self._network(*self._tensors(ids, mask))
            return hidden, self._network.spans(hidden)[0].cpu().numpy()

    def relate(self, hidden: Tensor, mask: Flags, names: PairInput) -> tuple[Floats, Floats]:
        with running(self._device):
            types, pairs = self._network.pairs(hidden, *self._tensors(mask, *names))
            return types.cpu().numpy(), pairs.cpu().numpy()

    def _tensors(self, *arrays: Floats | Integers | Flags) -> list[Tensor]:
        return [torch.from_numpy(array).to(self._device) for array in arrays]
