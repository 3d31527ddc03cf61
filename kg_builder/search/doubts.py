"""What waits for a reviewer: facts in doubt, and pairs that may be one entity."""

import numpy as np

from graph.table import Mask, Table
from kg_builder import names
from kg_builder.search.model import Doubt, Queue

UNSURE = 0.35  # a confidence; at 0.5, two thirds of a real graph would be in doubt


def facts(table: Table, limit: int, offset: int) -> Queue:
    """The denied, by their number of denials; then the unsure, the least sure first."""
    is_doubtful = (table.against > 0) | (table.confidence < UNSURE)
    rows = np.flatnonzero(is_doubtful & _undecided(table) & ~_synonyms(table))
    scores = table.against[rows] - table.confidence[rows] / 2
    return Queue(of(table, table.best(rows, limit, offset, scores)), len(rows))


def merges(table: Table, limit: int, offset: int) -> Queue:
    rows = np.flatnonzero(_synonyms(table) & _undecided(table))
    return Queue(of(table, table.best(rows, limit, offset)), len(rows))


def of(table: Table, rows: list[int]) -> list[Doubt]:
    return list(map(Doubt, table.claims(rows), table.against[rows].tolist()))


def _undecided(table: Table) -> Mask:
    return table.affirmed & ~table.accepted


def _synonyms(table: Table) -> Mask:
    found: Mask = table.predicate == table.numbers.predicates.get(names.SYNONYM, -1)
    return found
