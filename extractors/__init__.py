"""Text in, triples out: the joint model, its data readers, training, scoring and inference."""

from pathlib import Path

BUNDLED_MODEL = Path(__file__).parent / "model"
