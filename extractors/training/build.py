"""Follows a recipe from its data to a finished model folder."""

import random
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import transformers
from torch import Tensor

from extractors.errors import ExtractorError
from extractors.examples import Example
from extractors.extractor import Extractor
from extractors.folder import CARD, CONFIG, FILES, NETWORK_FILES, ROLES
from extractors.network import JointNetwork
from extractors.scoring import compare, score
from extractors.tokens import is_chinese
from extractors.training.calibration import calibrate
from extractors.training.card import card
from extractors.training.export import export
from extractors.training.labels import Sentence
from extractors.training.loop import Report, Stage
from extractors.training.pruning import check_shapes
from extractors.training.published import compose, train_published
from extractors.training.recipe import Composition, PublishedRecipe, Recipe, Student, read_recipe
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
    encoder: str | None = None,
) -> None:
    """Whatever can be wrong with the inputs is found before the first training step."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    recipe = read_recipe(recipe_file, encoder)
    if _holds_other_files(folder):
        raise ExtractorError(f"{folder} holds other files than a model's; choose another folder")
    draft = checkpoints / "model"  # an interrupted run leaves an earlier model whole
    shutil.rmtree(draft, ignore_errors=True)
    if isinstance(recipe, Composition):
        compose(recipe, recipe_file.parent, draft)
    elif isinstance(recipe, PublishedRecipe):
        train_published(recipe, data, draft, checkpoints, device, report)
    else:
        _train_joint(recipe, data, draft, checkpoints, device, passages, report)
    folder.mkdir(parents=True, exist_ok=True)
    for path in list(folder.iterdir()):
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    for path in sorted(draft.iterdir(), key=lambda path: path.name == CONFIG):
        shutil.move(path, folder / path.name)
    report("exporting", 1, 1, None)


def _holds_other_files(folder: Path) -> bool:
    own = {*FILES, CARD, *ROLES, *(f"{role}/{name}" for role in ROLES for name in NETWORK_FILES)}
    return any(path.relative_to(folder).as_posix() not in own for path in folder.rglob("*"))


def _train_joint(
    recipe: Recipe,
    data: Path,
    draft: Path,
    checkpoints: Path,
    device: str,
    passages: Passages,
    report: Report,
) -> None:
    corpus = read_corpus(recipe, data)
    network = new_network(recipe, corpus.schema, device)
    check_shapes(network.encoder.config, recipe.students)
    lessons = [_sentences(s, corpus, data, passages, recipe.seed) for s in recipe.students]

    train_teacher(network, recipe, corpus, checkpoints, report)
    states: list[dict[str, Tensor]] = []
    for number, (student, sentences) in enumerate(zip(recipe.students, lessons, strict=True), 1):
        corpus = replace(corpus, sentences=sentences)
        so_far = recipe.model_copy(update={"students": recipe.students[:number]})
        mark = fingerprint(
            so_far.model_dump_json(exclude={"about", "average", "threshold"}), corpus.sentences
        )
        checkpoint = checkpoints / f"student-{number}.pt"
        stage = Stage(f"student {number}", student, recipe.seed + number - 1, checkpoint, mark)
        network = train_student(network, corpus.sentences, corpus.schema, student, stage, report)
        states = [*states, network.state_dict()][-recipe.average :]
    if states:
        network.load_state_dict({k: sum(s[k] for s in states) / len(states) for k in states[0]})

    report("exporting", 0, 1, None)
    draft.mkdir()
    _finish(network, recipe, corpus, draft)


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
    config = replace(config, chinese=is_chinese(s.example.text for s in corpus.sentences))
    config = replace(config, threshold=recipe.threshold or config.threshold)
    config.write(folder)
    scored = None
    if held_out := corpus.held_out:
        extractor = Extractor.load(folder, "cpu")
        config = calibrate(extractor, held_out, keep_threshold=recipe.threshold is not None)
        config.write(folder)
        extractions = replace(extractor, config=config).extract([e.text for e in held_out])
        scored = score(compare(held_out, extractions))
    (folder / CARD).write_text(card(recipe, config, scored), encoding="utf-8")
