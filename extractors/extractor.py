"""A trained model at work: texts in, mentions and triples out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from extractors import BUNDLED_MODEL
from extractors.candidates import pair_input, propose
from extractors.decoding import Logits, decode
from extractors.errors import ExtractorError
from extractors.folder import TOKENIZER, ModelConfig
from extractors.runtime import Runtime, load_runtime, within_memory
from extractors.tokens import (
    Tokens,
    batches_by_length,
    pad,
    read_tokenizer,
    round_up,
    windows,
)
from extractors.triples import Extraction, merge


@dataclass(frozen=True)
class Extractor:
    config: ModelConfig
    tokenizer: Tokenizer
    runtime: Runtime

    @classmethod
    def load(
        cls, folder: Path = BUNDLED_MODEL, device: str = "auto", threads: int | None = None
    ) -> "Extractor":
        config = ModelConfig.read(folder)
        if config.networks:
            raise ExtractorError(f"{folder} holds a published architecture, not the joint model")
        runtime = load_runtime(folder, config, device, threads)
        return cls(config, read_tokenizer(folder / TOKENIZER), runtime)

    @property
    def runtime_name(self) -> str:
        return self.runtime.name

    def extract(
        self, texts: Sequence[str], min_confidence: float | None = None
    ) -> list[Extraction]:
        """One extraction for each text, of any length. Many texts at once are faster."""
        threshold = self.config.threshold if min_confidence is None else min_confidence

        @within_memory
        def read(batch: Sequence[Tokens]) -> list[Extraction]:
            return [decode(logits, self.config, threshold) for logits in self.logits(batch)]

        pieces = [w for text in dict.fromkeys(texts) for w in windows(self.tokenizer, text)]
        order = batches_by_length(
            list(map(len, pieces)), self.runtime.batch_tokens, self.runtime.step
        )
        batches = [[pieces[index] for index in batch] for batch in order]
        found: dict[str, list[Extraction]] = {}
        with ThreadPoolExecutor(self.runtime.threads) as pool:
            for batch, extractions in zip(batches, pool.map(read, batches), strict=True):
                for tokens, extraction in zip(batch, extractions, strict=True):
                    found.setdefault(tokens.text, []).append(extraction)
        return [merge(found[text]) for text in texts]

    def logits(self, batch: Sequence[Tokens]) -> list[Logits]:
        """One encoder pass; then the pair scorer, on texts with as many names together."""
        ids, mask = pad(batch, self.runtime.step)
        hidden, spans = self.runtime.encode(ids, mask)
        names = list(map(propose, batch, spans))
        nothing = np.zeros(0, dtype=np.float32)
        results = [Logits(tokens, [], nothing, nothing) for tokens in batch]
        slots = np.array([round_up(max(len(n), 2), self.runtime.step) if n else 0 for n in names])
        for count in set(slots.tolist()) - {0}:
            rows = np.flatnonzero(slots == count).tolist()
            inputs = pair_input([names[row] for row in rows], count, ids.shape[1])
            scored = self.runtime.relate(hidden[rows], mask[rows], inputs)
            for row, types, pairs in zip(rows, *scored, strict=True):
                n = len(names[row])
                results[row] = Logits(batch[row], names[row], types[:n], pairs[:n, :n])
        return results
