"""Views of entities: suggestions for a text, one entity at a glance, and its neighbours."""

from collections.abc import Collection

import numpy as np

from graph.curation import Curation
from graph.model import Entity
from graph.table import NEGATED, Numbers, Scores, Table
from kg_builder import names
from kg_builder.search import doubts, lexicon
from kg_builder.search.model import (
    Group,
    Neighbourhood,
    Profile,
    Role,
    Section,
    Suggestion,
)
from kg_builder.search.questions import GROUPS
from kg_builder.search.selection import counted
from kg_builder.search.understanding import Names

_OTHER = "other"
_PLACES = {
    (relation.predicate, relation.role): (key, place)
    for key, relations in GROUPS.items()
    for place, relation in enumerate(relations)
}
# What an entity's number of facts is multiplied by
_WHOLE, _WHOLE_INITIALS, _START = 1e9, 16, 4


def weights(known: Names, text: str, size: int) -> Scores:
    """How well the text fits each entity; 0 for not at all."""
    if not text.strip():
        return np.ones(size)
    found = np.zeros(size)
    written = known.lexicon.find(lexicon.forms(text, known.curation))
    for hits, whole in ((written, _WHOLE), (known.lexicon.find_initials(text), _WHOLE_INITIALS)):
        fit = np.where(hits.is_whole, whole, np.where(hits.is_start, _START, 1.0))
        np.maximum.at(found, hits.entities, fit)
    return found


def suggestions(table: Table, known: Names, text: str, limit: int) -> list[Suggestion]:
    scores = weights(known, text, table.size) * (table.degree + 1 if text.strip() else table.degree)
    found = np.flatnonzero(scores)
    if len(found) > limit:
        found = found[scores[found] >= np.partition(scores[found], -limit)[-limit]]
    ids = table.numbers.entities.texts
    ranked = sorted((-scores[n], len(ids[n]), ids[n], n) for n in found.tolist())[:limit]
    return [
        Suggestion(e.id, e.name, e.type, int(table.degree[n]), _matched(e, text, known.curation))
        for *_, n in ranked
        for e in [table.entity(n)]
    ]


def _matched(entity: Entity, text: str, curation: Curation) -> str:
    typed = names.spelling(text) or text
    for spelled, kind, shown in lexicon.spellings(entity, curation):
        if typed in spelled or lexicon.with_initials([spelled], [typed]):
            return "" if kind == lexicon.NAME else shown
    return text.strip() if entity.id in lexicon.forms(text, curation) else ""


def profile(table: Table, entity: Entity, per_section: int) -> Profile:
    rows, is_subject = table.about(entity.id)
    is_affirmed = table.affirmed[rows]
    facts = rows[is_affirmed]
    roles: dict[Role, Numbers] = {
        "either": facts[table.symmetric[facts]],
        "subject": rows[is_affirmed & ~table.symmetric[rows] & is_subject],
        "object": rows[is_affirmed & ~table.symmetric[rows] & ~is_subject],
    }
    grouped: dict[str, list[tuple[int, str, Section]]] = {key: [] for key in (*GROUPS, _OTHER)}
    for role, own in roles.items():
        for number in np.unique(table.predicate[own]).tolist():
            predicate, alike = (
                table.numbers.predicates.texts[number],
                own[table.predicate[own] == number],
            )
            section = Section(
                predicate, role, table.claims(table.best(alike, per_section)), len(alike)
            )
            key, place = _PLACES.get((predicate, role), (_OTHER, 0))
            grouped[key].append((place, predicate + role, section))
    groups = [
        Group(key, [section for *_, section in sorted(own)], sum(s.total for *_, s in own))
        for key, own in grouped.items()
        if own
    ]
    if entity.type == "疾病":  # its signs come first, unlike a drug's or a sign's diseases
        groups.sort(key=lambda group: group.key in ("indications", "diseases", _OTHER))
    conflicts = facts[table.against[facts] > 0]
    denied = rows[
        (table.assertion[rows] == NEGATED) & (~table.is_fact[rows] | table.is_limited[rows])
    ]
    return Profile(
        entity,
        len(facts),
        groups,
        doubts.of(table, table.best(conflicts, per_section)),
        len(conflicts),
        table.claims(table.best(denied, per_section)),
        len(denied),
    )


def neighbourhood(
    table: Table,
    entity: Entity,
    limit: int,
    offset: int,
    predicates: Collection[str],
    types: Collection[str],
    min_confidence: float,
) -> Neighbourhood:
    rows, is_subject = table.about(entity.id)
    sure = table.affirmed[rows] & (table.confidence[rows] >= min_confidence)
    rows, is_subject, numbers = rows[sure], is_subject[sure], table.numbers
    stated = table.predicate[rows]
    others = np.where(is_subject, table.object_type[rows], table.subject_type[rows])
    has_predicate = np.isin(stated, numbers.predicates.known(map(names.predicate, predicates)))
    has_type = np.isin(others, numbers.types.known(map(names.predicate, types)))
    has_predicate, has_type = has_predicate | (not predicates), has_type | (not types)
    facets = {
        "predicate": counted(np.bincount(stated[has_type]), numbers.predicates.texts),
        "type": counted(np.bincount(others[has_predicate]), numbers.types.texts),
    }
    rows = rows[has_predicate & has_type]
    return Neighbourhood(table.claims(table.best(rows, limit, offset)), len(rows), facets)
