"""Keeps entities up with their mentions. Each mention votes, so that no order of writing shows."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from graph import rows
from graph.curation import Curation
from graph.store import Row, Run

Vote = tuple[str, str, str, str]  # an entity, and a mention's name, type and text
_Tally = list[dict[str, int]]  # the votes for each name, type and text

_encode = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


def update(
    run: Run, curation: Curation, cast: Iterable[Vote], void: Iterable[Vote], stale: Collection[str]
) -> tuple[set[str], list[str]]:
    """Returns the entities that it has created, and those that nothing mentions any more.

    `stale` are those whose name or code the curation has changed.
    """
    votes = Counter(cast)
    votes.subtract(void)
    changes: dict[str, list[tuple[list[str], int]]] = defaultdict(list)
    for (entity, *choices), weight in votes.items():
        if weight:
            changes[entity].append((choices, weight))
    stored = _stored(run, {*changes, *stale})
    described, counted, retyped, unmentioned = [], [], [], []
    for entity in sorted({*changes, *stored}):
        tally: _Tally = json.loads(stored[entity]) if entity in stored else [{}, {}, {}]
        old = _described(entity, tally, curation) if entity in stored else {}
        for choices, weight in changes[entity]:
            for counts, choice in zip(tally, choices, strict=True):
                if total := counts.pop(choice, 0) + weight:
                    counts[choice] = total
        if not tally[0]:
            unmentioned.append(entity)
            continue
        new, row = _described(entity, tally, curation), {"id": entity, "tally": _encode(tally)}
        if new == old and entity not in stale:
            counted.append(row)
        else:
            described.append(row | new)
        if new["type"] != old.get("type"):
            retyped.append({"id": entity, "old": old.get("type"), "new": new["type"]})
    rows.put(run, "Entity", described, stored)
    rows.put(run, "Entity", counted, stored)
    if retyped:
        run.retype(retyped)
    return changes.keys() - stored.keys(), unmentioned


def _stored(run: Run, entities: Collection[str]) -> dict[str, str]:
    """In one row, since a row of a result costs more than its lookup."""
    query = "MATCH (n:Entity {id: row}) RETURN collect([n.id, n.tally]) AS pairs"
    return dict(pair for row in rows.each(run, entities, query) for pair in row["pairs"] or ())


def _described(entity: str, tally: _Tally, curation: Curation) -> Row:
    names, types, texts = tally
    name = curation.names.get(entity) or max(sorted(names), key=names.__getitem__)
    return {
        "name": name,
        "type": max(sorted(filter(None, types)), key=types.__getitem__, default="其他"),
        "aliases": sorted(texts.keys() - {name}),
        "code": curation.codes.get(entity),
    }
