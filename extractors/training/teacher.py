"""The first stage of a recipe: read its data, and fine-tune its encoder on the labels."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

from extractors.datasets import read_dataset
from extractors.errors import ExtractorError
from extractors.examples import Example
from extractors.folder import ModelConfig
from extractors.network import JointNetwork
from extractors.schema import Schema
from extractors.tokens import MAX_TOKENS, windows
from extractors.training.labels import Sentence, label_loss, score
from extractors.training.loop import Report, Stage, fit
from extractors.training.recipe import Basis, Recipe, Source
from extractors.training.standoff import add_labels
from extractors.training.start import earlier_model, new_tokenizer

Repeated = tuple[list[Example], int]  # a file's examples, and their times in an epoch


@dataclass(frozen=True, slots=True)
class Corpus:
    schema: Schema
    tokenizer: Tokenizer
    sentences: list[Sentence]  # one epoch, with its repeats
    held_out: list[Example]


def read_corpus(recipe: Recipe, data: Path) -> Corpus:
    sources = read_sources(recipe.data, data)
    full = [e for examples, _ in sources for e in examples if e.complete_for is None]
    earlier = earlier_model(recipe)
    schema = ModelConfig.read(earlier).schema if earlier and not full else Schema.of(full)
    held_out = hold_out(full, recipe)
    tokenizer = new_tokenizer(recipe)
    return Corpus(schema, tokenizer, epoch(sources, held_out, tokenizer), held_out)


def hold_out(full: Sequence[Example], recipe: Basis) -> list[Example]:
    if recipe.held_out >= max(len(full), 1):
        raise ExtractorError(f"held_out must be below the {len(full)} fully labelled sentences")
    return random.Random(recipe.seed).sample(full, recipe.held_out)


def read_sources(sources: Sequence[Source], data: Path) -> list[Repeated]:
    read = ((source, read_dataset(data / source.path)) for source in sources)
    return [(add_labels(own, s.labels) if s.labels else own, s.repeat) for s, own in read]


def epoch(
    sources: Sequence[Repeated], held_out: Sequence[Example], tokenizer: Tokenizer
) -> list[Sentence]:
    kept_back, sentences = {example.text for example in held_out}, []
    for examples, repeat in sources:
        sentences += align([e for e in examples if e.text not in kept_back], tokenizer) * repeat
    return sentences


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


def fingerprint(settings: str, sentences: Sequence[Sentence]) -> str:
    texts = [(s.example.text, s.example.labels, s.example.refuted) for s in sentences]
    return hashlib.sha256(repr((settings, texts)).encode()).hexdigest()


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
