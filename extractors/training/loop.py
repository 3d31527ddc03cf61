"""The training loop: batches, schedule, mixed precision and checkpoints."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import torch
from torch import Tensor, nn

from extractors.errors import ExtractorError
from extractors.tokens import Tokens, batches_by_length
from extractors.training.labels import LENGTH_STEP
from extractors.training.noise import noise
from extractors.training.recipe import Schedule

CHECKPOINT_SECONDS = 300
_WARM_UP = 0.06

Report = Callable[[str, int, int, float | None], None]  # stage, steps done, steps in all, loss


class _Tokenised(Protocol):
    @property
    def tokens(self) -> Tokens: ...


Text = TypeVar("Text", bound=_Tokenised)
Loss = Callable[[Sequence[Text]], Tensor]


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    schedule: Schedule
    seed: int
    checkpoint: Path
    fingerprint: str  # of the recipe and data; another run's checkpoint is refused


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def fit(
    network: nn.Module,
    sentences: Sequence[Text],
    loss: Loss[Text],
    stage: Stage,
    report: Report,
    chances: Sequence[float] = (),
) -> None:
    """Trains in place. A run resumed from its checkpoint ends with the same weights.

    `chances` gives each sentence's chance of being in an epoch.
    """
    batches = _batches(sentences, stage, chances)
    optimizer = _optimizer(network, stage.schedule)
    peaks = [group["lr"] for group in optimizer.param_groups]
    done = _resume(network, optimizer, stage)
    per_batch = len(batches) / sum(map(len, batches))  # each sentence weighs the same
    saved = time.monotonic()
    with nullcontext() if network.encoder is None else noise(network.encoder, stage.schedule):
        network.train()
        for step in range(done, len(batches)):
            torch.manual_seed(stage.seed * 1_000_003 + step)
            warm, left = (
                (step + 1) / len(batches) / _WARM_UP,
                (1 - step / len(batches)) / (1 - _WARM_UP),
            )
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * min(warm, left, 1.0)
            value = _backward(network, [sentences[i] for i in batches[step]], loss, per_batch)
            nn.utils.clip_grad_norm_(network.parameters(), 30.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            if step + 1 == len(batches) or time.monotonic() - saved > CHECKPOINT_SECONDS:
                _save(network, optimizer, step + 1, stage)
                saved = time.monotonic()
            report(stage.name, step + 1, len(batches), value)
    network.eval()


def _backward(network: nn.Module, batch: Sequence[Text], loss: Loss[Text], weight: float) -> float:
    """The batch's gradient and loss; in ever smaller pieces, if the GPU runs out of memory."""
    size = len(batch)
    while size:
        with suppress(torch.OutOfMemoryError):
            total = 0.0
            for start in range(0, len(batch), size):
                with mixed_precision(next(network.parameters()).device):
                    value = loss(batch[start : start + size]) * weight
                torch.autograd.backward(value)
                total += value.item()
            return total
        network.zero_grad()
        size //= 2
    raise ExtractorError("the GPU has too little memory to train on even one sentence")


def _batches(sentences: Sequence[Text], stage: Stage, chances: Sequence[float]) -> list[list[int]]:
    shuffler, batches, epochs = random.Random(stage.seed), [], stage.schedule.epochs
    while epochs > 0:
        order = shuffler.sample(range(len(sentences)), len(sentences))
        order = [i for i in order if not chances or shuffler.random() < chances[i]]
        lengths = [len(sentences[index].tokens) for index in order]
        epoch = batches_by_length(lengths, stage.schedule.batch_tokens, LENGTH_STEP)
        shuffler.shuffle(epoch)
        kept = epoch[: max(1, round(len(epoch) * min(epochs, 1)))]
        batches += [[order[index] for index in batch] for batch in kept]
        epochs -= 1
    return batches


def _optimizer(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    """Embeddings stay frozen: their dense gradient would cost a fifth of each step."""
    encoder, heads = [], []
    for name, parameter in network.named_parameters():
        if not name.startswith("encoder."):
            heads.append(parameter)
            continue
        layer = next((int(part) for part in name.split(".") if part.isdigit()), None)
        parameter.requires_grad = layer is not None and layer >= schedule.frozen_layers
        encoder += [parameter] if parameter.requires_grad else []
    groups = [
        {"params": encoder, "lr": schedule.learning_rate},
        {"params": heads, "lr": schedule.head_learning_rate},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def _save(network: nn.Module, optimizer: torch.optim.Optimizer, done: int, stage: Stage) -> None:
    state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
    stage.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    draft = stage.checkpoint.with_suffix(".part")
    torch.save({**state, "done": done, "fingerprint": stage.fingerprint}, draft)
    draft.replace(stage.checkpoint)


def _resume(network: nn.Module, optimizer: torch.optim.Optimizer, stage: Stage) -> int:
    if not stage.checkpoint.exists():
        return 0
    state = torch.load(stage.checkpoint, map_location="cpu", weights_only=True)
    if state["fingerprint"] != stage.fingerprint:
        raise ExtractorError(
            f"{stage.checkpoint} comes from another recipe or other data; delete it to start anew"
        )
    network.load_state_dict(state["network"])
    optimizer.load_state_dict(state["optimizer"])
    return int(state["done"])
