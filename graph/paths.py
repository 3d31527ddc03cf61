"""Chains of facts between two entities, each fact in either direction."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from graph.table import Claim, Mask, Table

LONGEST = 4
_WIDTH = 2_000  # facts tried at each step, the strongest first; between hubs there are millions

# The strength of its weakest fact, its facts' rows, and its entities
_Chain = tuple[float, tuple[int, ...], tuple[int, ...]]


def paths(table: Table, first: str, last: str, limit: int) -> list[list[Claim]]:
    """The shortest first; of one length, those whose weakest fact is best supported."""
    ends = table.numbers.entities.known([first, last])
    if np.count_nonzero(table.marked(ends)) < 2:
        return []
    start, goal = ends.tolist()
    within: list[Mask] = []
    found: list[_Chain] = []
    for reach in _reaches(table, start, goal):
        within.insert(0, reach)
        found += _chains(table, start, within, limit - len(found))
        if len(found) >= limit:
            break
    return [table.claims(rows) for _, rows, _ in found]


def _reaches(table: Table, start: int, goal: int) -> Iterator[Mask]:
    """The goal; then the other entities that are one fact from it, at most two, and so on."""
    reached = table.marked(np.array([goal]))
    yield reached
    for _ in range(LONGEST - 1):
        known, reached = reached, reached.copy()
        reached[table.object[known[table.subject] & table.affirmed]] = True
        reached[table.subject[known[table.object] & table.affirmed]] = True
        reached[[start, goal]] = False
        yield reached


def _chains(table: Table, start: int, steps: list[Mask], limit: int) -> list[_Chain]:
    """Each step must land on one of the entities that it marks."""
    chains: dict[int, list[_Chain]] = {start: [(np.inf, (), (start,))]}
    for there in steps:
        here = table.marked(np.array(list(chains), np.intp))
        rows = np.flatnonzero((here[table.subject] | here[table.object]) & table.affirmed)
        subjects, objects = table.subject[rows], table.object[rows]
        rows = rows[here[subjects] & there[objects] | here[objects] & there[subjects]]
        longer: dict[int, list[_Chain]] = defaultdict(list)
        joined: set[frozenset[int]] = set()
        for row in table.best(rows, _WIDTH):
            ends, strength = (int(table.subject[row]), int(table.object[row])), table.strength[row]
            if len(steps) > 1 and frozenset(ends) in joined:
                continue  # a weaker fact would only repeat the route
            joined.add(frozenset(ends))
            for old, new in (ends, ends[::-1]):
                for weakest, facts, visited in chains.get(old, ()):
                    if there[new] and new not in visited:
                        longer[new].append((min(weakest, strength), (*facts, row), (*visited, new)))
        chains = {e: sorted(found, key=lambda c: -c[0])[:limit] for e, found in longer.items()}
    return [chain for found in chains.values() for chain in found]
