"""A trained model on disk: weights, graphs, tokenizer, configuration and card."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from extractors.errors import ExtractorError
from extractors.schema import Schema

FORMAT = 1

CONFIG = "config.json"
WEIGHTS = "weights.safetensors"  # read by PyTorch, and pointed at by both ONNX graphs
ENCODER_GRAPH = "encoder.onnx"
PAIR_GRAPH = "pairs.onnx"
TOKENIZER = "tokenizer.json"
FILES = (WEIGHTS, ENCODER_GRAPH, PAIR_GRAPH, TOKENIZER, CONFIG)
CARD = "README.md"

# A published architecture has a subfolder for each of its networks, named by the network's role.
JOINT, TAGGER, CLASSIFIER = ROLES = ("joint", "tagger", "classifier")
NETWORK = "network.json"
NETWORK_FILES = (WEIGHTS, TOKENIZER, NETWORK)


@dataclass(frozen=True)
class ModelConfig:
    id: str  # a digest of the weights
    schema: Schema
    encoder: dict[str, Any] = field(default_factory=dict)  # its Hugging Face configuration
    calibration: tuple[float, ...] = (1.0, 0.5, 0.0, 0.0)  # weights of `decoding.evidence`
    threshold: float = 0.3  # the confidence that a triple needs by default
    chinese: bool = True  # whether it was trained on Chinese text
    networks: tuple[str, ...] = ()  # the roles of a published architecture's networks

    @classmethod
    def read(cls, folder: Path) -> "ModelConfig":
        _require(folder, [CONFIG])
        try:
            fields = json.loads((folder / CONFIG).read_bytes())
            if (version := fields.pop("format")) != FORMAT:
                raise ExtractorError(f"{folder} has model format {version}; upgrade kg-builder")
            schema = Schema(tuple(map(tuple, fields.pop("schema")["signatures"])))
            tuples = {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
            config = cls(schema=schema, **fields | tuples)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ExtractorError(f"{folder / CONFIG} is damaged: {error}") from error
        own = [f"{role}/{name}" for role in config.networks for name in NETWORK_FILES]
        _require(folder, own or FILES)
        return config

    @property
    def is_half(self) -> bool:
        """A tagger or a pair classifier alone can be scored, but finds no triples."""
        return self.networks in ((TAGGER,), (CLASSIFIER,))

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, indent=1)
        (folder / CONFIG).write_text(text + "\n", encoding="utf-8")


def _require(folder: Path, names: Sequence[str]) -> None:
    for name in names:
        if not (folder / name).is_file():
            raise ExtractorError(f"{folder} is no model folder: it has no {name}")
