"""A trained model on disk: weights, graphs, tokenizer, configuration and card."""

import json
from dataclasses import asdict, dataclass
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


@dataclass(frozen=True)
class ModelConfig:
    id: str  # a digest of the weights
    schema: Schema
    encoder: dict[str, Any]  # its Hugging Face configuration
    calibration: tuple[float, ...] = (1.0, 0.5, 0.0, 0.0)  # weights of `decoding.evidence`
    threshold: float = 0.3  # the confidence that a triple needs by default

    @classmethod
    def read(cls, folder: Path) -> "ModelConfig":
        for name in FILES:
            if not (folder / name).is_file():
                raise ExtractorError(f"{folder} is no model folder: it has no {name}")
        try:
            fields = json.loads((folder / CONFIG).read_bytes())
            if (version := fields.pop("format")) != FORMAT:
                raise ExtractorError(f"{folder} has model format {version}; upgrade kg-builder")
            schema = Schema(tuple(map(tuple, fields.pop("schema")["signatures"])))
            return cls(schema=schema, calibration=tuple(fields.pop("calibration")), **fields)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ExtractorError(f"{folder / CONFIG} is damaged: {error}") from error

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, indent=1)
        (folder / CONFIG).write_text(text + "\n", encoding="utf-8")
