"""Layers that several architectures have."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torchcrf import CRF

from extractors.published.items import Entity, Item

HIDDEN = -1e4  # added to a logit, removes it from a softmax or a maximum in half precision too
_BEGIN, _INSIDE, _END, _SINGLE = range(4)


class Bidirectional(nn.Module):
    """A BiGRU or BiLSTM that does not read padding. Its output is twice `units` wide."""

    def __init__(self, cell: type[nn.GRU | nn.LSTM], width: int, units: int) -> None:
        super().__init__()
        self.rnn = cell(width, units, batch_first=True, bidirectional=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        with torch.autocast(vectors.device.type, enabled=False):
            packed = pack_padded_sequence(vectors.float(), mask.sum(1).cpu(), True, False)
            return pad_packed_sequence(self.rnn(packed)[0], True, total_length=mask.shape[1])[0]


class SelfAttention(nn.Module):
    """Multi-head self-attention, added to its input and normalised."""

    def __init__(self, heads: int, width: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        attended, _ = self.attention(x, x, x, key_padding_mask=~mask, need_weights=False)
        normalised: Tensor = self.norm(x + attended)
        return normalised


class Bioes(nn.Module):
    """A CRF over tags: 0 is O, and then come B, I, E and S of each type."""

    def __init__(self, width: int, types: int) -> None:
        super().__init__()
        self.emit = nn.Linear(width, 1 + 4 * types)
        self.crf = CRF(1 + 4 * types, batch_first=True)
        tags = torch.arange(-1, 4 * types)
        type_, position = tags // 4, tags % 4  # O is the S of type -1
        unfinished = (position == _BEGIN) | (position == _INSIDE)
        continuing = (position == _INSIDE) | (position == _END)
        legal = torch.where(
            unfinished[:, None], continuing & (type_[:, None] == type_), ~continuing
        )
        with torch.no_grad():  # so that the best path is always well formed
            self.crf.transitions[~legal] = HIDDEN
            self.crf.start_transitions[continuing] = HIDDEN
            self.crf.end_transitions[unfinished] = HIDDEN

    def loss(self, hidden: Tensor, mask: Tensor, batch: Sequence[Item]) -> Tensor:
        tags = np.zeros(mask.shape, dtype=np.int64)
        for row, item in zip(tags, batch, strict=True):
            for (first, last), type_ in item.entities:
                if not row[first : last + 1].any():  # a subword may touch two entities
                    inner = [_BEGIN, *[_INSIDE] * (last - first - 1), _END]
                    row[first : last + 1] = np.add(
                        inner if last > first else _SINGLE, 1 + 4 * type_
                    )
        wanted = torch.from_numpy(tags).to(mask.device)
        likelihood: Tensor = self.crf(self._emissions(hidden, batch), wanted, mask)
        return -likelihood

    def decode(self, hidden: Tensor, mask: Tensor, batch: Sequence[Item]) -> list[list[Entity]]:
        found = []
        for path in self.crf.decode(self._emissions(hidden, batch), mask):
            tags = [(place, *divmod(tag - 1, 4)) for place, tag in enumerate(path) if tag]
            firsts = [place for place, _, position in tags if position in (_BEGIN, _SINGLE)]
            lasts = [(place, type_) for place, type_, p in tags if p in (_END, _SINGLE)]
            found.append([Entity((a, b), t) for a, (b, t) in zip(firsts, lasts, strict=True)])
        return found

    def _emissions(self, hidden: Tensor, batch: Sequence[Item]) -> Tensor:
        """A special token can only be O."""
        barred = np.zeros((*hidden.shape[:2], self.crf.num_tags), dtype=bool)
        for row, item in zip(barred, batch, strict=True):
            row[: len(item.tokens), 1:] = ~item.tokens.real[:, None]
        emissions: Tensor = self.emit(hidden).float()
        return emissions.masked_fill(torch.from_numpy(barred).to(hidden.device), HIDDEN)


def max_pooled(vectors: Tensor, mask: Tensor) -> Tensor:
    """[batch, length, width] to [batch, width]."""
    return vectors.masked_fill(~mask[..., None], HIDDEN).amax(1)
