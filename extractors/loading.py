"""The extractor that a model folder holds."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from extractors.errors import ExtractorError
from extractors.extractor import Extractor
from extractors.folder import ModelConfig

if TYPE_CHECKING:
    from extractors.published.extractor import PublishedExtractor

AnyExtractor: TypeAlias = "Extractor | PublishedExtractor"


def load_extractor(folder: Path, device: str = "auto") -> AnyExtractor:
    """Only a published architecture needs PyTorch on a CPU."""
    if not ModelConfig.read(folder).networks:
        return Extractor.load(folder, device)
    if not all(map(find_spec, ("torch", "transformers", "torchcrf", "rjieba"))):
        raise ExtractorError(f'{folder} needs the `published` extra: pip install ".[published]"')
    from extractors.published.extractor import PublishedExtractor

    return PublishedExtractor.load(folder, device)
