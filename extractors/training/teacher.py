"""The first stage of a recipe: read its data, and fine-tune its encoder on the labels."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, normalizers
from transformers import AutoModel, AutoTokenizer

from extractors.cblue import Example, read_examples
from extractors.errors import ExtractorError
from extractors.network import JointNetwork
from extractors.schema import Schema
from extractors.tokens import MAX_TOKENS, limit_length, windows
from extractors.training.labels import Sentence, label_loss, score
from extractors.training.loop import Report, Stage, fit
from extractors.training.recipe import Recipe


@dataclass(frozen=True, slots=True)
class Corpus:
    schema: Schema
    tokenizer: Tokenizer
    sentences: list[Sentence]  # one epoch, with its repeats
    held_out: list[Example]


def read_corpus(recipe: Recipe, data: Path) -> Corpus:
    sources = [(read_examples(data / source.path), source.repeat) for source in recipe.data]
    full = [e for examples, _ in sources for e in examples if e.complete_for is None]
    schema = Schema.of(full)
    if recipe.held_out >= len(full):
        raise ExtractorError(f"held_out must be below the {len(full)} fully labelled sentences")
    held_out = random.Random(recipe.seed).sample(full, recipe.held_out)
    kept_back = {example.text for example in held_out}
    tokenizer = _tokenizer(recipe)
    sentences = []
    for examples, repeat in sources:
        sentences += align([e for e in examples if e.text not in kept_back], tokenizer) * repeat
    return Corpus(schema, tokenizer, sentences, held_out)


def align(examples: Sequence[Example], tokenizer: Tokenizer) -> list[Sentence]:
    sentences = []
    for example in examples:
        tokens, *more = windows(tokenizer, example.text)
        if more:
            raise ExtractorError(
                f"the training text that begins {example.text[:20]!r} is too long; "
                f"split it into texts of at most {MAX_TOKENS} tokens"
            )
        sentences.append(Sentence.of(example, tokens))
    return sentences


def _tokenizer(recipe: Recipe) -> Tokenizer:
    try:
        tokenizer: Tokenizer = AutoTokenizer.from_pretrained(recipe.encoder).backend_tokenizer
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise ExtractorError(f"cannot load the encoder {recipe.encoder}: {cause}") from error
    if recipe.lowercase:
        steps = [normalizers.Lowercase(), tokenizer.normalizer]
        tokenizer.normalizer = normalizers.Sequence([step for step in steps if step])
    return limit_length(tokenizer)


def fingerprint(settings: str, sentences: Sequence[Sentence]) -> str:
    texts = [(sentence.example.text, sentence.example.labels) for sentence in sentences]
    return hashlib.sha256(repr((settings, texts)).encode()).hexdigest()


def new_network(recipe: Recipe, schema: Schema, device: str) -> JointNetwork:
    torch.manual_seed(recipe.seed)
    attention = "eager" if device == "cpu" else None  # trains faster there
    depth: dict[str, Any] = {"num_hidden_layers": recipe.depth} if recipe.depth else {}
    encoder = AutoModel.from_pretrained(
        recipe.encoder, attn_implementation=attention, dtype=torch.float32, **depth
    )
    encoder.pooler = None
    return JointNetwork(encoder, encoder.config.hidden_size, schema).to(device)


def train_teacher(
    network: JointNetwork, recipe: Recipe, corpus: Corpus, checkpoints: Path, report: Report
) -> None:
    settings = recipe.model_dump_json(include={"encoder", "depth", "lowercase", "seed", "training"})
    stage = Stage(
        "training",
        recipe.training,
        recipe.seed,
        checkpoints / "training.pt",
        fingerprint(settings, corpus.sentences),
    )
    fit(
        network,
        corpus.sentences,
        lambda batch: label_loss(batch, score(network, batch), corpus.schema),
        stage,
        report,
    )
