"""Published networks as an extractor: tables, or any tagger followed by any pair classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self, TypeVar

from torch import Tensor

from extractors.errors import ExtractorError
from extractors.examples import Example, sentences
from extractors.folder import CLASSIFIER, JOINT, TAGGER, ModelConfig
from extractors.published.items import Item, Labels, Pair, Span, candidates, mention_of, placed
from extractors.published.network import Classifier, Tagger
from extractors.published.stored import Trained
from extractors.published.table_filling import TableFilling
from extractors.runtime import resolve_device
from extractors.triples import Extraction, Mention, Triple, likeliest, merge

_TEXTS = 256  # read at once, which bounds the memory of their pairs

T = TypeVar("T")


@dataclass(frozen=True)
class PublishedExtractor:
    config: ModelConfig
    parts: dict[str, Trained]  # by role

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Self:
        config, device = ModelConfig.read(folder), resolve_device(device)
        return cls(config, {role: Trained.load(folder / role, device) for role in config.networks})

    @property
    def runtime_name(self) -> str:
        on_cpu = all(part.network.device.type == "cpu" for part in self.parts.values())
        return "pytorch-fp32" if on_cpu else "pytorch-fp16"

    def extract(
        self, texts: Sequence[str], min_confidence: float | None = None
    ) -> list[Extraction]:
        """One extraction for each text, of any length.

        It is read by sentence, unless a relation of the training data spans two.
        """
        whole = self.parts[self.config.networks[0]].network.labels.across  # classifier, or joint
        pieces = [[(0, text)] if whole else sentences(text) for text in texts]
        found: dict[str, Extraction] = {}
        for some in _slices(sorted(dict.fromkeys(p for own in pieces for _, p in own), key=len)):
            found.update(zip(some, self._extract(some, min_confidence), strict=True))
        return [merge([found[piece].moved(start) for start, piece in own]) for own in pieces]

    def tag(self, texts: Sequence[str]) -> list[Sequence[Mention]]:
        if self._tables:
            return [extraction.mentions for extraction in self.extract(texts)]
        return [e.located().mentions for some in _slices(texts) for e in self._tag(some)[0]]

    def relate(
        self, examples: Sequence[Example], min_confidence: float | None = None
    ) -> list[Extraction]:
        """The triples between the examples' own entities."""
        return [e for some in _slices(examples) for e in self._relate(some, min_confidence, None)]

    @property
    def _tables(self) -> TableFilling | None:
        network = self.parts[JOINT].network if JOINT in self.parts else None
        return network if isinstance(network, TableFilling) else None

    def _threshold(self, min_confidence: float | None) -> float:
        return self.config.threshold if min_confidence is None else min_confidence

    def _extract(self, texts: Sequence[str], min_confidence: float | None) -> list[Extraction]:
        if not (tables := self._tables):
            tagged, windows = self._tag(texts)
            return self._relate(tagged, min_confidence, windows if JOINT in self.parts else None)
        part, threshold = self.parts[JOINT], self._threshold(min_confidence)
        windows = list(map(part.windows, texts))
        filled = iter(part.run(tables.fill, [item for own in windows for item in own]))
        return [
            merge([_typed(item, next(filled), tables.labels, threshold) for item in own])
            for own in windows
        ]

    def _tag(self, texts: Sequence[str]) -> tuple[list[Example], list[list[Item]]]:
        part = self.parts.get(TAGGER) or self.parts.get(JOINT)
        if not (part and isinstance(part.network, Tagger)):
            raise ExtractorError("this model has no tagger, so it needs given entities")
        windows, types = list(map(part.windows, texts)), part.network.labels.types
        tagged = iter(part.run(part.network.tag, [item for own in windows for item in own]))
        mentions = [
            [mention_of(item.tokens, span, types[t]) for item in own for span, t in next(tagged)]
            for own in windows
        ]
        return list(map(Example.of, texts, map(likeliest, mentions))), windows

    def _relate(
        self,
        examples: Sequence[Example],
        min_confidence: float | None,
        windows: list[list[Item]] | None,
    ) -> list[Extraction]:
        part = self.parts.get(CLASSIFIER) or self.parts.get(JOINT)
        if not (part and isinstance(network := part.network, Classifier)):
            raise ExtractorError("this model has no pair classifier")
        mentions = [example.located().mentions for example in examples]
        items, asked = [], []
        for number, example in enumerate(examples):
            for window in windows[number] if windows else part.windows(example.text):
                spans = placed(window.tokens, mentions[number])
                if pairs := candidates(example, spans, self.config.schema, network.labels.across):
                    own = [Pair(spans[subject], spans[object_]) for subject, object_ in pairs]
                    items += network.items(replace(window, pairs=own))
                    asked += [(number, *pair) for pair in pairs]

        def classify(batch: Sequence[Item]) -> list[Tensor]:
            counts = [len(item.pairs) for item in batch]
            return list(network.classify(batch).cpu().split_with_sizes(counts))

        rows = (row for logits in part.run(classify, items) for row in logits)
        found = [[Extraction(own)] for own in mentions]
        for (number, subject, object_), row in zip(asked, rows, strict=True):
            triple = self._likeliest(subject, object_, row, network.labels)
            if triple and triple.confidence >= self._threshold(min_confidence):
                found[number].append(Extraction(triples=(triple,)))
        return list(map(merge, found))

    def _likeliest(
        self, subject: Mention, object_: Mention, logits: Tensor, labels: Labels
    ) -> Triple | None:
        """Among no relation and the predicates that the two types allow."""
        if not (allowed := self.config.schema.between.get((subject.type, object_.type))):
            return None
        places = [0, *(1 + labels.schema.predicates.index(predicate) for predicate in allowed)]
        chance, best = logits[places].softmax(0)[1:].max(0)
        return Triple(subject, allowed[best], object_, round(float(chance), 3))


def _typed(item: Item, pairs: dict[Pair, float], labels: Labels, threshold: float) -> Extraction:
    """Tables hold no types. A triple gets the commonest signature of its predicate, of those that
    agree best with the types that surer triples with fewer signatures have given its mentions."""
    signatures = {
        pair: [s for s in labels.signatures if s[1] == labels.schema.predicates[pair.label - 1]]
        for pair, chance in pairs.items()
        if round(chance, 3) >= threshold and pair.subject != pair.object
    }
    mentions: dict[Span, Mention] = {}
    triples = []
    for pair in sorted(signatures, key=lambda pair: (len(signatures[pair]), -pairs[pair])):
        known = [mentions[span].type if span in mentions else None for span in pair[:2]]
        s, predicate, o = max(
            signatures[pair], key=lambda x: (x[0] == known[0]) + (x[2] == known[1])
        )
        chance = round(pairs[pair], 3)
        subject = mention_of(item.tokens, pair.subject, s, chance)
        object_ = mention_of(item.tokens, pair.object, o, chance)
        mentions = {pair.subject: subject, pair.object: object_} | mentions
        triples.append(Triple(subject, predicate, object_, chance))
    return Extraction(tuple(mentions.values()), tuple(triples))


def _slices(values: Sequence[T]) -> Iterator[list[T]]:
    rest = iter(values)
    return iter(lambda: list(islice(rest, _TEXTS)), [])
