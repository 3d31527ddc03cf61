"""Triples as cells of one table for each predicate, and back (GRTE; Ren et al., EMNLP 2021).

A label says whether subject and object have Multiple tokens or a Single one, and whether the cell
is that of their first tokens (Head) or of their last (Tail).
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from extractors.published.items import Pair

LABELS = ("none", "SS", "MMH", "MMT", "MSH", "MST", "SMH", "SMT")
_SURE = 0.5


class Cell(NamedTuple):
    row: int  # a token of the subject
    column: int  # a token of the object
    predicate: int
    label: int
    probability: float = 1.0


def cells_of(pairs: Iterable[Pair]) -> list[Cell]:
    """A cell has one label: where two triples need it, the longer has it."""
    cells = {}
    for subject, object_, label in sorted(pairs, key=_size):
        if label:
            shape = _shape(subject, object_)
            for end, name in enumerate([shape] if shape == "SS" else [shape + "H", shape + "T"]):
                cells[subject[end], object_[end], label - 1] = LABELS.index(name)
    return [Cell(*place, label) for place, label in cells.items()]


def pairs_of(cells: Iterable[Cell]) -> dict[Pair, float]:
    """Each head takes its nearest tail and, in reverse, each tail its nearest head.

    A cell passes over those that are less sure than itself, unless they are likelier than not. So
    unlikely cells add unlikely triples, and take none away from the paper's decoding.
    """
    found: dict[Pair, float] = {}
    groups: dict[tuple[int, str], list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[cell.predicate, LABELS[cell.label]].append(cell)
    for (predicate, name), own in groups.items():
        others = groups.get((predicate, name[:2] + {"H": "T", "T": "H", "S": ""}[name[-1]]), [])
        for cell in own:
            matches = [
                (Pair((head.row, tail.row), (head.column, tail.column), predicate + 1), other)
                for other in ([cell] if name == "SS" else others)
                for head, tail in [(other, cell) if name[-1] == "T" else (cell, other)]
                if head.row <= tail.row and head.column <= tail.column
                if other.probability >= min(cell.probability, _SURE)
            ]
            if fitting := [match for match in matches if _shape(*match[0][:2]) == name[:2]]:
                pair, other = min(fitting, key=lambda match: _size(match[0]))
                found[pair] = min(cell.probability, other.probability)
    return found


def _shape(*spans: tuple[int, int]) -> str:
    return "".join("S" if first == last else "M" for first, last in spans)


def _size(pair: Pair) -> int:
    return pair.subject[1] - pair.subject[0] + pair.object[1] - pair.object[0]
