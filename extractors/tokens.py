"""Texts as token ids, with the characters that each token stands for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from extractors.errors import ExtractorError

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

MAX_TOKENS = 512  # the positions that a BERT encoder has
MAX_SPAN = 48  # tokens; fewer than 0.1% of CMeIE's names are longer
_WORD = re.compile(
    "[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0391-\u03c9０-９Ａ-Ｚａ-ｚ]{2,}"
)


@dataclass(frozen=True, slots=True)
class Tokens:
    text: str
    ids: Integers
    starts: Integers
    ends: Integers
    opens: Flags  # a span may begin at this token
    closes: Flags

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def real(self) -> Flags:
        """Whether a token stands for characters, as the special ones do not."""
        return self.ends > self.starts

    def allowed_spans(self) -> Flags:
        """[first token, last token]"""
        width = np.arange(len(self))[None, :] - np.arange(len(self))[:, None]
        return self.opens[:, None] & self.closes[None, :] & (width >= 0) & (width < MAX_SPAN)


def is_chinese(texts: Iterable[str]) -> bool:
    """Whether a tenth of the letters are Han characters."""
    letters = re.sub(r"[\W\d_]+", "", "".join(texts))
    return 10 * len(re.sub("[^\u4e00-\u9fff]+", "", letters)) >= len(letters)


def read_tokenizer(file: Path) -> Tokenizer:
    try:
        return limit_length(Tokenizer.from_file(str(file)))
    except Exception as error:  # the library's errors have no narrower base
        raise ExtractorError(f"{file} is damaged: {error}") from error


def limit_length(tokenizer: Tokenizer) -> Tokenizer:
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS, stride=MAX_TOKENS // 4)
    return tokenizer


def windows(tokenizer: Tokenizer, text: str) -> list[Tokens]:
    """The text's tokens: one window, or several that overlap if it is too long for the encoder.

    No span may take in a special token or cut a Latin word or a number.
    """
    boundary = np.ones(len(text) + 1, dtype=bool)
    for word in _WORD.finditer(text):
        boundary[word.start() + 1 : word.end()] = False
    encoding = tokenizer.encode(text)
    result = []
    for window in (encoding, *encoding.overflowing):
        starts, ends = np.array(window.offsets, dtype=np.int64).reshape(-1, 2).T
        real = ends > starts
        ids = np.array(window.ids, dtype=np.int64)
        result.append(
            Tokens(text, ids, starts, ends, real & boundary[starts], real & boundary[ends])
        )
    return result


def pad(batch: Sequence[Tokens], step: int = 1) -> tuple[Integers, Flags]:
    """Ids and their mask, both [batch, length], the length a multiple of `step`."""
    lengths = np.array([len(tokens) for tokens in batch])
    mask = np.arange(round_up(int(lengths.max()), step)) < lengths[:, None]
    ids = np.zeros(mask.shape, dtype=np.int64)
    ids[mask] = np.concatenate([tokens.ids for tokens in batch])
    return ids, mask


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def batches_by_length(lengths: Sequence[int], budget: int, step: int = 1) -> list[list[int]]:
    """Indices in batches of about `budget` tokens, whose lengths round up to the same `step`."""
    by_length: dict[int, list[int]] = {}
    for index, length in enumerate(lengths):
        by_length.setdefault(round_up(length, step), []).append(index)
    batches = []
    for length, indices in sorted(by_length.items(), reverse=True):
        size = max(1, budget // length)
        batches += [indices[i : i + size] for i in range(0, len(indices), size)]
    return batches
