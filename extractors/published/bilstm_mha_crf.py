"""BERT-BiLSTM-MHA-CRF, a tagger (Shen, Yu, Shu, Fang and Wang, 2023)."""

from collections.abc import Sequence
from typing import Any

from pydantic import PositiveInt
from torch import Tensor, nn

from extractors.folder import TAGGER
from extractors.published.items import Entity, Item, Labels
from extractors.published.layers import Bidirectional, Bioes, SelfAttention
from extractors.published.network import BaseOptions, Tagger, check_heads


class BilstmMhaCrf(Tagger):
    role = TAGGER

    class Options(BaseOptions):
        units: PositiveInt = 128
        heads: PositiveInt = 8

    def __init__(self, encoder: Any, labels: Labels, options: Options) -> None:
        super().__init__(encoder, labels, options)
        width = 2 * options.units
        check_heads(options.heads, width)
        self.bilstm = Bidirectional(nn.LSTM, encoder.config.hidden_size, options.units)
        self.attention = SelfAttention(options.heads, width)
        self.tags = Bioes(width, len(labels.types))

    def forward(self, batch: Sequence[Item]) -> tuple[Tensor, Tensor]:
        ids, mask = self.padded(batch)
        hidden = self.bilstm(self.dropout(self.encode(mask, input_ids=ids)), mask)
        return self.dropout(self.attention(hidden, mask)), mask

    def loss(self, batch: Sequence[Item]) -> Tensor:
        return self.tags.loss(*self.forward(batch), batch)

    def tag(self, batch: Sequence[Item]) -> list[list[Entity]]:
        return self.tags.decode(*self.forward(batch), batch)
