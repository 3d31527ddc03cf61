"""Gathers what has changed in files into batches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from kg_builder.pipeline import Batch
from kg_builder.reports import Report
from kg_builder.sources import Failed, Finding, Gone, Read

CHARACTERS = 100_000
SOURCES = 1_000

Item = TypeVar("Item")


def batches(
    files: Iterable[Iterable[Finding]], report: Report, characters: int
) -> Iterator[tuple[Batch, int]]:
    """Each with the number of files that it completes. What needs no model is counted here."""
    batch, size, completed = Batch(), 0, 0
    for findings in files:
        for finding in findings:
            if size >= characters or len(batch.sources) + len(batch.drop) >= SOURCES:
                yield batch, completed
                batch, size, completed = Batch(), 0, 0
            if isinstance(finding, Read):
                batch.sources.append(finding.source)
                batch.documents.append(finding.document)
                size += len(finding.document.text)
            elif isinstance(finding, Failed):
                report.fail(finding.source.id, finding.source.error)
                batch.sources.append(finding.source)
            elif isinstance(finding, Gone):
                batch.drop.append(finding.id)
            else:
                report.unchanged += 1
        completed += 1
    if batch.sources or batch.drop:
        yield batch, completed


def slices(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """As many as one query or transaction should name."""
    return (items[start : start + SOURCES] for start in range(0, len(items), SOURCES))
