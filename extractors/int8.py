"""The stored form of the weights: int8, with one scale for each output channel."""

import torch
from torch import Tensor, nn


def _quantize(weight: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    scale = weight.detach().abs().amax(1).clamp_min(1e-8) / largest
    return (weight.detach() / scale[:, None]).round().to(torch.int8), scale


class Int8Linear(nn.Module):
    """A linear layer for ONNX export, whose inputs are taken to lie between `low` and `high`.

    A range measured at run time would come from the whole batch, and make a text's result depend
    on its neighbours.
    """

    def __init__(self, linear: nn.Linear, low: float, high: float) -> None:
        super().__init__()
        # Seven bits: x86 processors without VNNI add pairs of products in 16 bits, and saturate.
        weight, scale = _quantize(linear.weight, 63)
        step = max(high - low, 1e-6) / 255
        self.matrix = nn.Buffer(weight.T.contiguous())  # [input, output], as ONNX multiplies
        self.scale = nn.Buffer(scale)
        self.bias = None if linear.bias is None else nn.Buffer(linear.bias.detach())
        self.step = nn.Buffer(torch.tensor(step))
        self.zero = nn.Buffer(torch.tensor(round(-low / step), dtype=torch.uint8))

    def forward(self, inputs: Tensor) -> Tensor:
        quantized = torch.onnx.ops.symbolic(
            "QuantizeLinear", (inputs, self.step, self.zero), dtype=torch.uint8, shape=inputs.shape
        )
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantized, self.matrix, self.step, self.scale, self.zero, None, self.bias),
            dtype=torch.float32,
            shape=(*inputs.shape[:-1], len(self.scale)),
            version=1,
        )


class Int8Embedding(nn.Module):
    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.rows, self.scale = map(nn.Buffer, _quantize(embedding.weight, 127))

    def forward(self, ids: Tensor) -> Tensor:
        rows = nn.functional.embedding(ids, self.rows).float()
        return rows * nn.functional.embedding(ids, self.scale[:, None])


def dequantize(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """Adds the `weight` of the layer that each int8 layer was made from."""
    weights = dict(stored)
    for name, tensor in stored.items():
        if tensor.dtype == torch.int8:
            owner, _, attribute = name.rpartition(".")
            rows = tensor.T if attribute == "matrix" else tensor
            weights[f"{owner}.weight"] = (rows * stored[f"{owner}.scale"][:, None]).contiguous()
    return weights
