"""XLNet-BiGRU-Attention-TextCNN, a pair classifier (Zheng, Shen and Su).

The paper does not say how the network learns which pair is meant. Here a learnt vector is added to
the embeddings of the subject's tokens, and another to the object's.
"""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from extractors.published.items import Item, Labels
from extractors.published.layers import HIDDEN, Bidirectional, max_pooled
from extractors.published.network import PairByPair, PairOptions

_SMOOTHING = 0.1
_FOCUS = 2  # γ of the focal loss


class BigruTextcnn(PairByPair):
    class Options(PairOptions):
        loss: Literal["label-smoothing", "cross-entropy", "focal"] = "label-smoothing"
        bigru: bool = True
        attention: bool = True
        units: PositiveInt = 64
        filters: PositiveInt = 256
        kernels: list[PositiveInt] = Field(default=[5, 9, 13], min_length=1)

    def __init__(self, encoder: Any, labels: Labels, options: Options) -> None:
        super().__init__(encoder, labels, options)
        hidden = encoder.config.hidden_size
        width = 2 * options.units if options.bigru else hidden
        self.roles = nn.Parameter(torch.randn(2, encoder.get_input_embeddings().embedding_dim) / 50)
        self.bigru = Bidirectional(nn.GRU, hidden, options.units) if options.bigru else None
        weigh = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, bias=False))
        self.attention = weigh if options.attention else None
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, options.filters, kernel, padding="same") for kernel in options.kernels
        )
        features = 2 * options.filters * len(options.kernels)
        self.relations = nn.Linear(features, 1 + len(labels.schema.predicates))

    def classify(self, batch: Sequence[Item]) -> Tensor:
        ids, mask = self.padded(batch)
        roles = self.covered(batch, ids.shape[1])  # [batch, length, 2]
        vectors = self.encoder.get_input_embeddings()(ids) + roles.float() @ self.roles
        hidden = self.dropout(self.encode(mask, inputs_embeds=vectors))
        lengths = mask.sum(1, keepdim=True)
        if self.bigru:
            hidden = self.bigru(hidden, mask)
        if self.attention:
            weights = self.attention(hidden)[..., 0].float().masked_fill(~mask, HIDDEN).softmax(1)
            hidden = hidden * (weights * lengths)[..., None]  # the mean weight is 1 at any length
        channels = (hidden * mask[..., None]).mT
        maps = torch.cat([convolve(channels) for convolve in self.convolutions], 1).relu().mT
        pooled = torch.cat([max_pooled(maps, mask), (maps * mask[..., None]).sum(1) / lengths], 1)
        logits: Tensor = self.relations(self.dropout(pooled))
        return logits.float()

    def loss(self, batch: Sequence[Item]) -> Tensor:
        smoothing = _SMOOTHING if self.options.loss == "label-smoothing" else 0.0
        losses = functional.cross_entropy(
            self.classify(batch), self.targets(batch), reduction="none", label_smoothing=smoothing
        )
        if self.options.loss == "focal":
            losses = (1 - (-losses).exp()) ** _FOCUS * losses
        return losses.sum()
