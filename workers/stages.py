"""The three stages of the pipeline, each from the work of a task to the work that follows it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from graph import claims, sources, writing
from graph.errors import MissingDocumentError
from graph.store import Store
from kg_builder.batching import batches
from kg_builder.broker import Sent, Terms, Work
from kg_builder.documents import Part
from kg_builder.pipeline import Pipeline, Written
from kg_builder.reading import read_bytes
from kg_builder.reports import Failure, Report
from kg_builder.sources import Finding, Known


@dataclass(frozen=True, slots=True)
class Done:
    following: Sequence[Work] = ()
    counts: dict[str, int] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    suspect: bool = False  # whether the following work counts as tried once


def read(store: Store, job: str, terms: Terms, work: Work) -> Done:
    claimed = _claimed(store, job, {sent.file.id for sent in work.files})
    known, report = Known(store, claimed, terms.version, terms.chinese), Report()

    def findings(sent: Sent) -> Iterator[Finding]:
        file, columns = sent.file, terms.columns
        failed = [Part("", error=sent.error)] if sent.error else None
        return known.findings(file, failed or read_bytes(file.name, sent.data, columns), columns)

    following = []
    wanted = (findings(sent) for sent in work.files if sent.file.id in claimed)
    for batch, _ in batches(wanted, report, terms.characters):
        documents = {document.id: document for document in batch.documents}
        stored = sources.current(store, documents, terms.version)
        spare = [documents.pop(id_) for id_ in stored]
        following.append(Work([], batch.sources, batch.drop, list(documents.values()), spare))
    counts = {"unchanged": report.unchanged, "superseded": len(work.files) - len(claimed)}
    return Done(following, counts, report.failures)


def extract(pipeline: Pipeline, terms: Terms, works: Sequence[Work]) -> list[Done]:
    """In one pass of the model. It needs no store."""
    pipeline.min_confidence = terms.threshold
    found = iter(pipeline.extract([document for work in works for document in work.documents]))
    extracted = [[*work.extracted, *(next(found) for _ in work.documents)] for work in works]
    return [
        Done([replace(work, documents=[], extracted=own)])
        for work, own in zip(works, extracted, strict=True)
    ]


def write(store: Store, job: str, terms: Terms, work: Work) -> Done:
    claimed = _claimed(store, job, {source.file for source in work.sources})
    try:
        added = writing.write(store, work.sources, work.extracted, work.drop, job)
    except MissingDocumentError:
        if not work.spare:
            raise
        return Done([replace(work, documents=work.spare, spare=[])])
    offered = Counter(source.file in claimed for source in work.sources if not source.error)
    return Done(counts={**Written.of(added).counts(offered[True]), "superseded": offered[False]})


def split(work: Work) -> list[Work]:
    """Into single files and documents."""
    pieces = [Work([sent]) for sent in work.files] + ([Work(drop=work.drop)] if work.drop else [])
    for source in work.sources:
        documents, spare = (
            [d for d in some if d.id == source.document] for some in (work.documents, work.spare)
        )
        extracted = [d for d in work.extracted if d.id == source.document]
        pieces.append(Work([], [source], [], documents, spare, extracted))
    return pieces


def give_up(work: Work, error: str) -> Done | None:
    """The work of storing a single file or document as failed. None if that was its work."""
    if work.files and not work.files[0].error:
        return Done([Work([Sent(work.files[0].file, error=error)])])
    if work.sources and not work.sources[0].error:
        source = replace(work.sources[0], error=error, fingerprint="")
        return Done([Work(sources=[source])], failures=[Failure(source.id, error)])
    return None


def _claimed(store: Store, job: str, files: set[str]) -> set[str]:
    """To save work and to count. What decides is the check in the writing transaction."""
    return {claim.file for claim in claims.on(store, files) if claim.job == job}
