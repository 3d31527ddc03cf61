"""Follows a recipe from its data to a finished model folder."""

import random
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import transformers

from extractors.cblue import Example
from extractors.errors import ExtractorError
from extractors.extractor import Extractor
from extractors.folder import CARD, FILES
from extractors.network import JointNetwork
from extractors.scoring import compare, score
from extractors.training.calibration import calibrate
from extractors.training.card import card
from extractors.training.export import export
from extractors.training.labels import Sentence
from extractors.training.loop import Report, Stage
from extractors.training.pruning import check_shapes
from extractors.training.recipe import Recipe, Student, read_recipe
from extractors.training.standoff import add_labels
from extractors.training.start import new_network
from extractors.training.student import train_student
from extractors.training.teacher import (
    Corpus,
    epoch,
    fingerprint,
    read_corpus,
    read_sources,
    train_teacher,
)

Passages = Callable[[Path], Iterable[tuple[str, list[str]]]]  # each document's name and passages

_RANGE_SAMPLE = 200  # sentences on which the int8 layers' input ranges are measured


def build(
    recipe_file: Path,
    data: Path,
    folder: Path,
    checkpoints: Path,
    device: str,
    passages: Passages,
    report: Report,
) -> None:
    """Whatever can be wrong with the inputs is found before the first training step."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    recipe = read_recipe(recipe_file)
    if folder.exists() and {path.name for path in folder.iterdir()} - {*FILES, CARD}:
        raise ExtractorError(f"{folder} holds other files than a model's; choose another folder")
    corpus = read_corpus(recipe, data)
    network = new_network(recipe, corpus.schema, device)
    check_shapes(network.encoder.config, recipe.students)
    lessons = [_sentences(s, corpus, data, passages, recipe.seed) for s in recipe.students]

    train_teacher(network, recipe, corpus, checkpoints, report)
    for number, (student, sentences) in enumerate(zip(recipe.students, lessons, strict=True), 1):
        corpus = replace(corpus, sentences=sentences)
        so_far = recipe.model_copy(update={"students": recipe.students[:number]})
        mark = fingerprint(so_far.model_dump_json(exclude={"about"}), corpus.sentences)
        checkpoint = checkpoints / f"student-{number}.pt"
        stage = Stage(f"student {number}", student, recipe.seed + number - 1, checkpoint, mark)
        network = train_student(network, corpus.sentences, corpus.schema, student, stage, report)

    report("exporting", 0, 1, None)
    draft = checkpoints / "model"  # an interrupted export leaves an earlier model whole
    draft.mkdir(exist_ok=True)
    _finish(network, recipe, corpus, draft)
    folder.mkdir(parents=True, exist_ok=True)
    for name in (*FILES, CARD):
        shutil.move(draft / name, folder / name)
    report("exporting", 1, 1, None)


def _sentences(
    student: Student, corpus: Corpus, data: Path, passages: Passages, seed: int
) -> list[Sentence]:
    sources = read_sources(student.data, data)
    for documents in student.documents:
        found = [
            Example(text)
            for name, own in passages(data / documents.path)
            if Path(name).stem not in documents.exclude
            for text in own
        ]
        found = add_labels(found, documents.labels) if documents.labels else found
        drawn = random.Random(seed).sample(found, min(len(found), documents.passages))
        chosen = dict.fromkeys([*(example for example in found if example.complete_for), *drawn])
        sources.append((list(chosen), documents.repeat))
    shared = [] if student.data else corpus.sentences
    sentences = shared + epoch(sources, corpus.held_out, corpus.tokenizer)
    return [s for s in sentences if student.distil or s.example != Example(s.example.text)]


def _finish(network: JointNetwork, recipe: Recipe, corpus: Corpus, folder: Path) -> None:
    size = min(len(corpus.sentences), _RANGE_SAMPLE)
    sample = random.Random(recipe.seed).sample(corpus.sentences, size)
    config = export(network, corpus.schema, corpus.tokenizer, sample, folder)
    config.write(folder)
    scored = None
    if held_out := corpus.held_out:
        extractor = Extractor.load(folder, "cpu")
        config = calibrate(extractor, held_out)
        config.write(folder)
        extractions = replace(extractor, config=config).extract([e.text for e in held_out])
        scored = score(compare(held_out, extractions))
    (folder / CARD).write_text(card(recipe, config, scored), encoding="utf-8")
