"""Multi-head attention over word vectors, a pair classifier (Xia and Yan, 2020)."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import rjieba
import torch
from pydantic import PositiveInt
from tokenizers import Tokenizer, models
from torch import Tensor, nn
from torch.nn import functional

from extractors.published.items import Item, Labels
from extractors.published.layers import Bidirectional, SelfAttention, max_pooled
from extractors.published.network import PairByPair, PairOptions, check_heads
from extractors.tokens import Tokens, limit_length

_FARTHEST = 40  # words; greater distances share one embedding
_UNKNOWN = "[UNK]"


class MultiHeadAttention(PairByPair):
    class Options(PairOptions):
        layer: Literal["attention", "gru", "lstm"] = "attention"  # the paper's baselines too
        width: PositiveInt = 64  # of a word's vector, and of each position's
        heads: PositiveInt = 8
        min_count: PositiveInt = 2  # a rarer word is unknown
        skip_gram_epochs: PositiveInt = 20

    def __init__(self, encoder: Any, labels: Labels, options: Options) -> None:
        super().__init__(None, labels, options)
        self.words = nn.Embedding(1, options.width)  # `learn_words`, or saved weights, fill it
        self.from_subject = nn.Embedding(2 * _FARTHEST + 1, options.width)
        self.from_object = nn.Embedding(2 * _FARTHEST + 1, options.width)
        width = 3 * options.width
        self.mix: nn.Module
        if options.layer == "attention":
            check_heads(options.heads, width)
            self.mix = SelfAttention(options.heads, width)
        else:
            self.mix = Bidirectional(
                nn.GRU if options.layer == "gru" else nn.LSTM, width, width // 2
            )
        mixed = width if options.layer == "attention" else width // 2 * 2
        self.features = nn.Sequential(nn.Linear(mixed, width), nn.ReLU())
        self.relations = nn.Linear(width, 1 + len(labels.schema.predicates))

    def learn_words(self, texts: Sequence[str], seed: int) -> Tokenizer:
        """Skip-gram vectors, scaled as the position embeddings are; training goes on with them."""
        from gensim.models import Word2Vec

        sentences = [[word for word, _, _ in _words(text)] for text in texts]
        options = self.options
        skip_gram = Word2Vec(
            vector_size=options.width, sg=1, min_count=options.min_count, seed=seed, workers=1
        )
        skip_gram.build_vocab([*sentences, [_UNKNOWN] * options.min_count])
        skip_gram.train(sentences, total_examples=len(texts), epochs=options.skip_gram_epochs)
        vectors = torch.from_numpy(skip_gram.wv.get_normed_vectors()) * options.width**0.5
        self.words.weight = nn.Parameter(vectors)
        return limit_length(Tokenizer(models.WordLevel(skip_gram.wv.key_to_index, _UNKNOWN)))

    def windows(self, tokenizer: Tokenizer, text: str) -> list[Tokens]:
        words = _words(text)
        encoding = tokenizer.encode([word for word, _, _ in words], is_pretokenized=True)
        offsets, result = np.array([word[1:] for word in words], np.int64).reshape(-1, 2), []
        for window in (encoding, *encoding.overflowing):
            starts, ends = offsets[np.array(window.word_ids, np.int64)].T
            ids = np.array(window.ids, np.int64)
            result.append(Tokens(text, ids, starts, ends, ends > starts, ends > starts))
        return result

    def classify(self, batch: Sequence[Item]) -> Tensor:
        ids, mask = self.padded(batch)
        firsts = [[span[0] for span in item.pairs[0][:2]] for item in batch]
        places = torch.arange(ids.shape[1], device=self.device)
        distances = places - torch.tensor(firsts, device=self.device).T[..., None]
        subject, object_ = distances.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST  # [batch, length]
        vectors = [self.words(ids), self.from_subject(subject), self.from_object(object_)]
        features = self.features(self.mix(self.dropout(torch.cat(vectors, -1)), mask))
        logits: Tensor = self.relations(self.dropout(max_pooled(features, mask)))
        return logits.float()

    def loss(self, batch: Sequence[Item]) -> Tensor:
        return functional.cross_entropy(self.classify(batch), self.targets(batch), reduction="sum")


def _words(text: str) -> list[tuple[str, int, int]]:
    return [(word.lower(), a, b) for word, a, b in rjieba.tokenize(text) if word.strip()]
