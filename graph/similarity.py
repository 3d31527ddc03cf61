"""Entities that have the same facts as a given one: the same sign, the same drug."""

from dataclasses import dataclass

import numpy as np

from graph.model import Entity
from graph.table import Table

_FACTS_COMPARED = 200
_COMMON = 1_000  # a fact that more entities have tells next to nothing about any of them


@dataclass(frozen=True, slots=True)
class Shared:
    predicate: str
    object: str
    object_id: str


@dataclass(frozen=True, slots=True)
class Similar:
    id: str
    name: str
    type: str
    score: float
    shared: list[Shared]  # the rarest first


def compared(table: Table, entity: Entity) -> list[int]:
    """The rows of its best-supported facts as a subject."""
    rows, is_subject = table.about(entity.id)
    return table.best(rows[is_subject & table.affirmed[rows]], _FACTS_COMPARED)


def similar(table: Table, entity: Entity, limit: int) -> list[Similar]:
    """Those of its type, by the Adamic-Adar index: the fewer have a fact, the more it counts."""
    own, width = compared(table, entity), len(table.numbers.predicates)
    if not own:
        return []
    number, places = table.subject[own[0]], np.zeros(table.size, np.intp)
    places[table.object[own]] = np.arange(1, len(own) + 1)  # so that facts have small numbers
    rows = np.flatnonzero(table.marked(table.object[own]).take(table.object) & table.affirmed)
    facts, wanted = (
        places[table.object[some]] * width + table.predicate[some] for some in (rows, own)
    )
    counts = np.bincount(facts)
    is_wanted = np.isin(facts, wanted, kind="table")
    rows, having = rows[is_wanted], counts[facts[is_wanted]]
    alike = (table.subject[rows] != number) & (table.subject_type[rows] == table.types[number])
    rows, having = (column[alike & (having <= _COMMON)] for column in (rows, having))
    subjects, ids = table.subject[rows], table.numbers.entities.texts
    scores = np.bincount(subjects, 1 / np.log(having)).astype(float).round(3)  # int, if empty
    found = np.flatnonzero(scores)
    best = found[scores[found] >= np.sort(scores[found])[-limit:].min(initial=np.inf)]
    ranked = sorted(best.tolist(), key=lambda other: (-scores[other], ids[other]))

    def shared(other: int) -> list[Shared]:
        own = subjects == other
        found = zip(having[own].tolist(), table.claims(rows[own].tolist()), strict=True)
        rarest = sorted((count, f.object_id, f.predicate, f.object) for count, f in found)
        return [Shared(predicate, name, id_) for _, id_, predicate, name in rarest]

    return [
        Similar(e.id, e.name, e.type, float(scores[other]), shared(other))
        for other in ranked[:limit]
        for e in [table.entity(other)]
    ]
