"""What training adds to an encoder's input and layers, so that it does not learn by heart."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from extractors.training.recipe import Schedule


class Dropout(nn.Dropout):
    """Draws a byte for each value. PyTorch's own draws take a tenth of a step on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        words = torch.empty(input.numel() // 8 + 1, dtype=torch.int64, device=input.device)
        draws = words.random_(-(2**63), None).view(torch.uint8)[: input.numel()].view(input.shape)
        dropped = int(self.p * 256)
        return input * (draws >= dropped).to(input.dtype).mul_(256 / (256 - dropped))


@contextmanager
def noise(encoder: Any, schedule: Schedule) -> Iterator[None]:
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Dropout):
            rate = 0.0 if name.endswith("self.dropout") else schedule.dropout
            encoder.set_submodule(name, Dropout(rate))

    def blank(_: nn.Module, __: object, vectors: Tensor) -> Tensor:
        return vectors * (torch.rand_like(vectors[..., :1]) >= schedule.token_dropout)

    with encoder.get_input_embeddings().register_forward_hook(blank):
        yield
