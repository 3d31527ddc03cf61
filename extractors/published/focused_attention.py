"""The focused attention model, which tags and classifies with one BERT (Xue et al., BIBM 2019).

Neither of the paper's relation masks tells (a, b) from (b, a). So that a relation can have a
direction, a learnt vector is added to the subject's tokens, and another to the object's.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from extractors.errors import ExtractorError
from extractors.folder import CLASSIFIER, JOINT, TAGGER
from extractors.published.items import Entity, Item, Labels
from extractors.published.layers import HIDDEN, Bioes
from extractors.published.network import BaseOptions, Classifier, Tagger
from extractors.tokens import batches_by_length

_PAIR_TOKENS = 4096  # of the pairs that pass the last layers at once


class FocusedAttention(Tagger, Classifier):
    class Options(BaseOptions):
        k: PositiveInt = 4
        mask: Literal[13, 14] = 14  # the number of the paper's equation
        drop_negatives: float = Field(default=0.85, ge=0, lt=1)
        task: Literal["both", "entities", "relations"] = "both"

    def __init__(self, encoder: Any, labels: Labels, options: Options) -> None:
        super().__init__(encoder, labels, options)
        if encoder.config.model_type not in ("bert", "roberta", "xlm-roberta"):
            raise ExtractorError("focused-attention needs a BERT or RoBERTa encoder")
        if options.k > len(encoder.encoder.layer):
            raise ExtractorError(f"options.k is above the {len(encoder.encoder.layer)} layers")
        self.role = {"both": JOINT, "entities": TAGGER, "relations": CLASSIFIER}[options.task]
        hidden = encoder.config.hidden_size
        self.tags = Bioes(hidden, len(labels.types))
        self.roles = nn.Parameter(torch.randn(2, hidden) / 50)
        self.relations = nn.Linear(hidden, 1 + len(labels.schema.predicates))

    def shared(self, batch: Sequence[Item]) -> tuple[Tensor, Tensor]:
        """H after N − K layers, which run once a sentence, and its mask."""
        ids, mask = self.padded(batch)
        if all(item.states for item in batch):
            hidden = batch[0].states[0].new_zeros(*ids.shape, self.relations.in_features)
            hidden[mask] = torch.cat([item.states[0] for item in batch])
            return hidden, mask
        layers = self.encoder.encoder.layer[: -self.options.k]
        return _through(layers, self.encoder.embeddings(input_ids=ids), mask[:, None]), mask

    def focused(self, hidden: Tensor, sees: Tensor) -> Tensor:
        """The last K layers under a task's mask, [batch, query or 1, key]."""
        layers = self.encoder.encoder.layer[-self.options.k :]
        output: Tensor = self.dropout(_through(layers, hidden, sees))
        return output

    def relate(self, hidden: Tensor, mask: Tensor, batch: Sequence[Item]) -> Tensor:
        rows = torch.tensor([n for n, item in enumerate(batch) for _ in item.pairs]).to(self.device)
        roles = self.covered(batch, mask.shape[1])  # [pair, length, 2]
        focus = roles.any(-1)
        focus[:, 0] = True  # [CLS]
        # Under equation 14 no other token reaches [CLS], so the others are not computed at all.
        needed = focus if self.options.mask == 14 else mask[rows]
        summaries = hidden.new_zeros(len(rows), hidden.shape[-1], dtype=torch.float32)
        counts = needed.sum(1).tolist()
        for group in batches_by_length(counts, _PAIR_TOKENS, 16):
            pairs = torch.tensor(group, device=self.device)[:, None]
            order = (~needed[group]).byte().argsort(dim=1, stable=True)
            tokens = order[:, : max(counts[pair] for pair in group)]
            sees = needed[pairs, tokens][:, None].repeat(1, tokens.shape[1], 1)
            sees[:, 0] = focus[pairs, tokens]
            marked = hidden[rows[pairs], tokens] + roles[pairs, tokens].float() @ self.roles
            summaries[group] = self.focused(marked, sees)[:, 0].float()
        logits: Tensor = self.relations(summaries)
        return logits.float()

    def loss(self, batch: Sequence[Item]) -> Tensor:
        hidden, mask = self.shared(batch)
        loss = hidden.sum() * 0
        if self.role != CLASSIFIER:
            loss = loss + self.tags.loss(self.focused(hidden, mask[:, None]), mask, batch)
        batch = [self._thinned(item) for item in batch]
        if self.role != TAGGER and any(item.pairs for item in batch):
            logits = self.relate(hidden, mask, batch)
            loss = loss + functional.cross_entropy(logits, self.targets(batch), reduction="sum")
        return loss

    def tag(self, batch: Sequence[Item]) -> list[list[Entity]]:
        hidden, mask = self.shared(batch)
        for item, states in zip(batch, hidden, strict=True):
            item.states[:] = [states[: len(item.tokens)]]
        return self.tags.decode(self.focused(hidden, mask[:, None]), mask, batch)

    def classify(self, batch: Sequence[Item]) -> Tensor:
        return self.relate(*self.shared(batch), batch)

    def items(self, window: Item) -> list[Item]:
        return [window] if window.pairs or self.role != CLASSIFIER else []

    def _thinned(self, item: Item) -> Item:
        kept = (torch.rand(len(item.pairs)) >= self.options.drop_negatives).tolist()
        return replace(
            item, pairs=[p for p, k in zip(item.pairs, kept, strict=True) if p.label or k]
        )


def _through(layers: nn.ModuleList, hidden: Tensor, sees: Tensor) -> Tensor:
    bias = (~sees[:, None] * HIDDEN).to(hidden.dtype)
    for layer in layers:
        hidden = layer(hidden, bias)
    return hidden
