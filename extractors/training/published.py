"""Trains a published architecture and its partner, or joins two that were trained apart."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from extractors.errors import ExtractorError
from extractors.evaluation import outcomes_of, usual_task
from extractors.examples import Example, in_one_sentence
from extractors.folder import CARD, CLASSIFIER, JOINT, NETWORK_FILES, TAGGER, ModelConfig
from extractors.published.architectures import ARCHITECTURES
from extractors.published.extractor import PublishedExtractor
from extractors.published.items import Item, Labels, labelled
from extractors.published.multi_head_attention import MultiHeadAttention
from extractors.published.network import Classifier, Network, Tagger
from extractors.published.stored import Trained
from extractors.schema import Schema
from extractors.scoring import Score, score
from extractors.tokens import is_chinese
from extractors.training.card import composed_card, published_card
from extractors.training.loop import Report, Stage, fit
from extractors.training.recipe import Composition, PublishedRecipe
from extractors.training.start import new_encoder, new_tokenizer
from extractors.training.teacher import hold_out, read_sources

_USUAL_PARTNERS = {TAGGER: "bigru-textcnn", CLASSIFIER: "bilstm-mha-crf"}
_THRESHOLDS = [step / 20 for step in range(1, 20)]


@dataclass(frozen=True)
class _Course:
    """A network before its training, and what it is to learn from."""

    recipe: PublishedRecipe
    part: Trained
    examples: list[Example]
    items: list[Item]


def train_published(
    recipe: PublishedRecipe, data: Path, draft: Path, checkpoints: Path, device: str, report: Report
) -> None:
    examples = _examples(recipe, data)
    held_out = hold_out(list(dict.fromkeys(examples)), recipe)
    courses = [_course(recipe, examples, held_out, device)]
    if partner := _partner(courses[0]):
        courses.append(_course(partner, _examples(partner, data), held_out, device))
    parts = {course.part.network.role: course.part for course in courses}
    if partner and parts.keys() != {TAGGER, CLASSIFIER}:
        raise ExtractorError("only a tagger and a pair classifier can be partners")
    schema = _schema(parts, {})

    for course in courses:
        own, network = course.recipe, course.part.network
        settings = own.model_dump_json(exclude={"about", "partner", "alone"})
        texts = [(e.text, e.labels, e.spans, e.asked) for e in course.examples]
        mark = hashlib.sha256(repr((settings, texts)).encode()).hexdigest()
        checkpoint = checkpoints / f"{network.role}.pt"
        stage = Stage(own.architecture, own.training, own.seed, checkpoint, mark)
        chances = list(map(network.chance, course.items))
        fit(network, course.items, network.loss, stage, report, chances)
        course.part.save(draft / network.role)

    config = _config(draft, schema, is_chinese(example.text for example in examples))
    scored = None
    if held_out:
        report("scoring", 0, 1, None)
        config, scored = _tuned(PublishedExtractor(config, parts), held_out)
    config.write(draft)
    recipes = [course.recipe for course in courses]
    (draft / CARD).write_text(published_card(recipes, config, scored), encoding="utf-8")


def compose(recipe: Composition, beside: Path, draft: Path) -> None:
    folders = {TAGGER: beside / recipe.tagger, CLASSIFIER: beside / recipe.classifier}
    configs, parts = {role: ModelConfig.read(folder) for role, folder in folders.items()}, {}
    for role, kind in ((TAGGER, Tagger), (CLASSIFIER, Classifier)):
        for own in {role, JOINT} & set(configs[role].networks):
            part = Trained.load(folders[role] / own, "cpu")
            if isinstance(part.network, kind):
                parts[role] = part
                shutil.copytree(folders[role] / own, draft / role)
        if role not in parts:
            raise ExtractorError(f"{folders[role]} has no {role}")
    config = _config(draft, _schema(parts, recipe.types), configs[TAGGER].chinese)
    config = replace(config, threshold=configs[CLASSIFIER].threshold)
    config.write(draft)
    cards = [(f / CARD).read_text("utf-8") for f in folders.values() if (f / CARD).is_file()]
    (draft / CARD).write_text(composed_card(config, cards), encoding="utf-8")


def _examples(recipe: PublishedRecipe, data: Path) -> list[Example]:
    examples = []
    for source, (own, repeat) in zip(recipe.data, read_sources(recipe.data, data), strict=True):
        if any(example.complete_for is not None for example in own):
            raise ExtractorError(f"{source.path}: {recipe.architecture} needs fully labelled texts")
        examples += own * repeat
    return examples


def _course(
    recipe: PublishedRecipe, examples: Sequence[Example], held_out: Sequence[Example], device: str
) -> _Course:
    kept_back = {example.text for example in held_out}
    examples = [example for example in examples if example.text not in kept_back]
    signatures = Counter(
        (label.subject_type, label.predicates[0], label.object_type)
        for example in examples
        for label in example.labels
        if label.subject_type and label.object_type
    )
    found = [(example.text, example.located()) for example in examples]
    types = sorted({mention.type for _, own in found for mention in own.mentions})
    across = not all(
        in_one_sentence(text, t.subject, t.object) for text, own in found for t in own.triples
    )
    labels = Labels(types, [signature for signature, _ in signatures.most_common()], across)
    if not types:
        raise ExtractorError(f"{recipe.architecture} needs data with entities")

    torch.manual_seed(recipe.seed)
    kind = ARCHITECTURES[recipe.architecture]
    options = kind.Options(**recipe.options)
    network: Network
    if isinstance(options, MultiHeadAttention.Options):
        network = MultiHeadAttention(None, labels, options)
        tokenizer = network.learn_words([example.text for example in examples], recipe.seed)
    else:
        tokenizer = new_tokenizer(recipe)
        network = kind(new_encoder(recipe, device), labels, options)
    if network.role != TAGGER and not signatures:
        raise ExtractorError(f"{recipe.architecture} needs data with relations of typed entities")
    part = Trained(recipe.architecture, network.to(device), tokenizer)
    items = [
        item
        for example in examples
        for window in part.windows(example.text)
        for item in network.items(labelled(example, window.tokens, labels))
    ]
    if not items:
        raise ExtractorError(f"{recipe.architecture} finds no labelled names in the texts")
    return _Course(recipe, part, examples, items)


def _partner(course: _Course) -> PublishedRecipe | None:
    """The one that the recipe names, or else the usual one if the data has relations."""
    recipe, network = course.recipe, course.part.network
    if recipe.alone:
        return None
    if recipe.partner:
        return recipe.partner
    if network.role == JOINT or not network.labels.signatures:
        return None
    return recipe.model_copy(update={"architecture": _USUAL_PARTNERS[network.role], "options": {}})


def _schema(parts: dict[str, Trained], renamed: dict[str, str]) -> Schema:
    """The classifier's signatures, also under the tagger's names for their types."""
    relating = parts.get(CLASSIFIER) or parts.get(JOINT)
    if relating is None:
        return Schema(())
    own = relating.network.labels.schema
    if TAGGER not in parts:
        return own
    types = parts[TAGGER].network.labels.types
    tagged = {
        (a, predicate, b)
        for a in types
        for b in types
        for predicate in own.between.get((renamed.get(a, a), renamed.get(b, b)), ())
    }
    if not tagged:
        raise ExtractorError(
            f"the tagger finds {', '.join(types)}, but the classifier relates "
            f"{', '.join(own.types)}; join them in a recipe whose `types` matches the two"
        )
    return Schema(tuple(sorted({*own.signatures, *tagged})))


def _config(draft: Path, schema: Schema, chinese: bool) -> ModelConfig:
    roles = tuple(sorted(path.name for path in draft.iterdir()))
    digest = hashlib.sha256(repr(schema.signatures).encode())
    for path in (draft / role / name for role in roles for name in NETWORK_FILES):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    id_ = digest.hexdigest()[:16]
    return ModelConfig(id_, schema, {}, (), threshold=0.5, chinese=chinese, networks=roles)


def _tuned(
    extractor: PublishedExtractor, held_out: Sequence[Example]
) -> tuple[ModelConfig, tuple[str, Score]]:
    """With the threshold that gives the best F1; of equals, the nearest to one half."""
    task = usual_task(extractor, held_out)
    if task == "relations" and not any(
        isinstance(part.network, Classifier) for part in extractor.parts.values()
    ):
        task = "triples"
    outcomes = outcomes_of(extractor, held_out, task, _THRESHOLDS[0])
    scores = {
        threshold: score(
            [
                replace(o, confidence=None) if (o.confidence or 0) < threshold else o
                for o in outcomes
            ]
        )
        for threshold in _THRESHOLDS
    }
    best = max(scores, key=lambda threshold: (scores[threshold].f1, -abs(threshold - 0.5)))
    return replace(extractor.config, threshold=best), (task, scores[best])
