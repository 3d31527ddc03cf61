"""Where training starts: a Hugging Face encoder, or a model that was trained before."""

from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, normalizers
from torch import nn
from transformers import AutoModel, AutoTokenizer

from extractors import BUNDLED_MODEL
from extractors.errors import ExtractorError
from extractors.folder import PAIR_GRAPH, TOKENIZER, ModelConfig
from extractors.network import JointNetwork
from extractors.schema import Schema
from extractors.tokens import limit_length, read_tokenizer
from extractors.torch_runtime import load_network
from extractors.training.recipe import Basis, Recipe


def earlier_model(recipe: Basis) -> Path | None:
    folder = BUNDLED_MODEL if recipe.encoder == "bundled" else Path(recipe.encoder)
    return folder if (folder / PAIR_GRAPH).is_file() else None


def new_tokenizer(recipe: Basis) -> Tokenizer:
    if folder := earlier_model(recipe):
        return read_tokenizer(folder / TOKENIZER)
    try:
        tokenizer: Tokenizer = AutoTokenizer.from_pretrained(recipe.encoder).backend_tokenizer
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise ExtractorError(f"cannot load the encoder {recipe.encoder}: {cause}") from error
    if recipe.lowercase:
        steps = [normalizers.Lowercase(), tokenizer.normalizer]
        tokenizer.normalizer = normalizers.Sequence([step for step in steps if step])
    return limit_length(tokenizer)


def new_network(recipe: Recipe, schema: Schema, device: str) -> JointNetwork:
    torch.manual_seed(recipe.seed)
    if folder := earlier_model(recipe):
        config = ModelConfig.read(folder)
        network, old = load_network(folder, config, _attention(device)), config.schema
        pairs = network.pairs
        pairs.types = _for_labels(pairs.types, old.types, schema.types)
        pairs.predicates = _for_labels(pairs.predicates, old.predicates, schema.predicates)
        return network.to(device)
    encoder = new_encoder(recipe, device)
    return JointNetwork(encoder, encoder.config.hidden_size, schema).to(device)


def new_encoder(recipe: Basis, device: str) -> Any:
    if folder := earlier_model(recipe):
        return load_network(folder, ModelConfig.read(folder), _attention(device)).encoder
    depth: dict[str, Any] = {"num_hidden_layers": recipe.depth} if recipe.depth else {}
    encoder = AutoModel.from_pretrained(
        recipe.encoder, attn_implementation=_attention(device), dtype=torch.float32, **depth
    )
    encoder.pooler = None
    return encoder


def _attention(device: str) -> str | None:
    return "eager" if device == "cpu" else None  # trains faster there


@torch.no_grad()
def _for_labels(layer: nn.Linear, old: list[str], new: list[str]) -> nn.Linear:
    """An output layer for the new labels, which keeps what was learnt of the old ones."""
    changed = nn.Linear(layer.in_features, len(new))
    changed.bias.fill_(layer.bias.mean())
    for row, label in enumerate(new):
        if label in old:
            changed.weight[row] = layer.weight[old.index(label)]
            changed.bias[row] = layer.bias[old.index(label)]
    return changed
