"""What runs the network, and which one a machine gets."""

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, TypeVar

from extractors.candidates import PairInput
from extractors.errors import ExtractorError
from extractors.folder import ModelConfig
from extractors.tokens import Flags, Floats, Integers

In = TypeVar("In")
Out = TypeVar("Out")


class Runtime(Protocol):
    name: str
    step: int  # a batch's lengths and name counts are padded to a multiple of this
    batch_tokens: int
    threads: int  # how many batches to run at once

    def encode(self, ids: Integers, mask: Flags) -> tuple[Any, Floats]:
        """The hidden states, as the runtime's own array, and the span logits."""

    def relate(self, hidden: Any, mask: Flags, names: PairInput) -> tuple[Floats, Floats]:
        """Type logits and pair logits."""


def within_memory(
    read: Callable[[Sequence[In]], list[Out]],
) -> Callable[[Sequence[In]], list[Out]]:
    """Has a batch that runs out of memory read in halves."""

    def attempt(batch: Sequence[In]) -> list[Out]:
        with suppress(MemoryError):  # leaving the block frees the failed attempt's tensors
            return read(batch)
        if len(batch) == 1:
            raise ExtractorError("too little memory is free to read even one passage")
        return attempt(batch[: len(batch) // 2]) + attempt(batch[len(batch) // 2 :])

    return attempt


def load_runtime(folder: Path, config: ModelConfig, device: str, threads: int | None) -> Runtime:
    device = resolve_device(device)
    if device == "cpu":
        from extractors.onnx_runtime import OnnxRuntime

        usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        return OnnxRuntime(folder, threads or usable or 1)
    from extractors.torch_runtime import TorchRuntime

    return TorchRuntime(folder, config, device)


def resolve_device(device: str) -> str:
    """`auto` is the GPU if PyTorch can use one. Without a GPU driver, PyTorch is not imported."""
    if device == "cpu":
        return device
    if find_spec("torch") and _has_gpu_driver():
        import torch

        if int(device.partition(":")[2] or 0) < torch.cuda.device_count():
            return "cuda" if device == "auto" else device
    if device == "auto":
        return "cpu"
    raise ExtractorError(f"device {device} needs such a GPU, its driver, and the `gpu` extra")


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
