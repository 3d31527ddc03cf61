"""Runs an extractor on labelled texts, for one of the three tasks that papers report."""

from collections.abc import Sequence
from typing import Literal

from extractors.errors import ExtractorError
from extractors.examples import Example
from extractors.extractor import Extractor
from extractors.folder import CLASSIFIER, TAGGER
from extractors.loading import AnyExtractor
from extractors.scoring import Outcome, compare, compare_entities

Task = Literal["triples", "entities", "relations"]  # relations: between the labelled entities


def usual_task(extractor: AnyExtractor, examples: Sequence[Example]) -> Task:
    """Triples, unless the model or the data has only a half of that."""
    networks = extractor.config.networks
    if networks == (TAGGER,) or all(e.spans and not (e.labels or e.asked) for e in examples):
        return "entities"
    return "relations" if networks == (CLASSIFIER,) or any(e.asked for e in examples) else "triples"


def outcomes_of(
    extractor: AnyExtractor, examples: Sequence[Example], task: Task, min_confidence: float | None
) -> list[Outcome]:
    texts = [example.text for example in examples]
    if task == "triples":
        return compare(examples, extractor.extract(texts, min_confidence))
    if isinstance(extractor, Extractor):
        if task == "relations":
            raise ExtractorError("this model has no pair classifier, so it takes no given entities")
        found = extractor.extract(texts, min_confidence)
        return compare_entities(examples, [extraction.mentions for extraction in found])
    if task == "entities":
        return compare_entities(examples, extractor.tag(texts))
    return compare(examples, extractor.relate(examples, min_confidence), by_offsets=True)
