"""A network with its tokenizer, at work and on disk."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from extractors.errors import ExtractorError
from extractors.folder import NETWORK, TOKENIZER, WEIGHTS
from extractors.published.architectures import ARCHITECTURES
from extractors.published.items import Item, Labels
from extractors.published.network import Network
from extractors.runtime import within_memory
from extractors.tokens import batches_by_length, read_tokenizer
from extractors.torch_runtime import assign, blank_encoder, running

Result = TypeVar("Result")


@dataclass(frozen=True)
class Trained:
    architecture: str
    network: Network
    tokenizer: Tokenizer

    @classmethod
    def load(cls, folder: Path, device: str) -> Self:
        try:
            fields = json.loads((folder / NETWORK).read_bytes())
            kind, encoder = ARCHITECTURES[fields["architecture"]], fields["encoder"]
            network = kind(
                encoder and blank_encoder(encoder),
                Labels(fields["types"], list(map(tuple, fields["signatures"])), fields["across"]),
                kind.Options(**fields["options"]),
            )
            assign(network, load_file(folder / WEIGHTS))
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise ExtractorError(f"{folder} is damaged: {error}") from error
        tokenizer = read_tokenizer(folder / TOKENIZER)
        return cls(fields["architecture"], network.to(device).eval(), tokenizer)

    def save(self, folder: Path) -> None:
        network = self.network
        fields = {
            "architecture": self.architecture,
            "options": network.options.model_dump(),
            "types": network.labels.types,
            "signatures": network.labels.signatures,
            "across": network.labels.across,
            "encoder": network.encoder and network.encoder.config.to_diff_dict(),
        }
        folder.mkdir(parents=True)
        (folder / NETWORK).write_text(json.dumps(fields, ensure_ascii=False, indent=1), "utf-8")
        weights = {name: x.detach().cpu().contiguous() for name, x in network.named_parameters()}
        save_file(weights, folder / WEIGHTS)
        self.tokenizer.save(str(folder / TOKENIZER), pretty=False)

    def windows(self, text: str) -> list[Item]:
        return [Item(w) for w in self.network.windows(self.tokenizer, text) if w.real.any()]

    def run(
        self, read: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]
    ) -> list[Result]:
        """One result for each item. A GPU takes larger batches, in half precision."""
        device = self.network.device
        on_gpu = device.type != "cpu"

        @within_memory
        def attempt(batch: Sequence[Item]) -> list[Result]:
            with running(device, half=on_gpu):
                return read(batch)

        results: dict[int, Result] = {}
        budget = self.network.batch_tokens * (8 if on_gpu else 1)
        for batch in batches_by_length([len(item.tokens) for item in items], budget, 8):
            results.update(zip(batch, attempt([items[index] for index in batch]), strict=True))
        return [results[index] for index in range(len(items))]
