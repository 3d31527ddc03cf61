"""Where a statement's mentions lie in its sentence.

This is done on the server because offsets count code points, and a browser's strings do not.
"""

from dataclasses import dataclass
from itertools import pairwise

from graph.model import Evidence


@dataclass(frozen=True, slots=True)
class Piece:
    """`roles` holds "subject", "object", both where the mentions overlap, or neither."""

    text: str
    roles: tuple[str, ...] = ()


def pieces(evidence: Evidence) -> list[Piece]:
    """The sentence, cut wherever a mention starts or ends."""
    spans, length = _spans(evidence), len(evidence.sentence)
    edges = {edge for span in spans.values() for edge in (span.start, span.stop)}
    cuts = sorted({0, length} | {edge for edge in edges if 0 < edge < length})
    return [
        Piece(evidence.sentence[start:end], tuple(role for role in spans if start in spans[role]))
        for start, end in pairwise(cuts)
    ]


def outside(evidence: Evidence) -> list[Piece]:
    """The mentions that the sentence does not hold whole, such as a disease in a heading."""
    texts = {"subject": evidence.subject_text, "object": evidence.object_text}
    return [
        Piece(texts[role], (role,))
        for role, span in _spans(evidence).items()
        if span.start < 0 or span.stop > len(evidence.sentence)
    ]


def _spans(evidence: Evidence) -> dict[str, range]:
    origin = evidence.sentence_start
    return {
        "subject": range(evidence.subject_start - origin, evidence.subject_end - origin),
        "object": range(evidence.object_start - origin, evidence.object_end - origin),
    }
