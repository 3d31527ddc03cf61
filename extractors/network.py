"""The joint model: one encoder pass, a score for every span, then one for every pair of names."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from extractors.candidates import DISTANCE_BUCKETS
from extractors.schema import Schema

_HIDDEN = -1e4  # added to a logit, removes it from a softmax or a maximum in half precision too


class SpanScorer(nn.Module):
    """Efficient GlobalPointer (Su et al., 2022) with one class: is this span a name?"""

    def __init__(self, hidden: int, width: int = 64) -> None:
        super().__init__()
        self.width = width
        self.project = nn.Linear(hidden, 2 * width + 4)

    def forward(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Two sets of logits, [batch, first, last].

        The second says whether a partial labelling would include the name; only the loss uses it.
        """
        query, key, ends = self.project(hidden).float().split([self.width, self.width, 4], -1)
        steps = torch.arange(0, self.width, 2, device=hidden.device) / self.width
        angles = torch.arange(hidden.shape[1], device=hidden.device)[:, None] * 10000.0**-steps

        def rotate(vectors: Tensor) -> Tensor:
            x, y = vectors.chunk(2, -1)
            cos, sin = angles.cos(), angles.sin()
            return torch.cat([x * cos - y * sin, x * sin + y * cos], -1)

        with torch.autocast(hidden.device.type, enabled=False):
            product = rotate(query) @ rotate(key).transpose(1, 2) * self.width**-0.5
        # Few spans are names: starting from that prior spares training its first hundreds of steps.
        names = product + ends[:, :, None, 0] + ends[:, None, :, 1] - 6.0
        return names, ends[:, :, None, 2] + ends[:, None, :, 3] + 1.0


class Mixer(nn.Module):
    """One transformer layer over the names of a text."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.distance = nn.Embedding(DISTANCE_BUCKETS, heads)
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
        )

    def forward(self, names: Tensor, distances: Tensor, absent: Tensor) -> Tensor:
        query, key, value = (_split(x, self.heads) for x in self.attend(names).chunk(3, -1))
        logits = query @ key.transpose(2, 3) * query.shape[-1] ** -0.5
        logits = logits + self.distance(distances).permute(0, 3, 1, 2) + absent[:, None, None, :]
        names = names + self.merge((logits.softmax(-1) @ value).transpose(1, 2).flatten(2))
        mixed: Tensor = names + self.feed(names)
        return mixed


class PairScorer(nn.Module):
    """Types each name, and scores each predicate for each ordered pair of names.

    A pair sees the text that both its names attend to (localised context pooling; Zhou et al.,
    2021), and the strongest other pairs of its subject and of its object.
    """

    def __init__(self, hidden: int, schema: Schema, width: int = 256, heads: int = 4) -> None:
        super().__init__()
        self.heads, self.width = heads, width
        self.pool = nn.Linear(3 * hidden, width)
        self.mix = Mixer(width, heads)
        self.norm = nn.LayerNorm(width)
        self.types = nn.Linear(width, len(schema.types))
        self.text = nn.Linear(hidden, width + width // 2)
        self.subject = nn.Linear(width, 2 * width)
        self.object = nn.Linear(width, 2 * width)
        self.product = nn.Linear(width // 2, width)
        self.distance = nn.Embedding(DISTANCE_BUCKETS, width)
        self.rival_objects = nn.Linear(width, width)
        self.rival_subjects = nn.Linear(width, width)
        self.refine = nn.Linear(width, width)
        self.predicates = nn.Linear(width, len(schema.predicates))
        nn.init.normal_(self.distance.weight, std=0.1)
        nn.init.constant_(self.predicates.bias, -5.0)

    def forward(
        self, hidden: Tensor, mask: Tensor, pooling: Tensor, distances: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits: [batch, name, type] and [batch, subject, object, predicate]."""
        absent, padding = ~present * _HIDDEN, ~mask * _HIDDEN
        pooled = (pooling @ hidden[:, None]).transpose(1, 2).flatten(2)  # [batch, name, 3 hidden]
        names = self.norm(self.mix(self.pool(pooled), distances, absent))
        parts = [self.width, self.width // 2, self.width // 2]
        subject, subject_factor, subject_query = self.subject(names).split(parts, -1)
        object_, object_factor, object_query = self.object(names).split(parts, -1)

        value, key = (_split(x, self.heads) for x in self.text(hidden).split(parts[:2], -1))
        key = key.transpose(2, 3) * key.shape[-1] ** -0.5
        subject_focus = _split(subject_query, self.heads) @ key + padding[:, None, None, :]
        object_focus = _split(object_query, self.heads) @ key  # [batch, head, name, length]
        focus = (subject_focus[:, :, :, None] + object_focus[:, :, None, :]).softmax(-1)
        context = (focus.flatten(2, 3) @ value).transpose(1, 2)  # [batch, pair, head, channel]

        pairs = subject[:, :, None] + object_[:, None, :] + self.distance(distances)
        pairs = pairs + self.product(subject_factor[:, :, None] * object_factor[:, None, :])
        pairs = functional.gelu(pairs + context.reshape(pairs.shape))  # [batch, name, name, width]
        by_subject = self.rival_objects((pairs + absent[:, None, :, None]).amax(2))
        by_object = self.rival_subjects((pairs + absent[:, :, None, None]).amax(1))
        refined = self.refine(pairs) + by_subject[:, :, None] + by_object[:, None, :]
        return self.types(names).float(), self.predicates(pairs + functional.gelu(refined)).float()


def _split(vectors: Tensor, heads: int) -> Tensor:
    """[batch, item, width] to [batch, head, item, width / heads]."""
    return vectors.reshape(*vectors.shape[:2], heads, -1).transpose(1, 2)


class JointNetwork(nn.Module):
    def __init__(self, encoder: nn.Module, hidden: int, schema: Schema) -> None:
        super().__init__()
        self.encoder = encoder
        self.spans = SpanScorer(hidden)
        self.pairs = PairScorer(hidden, schema)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """[batch, length, hidden]"""
        hidden: Tensor = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return hidden
