"""What the trainer and the extractor ask of an architecture."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from pydantic import BaseModel, ConfigDict, Field
from tokenizers import Tokenizer
from torch import Tensor, nn

from extractors.errors import ExtractorError
from extractors.folder import CLASSIFIER
from extractors.published.items import Entity, Item, Labels
from extractors.tokens import Tokens, pad, windows


class BaseOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    dropout: float = Field(default=0.1, ge=0, lt=1)  # above the encoder


class Network(nn.Module, ABC):
    Options: ClassVar[type[BaseOptions]]
    role: str
    batch_tokens = 2048  # when it is not training

    def __init__(self, encoder: Any, labels: Labels, options: Any) -> None:
        """`encoder` is a Hugging Face model, or None for a network that reads words."""
        super().__init__()
        self.encoder, self.labels, self.options = encoder, labels, options
        self.dropout = nn.Dropout(options.dropout)

    @abstractmethod
    def loss(self, batch: Sequence[Item]) -> Tensor:
        """Summed over the batch."""

    def windows(self, tokenizer: Tokenizer, text: str) -> list[Tokens]:
        return windows(tokenizer, text)

    def items(self, window: Item) -> list[Item]:
        """What it reads of a window, with the window's pairs in their order."""
        return [window]

    def chance(self, item: Item) -> float:
        """Of being in an epoch."""
        return 1.0

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def padded(self, batch: Sequence[Item]) -> tuple[Tensor, Tensor]:
        """Ids and their mask, [batch, length]. XLNet's positions are relative, so padding on the
        right suits it as well as its own on the left."""
        ids, mask = pad([item.tokens for item in batch], 4)
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(mask).to(self.device)

    def encode(self, mask: Tensor, **inputs: Tensor) -> Tensor:
        hidden: Tensor = self.encoder(attention_mask=mask.long(), **inputs).last_hidden_state
        return hidden

    def covered(self, batch: Sequence[Item], length: int) -> Tensor:
        """[pair, length, 2]: whether a token is in the subject, and whether in the object."""
        spans = torch.tensor([p[:2] for item in batch for p in item.pairs], device=self.device)
        first, last = spans[:, None, :, 0], spans[:, None, :, 1]
        places = torch.arange(length, device=self.device)[:, None]
        return (first <= places) & (places <= last)

    def targets(self, batch: Sequence[Item]) -> Tensor:
        return torch.tensor([p.label for item in batch for p in item.pairs], device=self.device)


class Tagger(Network):
    @abstractmethod
    def tag(self, batch: Sequence[Item]) -> list[list[Entity]]: ...


class Classifier(Network):
    @abstractmethod
    def classify(self, batch: Sequence[Item]) -> Tensor:
        """Logits, [pair, no relation and each predicate], of all the items' pairs in order."""


class PairOptions(BaseOptions):
    context: int = Field(default=32, ge=0)  # tokens on either side of a pair
    drop_negatives: float = Field(default=0.0, ge=0, lt=1)


class PairByPair(Classifier):
    """Reads the text anew for each pair."""

    role = CLASSIFIER

    def items(self, window: Item) -> list[Item]:
        return [window.around(pair, self.options.context) for pair in window.pairs]

    def chance(self, item: Item) -> float:
        return 1.0 if item.pairs[0].label else 1.0 - float(self.options.drop_negatives)


def check_heads(heads: int, width: int) -> None:
    if width % heads:
        raise ExtractorError(f"options.heads must divide the attention's width, which is {width}")
