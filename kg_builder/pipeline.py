"""Passages, extraction, assertion, normalisation, writing: the same in one process or a worker."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Self

from extractors.errors import ExtractorError
from extractors.folder import ModelConfig
from extractors.loading import AnyExtractor, load_extractor
from extractors.triples import Extraction
from graph import model, sources
from graph.errors import MissingDocumentError
from graph.store import Store
from graph.writing import write
from kg_builder import inserts
from kg_builder.documents import Document
from kg_builder.folding import wide_punctuation
from kg_builder.passages import Passage, cut
from kg_builder.records import kind_of
from kg_builder.settings import Settings
from kg_builder.statements import of_insert, of_record, statements_of

RULES = 1  # raise it when readers, passages, assertion or names change what a text gives


@dataclass(slots=True)
class Batch:
    """What one transaction writes: sources, the documents they hold, and sources to drop."""

    sources: list[model.Source] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Written:
    """Of the documents that were new to the graph."""

    documents: int
    characters: int
    statements: int

    @classmethod
    def of(cls, added: Sequence[model.Document]) -> Self:
        return cls(
            len(added), sum(len(d.text) for d in added), sum(len(d.statements) for d in added)
        )

    def counts(self, offered: int) -> dict[str, int]:
        """For a report, out of so many documents."""
        return {
            "ingested": self.documents,
            "unchanged": offered - self.documents,
            "characters": self.characters,
            "statements": self.statements,
        }


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.min_confidence = settings.min_confidence
        self._folder = settings.model.expanduser()
        self._loading = threading.Lock()
        self._loaded: AnyExtractor | None = None

    @cached_property
    def config(self) -> ModelConfig:
        config = ModelConfig.read(self._folder)
        if config.is_half:
            raise ExtractorError(
                f"{self._folder} is only a {config.networks[0]}, and finds no statements; "
                "train it with a partner, or join it with one"
            )
        return config

    @property
    def extractor(self) -> AnyExtractor:
        """Loaded at first use: a rerun may not need it, and CUDA does not survive a fork."""
        with self._loading:
            self._loaded = self._loaded or load_extractor(self._folder, self._settings.device)
            return self._loaded

    @property
    def threshold(self) -> float:
        return self.config.threshold if self.min_confidence is None else self.min_confidence

    @property
    def version(self) -> str:
        """All that decides a document's statements, apart from the document."""
        return f"model {self.config.id}, threshold {self.threshold}, rules {RULES}"

    def extract(self, documents: Sequence[Document], context: bool = True) -> list[model.Document]:
        chinese = self.config.chinese
        found = [None if d.kind == "record" else inserts.read_insert(d) for d in documents]
        passages = [
            insert.passages if insert else cut(document, context, chinese)
            for document, insert in zip(documents, found, strict=True)
        ]
        texts = [passage.text for own in passages for passage in own]
        texts = list(map(wide_punctuation, texts)) if chinese else texts
        extractions = iter(self.extractor.extract(texts, self.threshold) if texts else ())
        return [
            self._document(document, insert, own, list(islice(extractions, len(own))))
            for document, insert, own in zip(documents, found, passages, strict=True)
        ]

    def _document(
        self,
        document: Document,
        insert: inserts.Insert | None,
        passages: Sequence[Passage],
        extractions: Sequence[Extraction],
    ) -> model.Document:
        kind = "reference" if insert else kind_of(document)
        if insert:
            found = of_insert(document, insert, extractions, self.threshold)
        elif kind == "record":
            found = of_record(document, passages, extractions)
        else:
            found = statements_of(document, passages, extractions), ()
        (statements, mentions), runtime = found, self.extractor.runtime_name
        return model.Document(
            document.id,
            document.title,
            document.text,
            self.version,
            runtime,
            statements,
            kind,
            mentions,
        )

    def write(self, store: Store, batch: Batch) -> Written:
        """Extracts the documents that the graph lacks, and writes the batch whole."""
        if not batch.documents:  # a removal needs no model
            return Written.of(write(store, batch.sources, (), batch.drop))
        store.declare([*self.config.schema.predicates, *inserts.PREDICATES])
        documents = {document.id: document for document in batch.documents}
        known = sources.current(store, documents, self.version)
        extracted = self.extract([d for id_, d in documents.items() if id_ not in known])
        try:
            added = write(store, batch.sources, extracted, batch.drop)
        except MissingDocumentError:  # another batch has removed a known one meanwhile
            extracted += self.extract([documents[id_] for id_ in known])
            added = write(store, batch.sources, extracted, batch.drop)
        return Written.of(added)


class Runner:
    """Extracts and writes batches in this process."""

    in_flight = 2  # one keeps the cores busy while the other is being cut or written

    def __init__(self, pipeline: Pipeline, store: Store) -> None:
        self._pipeline, self._store = pipeline, store
        self._pool = ThreadPoolExecutor(self.in_flight)

    @property
    def version(self) -> str:
        return self._pipeline.version

    @property
    def chinese(self) -> bool:
        return self._pipeline.config.chinese

    def submit(self, batch: Batch) -> Callable[[], Written]:
        """Returns the function that waits for it."""
        return self._pool.submit(self._pipeline.write, self._store, batch).result

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
