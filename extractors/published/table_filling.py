"""Table filling with a BiGRU and talking-heads attention (Wang, Yao and Li, 2024).

The numbers in comments are those of the paper's equations.
"""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from extractors.folder import JOINT
from extractors.published.items import Item, Labels, Pair
from extractors.published.layers import HIDDEN, Bidirectional
from extractors.published.network import BaseOptions, Network, check_heads
from extractors.published.tables import LABELS, Cell, cells_of, pairs_of

_PRIOR = 9.0  # nearly all cells are empty: starting from that spares training its first epochs
_FLOOR = 0.05  # the probability below which a cell's label is not decoded
_MOST_CELLS = 1024  # of a window, so that an untrained network's tables are decoded quickly


class TalkingHeads(nn.Module):
    """Attention whose heads are mixed before the softmax and after it (Shazeer et al., 2020)."""

    def __init__(self, width: int, source: int, heads: int, talking: bool) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.output = nn.Linear(width, width), nn.Linear(width, width)
        self.key, self.value = nn.Linear(source, width), nn.Linear(source, width)
        self.mixing = nn.Parameter(torch.eye(heads).repeat(2, 1, 1)) if talking else None

    def forward(self, queries: Tensor, source: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            x.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for x in (self.query(queries), self.key(source), self.value(source))
        )
        logits = self._talk(0, query @ key.mT * query.shape[-1] ** -0.5)
        weights = self._talk(1, logits.masked_fill(~mask[:, None, None], HIDDEN).softmax(-1))
        output: Tensor = self.output((weights @ value).transpose(1, 2).flatten(2))
        return output

    def _talk(self, turn: int, scores: Tensor) -> Tensor:
        if self.mixing is None:
            return scores
        return (self.mixing[turn] @ scores.flatten(2)).view_as(scores)


class TableFilling(Network):
    role = JOINT
    batch_tokens = 512  # tables grow with the square of the length

    class Options(BaseOptions):
        bigru: bool = True
        talking_heads: bool = True
        rounds: PositiveInt = 2
        width: PositiveInt | None = None  # the paper's is the encoder's
        heads: PositiveInt = 8
        filled_weight: PositiveFloat = 1.0  # of a filled cell in the loss; an empty one has 1

    def __init__(self, encoder: Any, labels: Labels, options: Options) -> None:
        super().__init__(encoder, labels, options)
        hidden = encoder.config.hidden_size
        width, predicates = options.width or hidden, len(labels.schema.predicates)
        check_heads(options.heads, width)
        self.bigru = Bidirectional(nn.GRU, hidden, width) if options.bigru else None
        source = 2 * width if options.bigru else hidden
        self.sides = nn.ModuleList(nn.Linear(source, width) for _ in "so")
        self.cells = nn.Linear(width, len(LABELS) * predicates)
        self.pooled = nn.ModuleList(nn.Linear(len(LABELS) * predicates, width) for _ in "so")
        self.among_tables = TalkingHeads(width, width, options.heads, options.talking_heads)
        self.with_text = TalkingHeads(width, source, options.heads, options.talking_heads)
        self.feed = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, batch: Sequence[Item]) -> tuple[Tensor, Tensor]:
        """Log probabilities, [batch, row, column, label, predicate], and the mask of real cells."""
        ids, mask = self.padded(batch)
        text = self.dropout(self.encode(mask, input_ids=ids))
        text = self.bigru(text, mask) if self.bigru else text
        real = mask[:, :, None] & mask[:, None, :]
        sides = [project(text) for project in self.sides]  # 1, 2
        for _ in range(self.options.rounds - 1):
            table = self._table(*sides).masked_fill(~real[..., None], HIDDEN)
            sides = [
                self._mine(side, project(table.amax(axis) * mask[..., None]), text, mask)  # 8, 9
                for side, project, axis in zip(sides, self.pooled, (2, 1), strict=True)
            ]
        logits = self._table(*sides).float().view(*real.shape, len(LABELS), -1)
        logits[..., 0, :] += _PRIOR
        return logits.log_softmax(-2), real  # 14

    def _table(self, subjects: Tensor, objects: Tensor) -> Tensor:
        if torch.is_autocast_enabled(kind := subjects.device.type):  # the product is the bulk
            subjects, objects = (x.to(torch.get_autocast_dtype(kind)) for x in (subjects, objects))
        table: Tensor = self.cells(functional.gelu(subjects[:, :, None] * objects[:, None]))  # 7
        return table

    def _mine(self, side: Tensor, features: Tensor, text: Tensor, mask: Tensor) -> Tensor:
        features = self.among_tables(features, features, mask)  # 10
        mined = functional.gelu(self.feed(self.with_text(features, text, mask)))  # 11, 12
        refined: Tensor = self.norm(side + self.dropout(mined))  # 13
        return refined

    def loss(self, batch: Sequence[Item]) -> Tensor:
        """Equation 16: as if all cells were empty, then corrected for the few that are not."""
        tables, real = self.forward(batch)
        empty = tables[..., 0, :]
        loss = -(empty.sum(-1) * real).sum()
        if cells := [(n, *c[:4]) for n, item in enumerate(batch) for c in cells_of(item.pairs)]:
            n, row, column, predicate, label = torch.tensor(cells, device=self.device).T
            filled = self.options.filled_weight * tables[n, row, column, label, predicate]
            loss = loss + (empty[n, row, column, predicate] - filled).sum()
        return loss

    def fill(self, batch: Sequence[Item]) -> list[dict[Pair, float]]:
        found = []
        for item, table in zip(batch, self.forward(batch)[0], strict=True):
            real = torch.from_numpy(item.tokens.real).to(self.device)
            table = table[: len(real), : len(real)]
            chances = table[:, :, 1:].amax(2).exp() * (real[:, None] & real)[..., None]
            places = (chances >= _FLOOR).nonzero()
            best = chances[tuple(places.T)].argsort(descending=True, stable=True)[:_MOST_CELLS]
            row, column, predicate = places[best].T
            chance, label = table[row, column, 1:, predicate].exp().max(-1)  # 15
            columns = (x.tolist() for x in (row, column, predicate, label + 1, chance))
            found.append(pairs_of(map(Cell, *columns)))
        return found
