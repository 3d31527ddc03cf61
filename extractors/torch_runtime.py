"""The GPU runtime: PyTorch in half precision, on the same weights as the CPU's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
    """In float32. Each weight brings its own shape, since pruning narrows the layers."""
    encoder = AutoModel.from_config(
        AutoConfig.for_model(**config.encoder), attn_implementation=attention
    )
    encoder.pooler = None
    network = JointNetwork(encoder, encoder.config.hidden_size, config.schema)
    weights = dequantize(load_file(folder / WEIGHTS))
    for name, _ in list(network.named_parameters()):
        owner, _, attribute = name.rpartition(".")
        setattr(network.get_submodule(owner), attribute, nn.Parameter(weights[name]))
    return network.eval()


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
        with self._running():
            hidden = self._network(*self._tensors(ids, mask))
            return hidden, self._network.spans(hidden)[0].cpu().numpy()

    def relate(self, hidden: Tensor, mask: Flags, names: PairInput) -> tuple[Floats, Floats]:
        with self._running():
            types, pairs = self._network.pairs(hidden, *self._tensors(mask, *names))
            return types.cpu().numpy(), pairs.cpu().numpy()

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with torch.inference_mode(), torch.autocast(self._device.type, torch.float16):
                yield
        except torch.OutOfMemoryError as error:
            raise MemoryError from error

    def _tensors(self, *arrays: Floats | Integers | Flags) -> list[Tensor]:
        return [torch.from_numpy(array).to(self._device) for array in arrays]
