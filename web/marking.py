"""Where statements' mentions lie in a sentence, or in a document.

This is done on the server because offsets count code points, and a browser's strings do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from graph.documents import Stated
from graph.model import Evidence


@dataclass(frozen=True, slots=True)
class Piece:
    """`roles` holds any of "sentence", "subject" and "object". `type` is that of a mention."""

    text: str
    roles: tuple[str, ...] = ()
    type: str = ""
    is_first: bool = False  # of the sentence


@dataclass(frozen=True, slots=True)
class Line:
    pieces: list[Piece]
    is_heading: bool


def lines(
    text: str, start: int, statements: Sequence[Stated], chosen: Stated | None = None
) -> list[Line]:
    """The text that begins at `start` of its document, with one statement set off by its roles."""
    types: dict[int, str] = {}
    for each in statements:
        types |= dict.fromkeys(range(each.subject_start, each.subject_end), each.subject_type)
        types |= dict.fromkeys(range(each.object_start, each.object_end), each.object_type)
    spans = {}
    if chosen:
        spans = {
            "sentence": range(chosen.sentence_start, chosen.sentence_start + len(chosen.sentence)),
            "subject": range(chosen.subject_start, chosen.subject_end),
            "object": range(chosen.object_start, chosen.object_end),
        }

    def marks(at: int) -> tuple[tuple[str, ...], str]:
        return tuple(role for role in spans if at in spans[role]), types.get(at, "")

    headings = {heading for each in statements for heading in each.section.split(" › ")}
    found, at = [], start
    for line in text.split("\n"):
        cut = []
        for (roles, type_), run in groupby(range(at, at + len(line)), marks):
            first, *rest = run
            is_first = bool(chosen and first == chosen.sentence_start)
            cut.append(Piece(text[first - start :][: 1 + len(rest)], roles, type_, is_first))
        # A section ends with its list's lead-in, which is no heading.
        is_heading = at == 0 or line in headings
        found.append(Line(cut, is_heading and len(line) < 60 and line[-1:] not in "：:。"))
        at += len(line) + 1
    return found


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


def headings(evidence: Evidence) -> str:
    """Those above the sentence, but for the document's title."""
    title = "".join(evidence.title.split())
    return " › ".join(h for h in evidence.section.split(" › ") if "".join(h.split()) != title)


def _spans(evidence: Evidence) -> dict[str, range]:
    origin = evidence.sentence_start
    return {
        "subject": range(evidence.subject_start - origin, evidence.subject_end - origin),
        "object": range(evidence.object_start - origin, evidence.object_end - origin),
    }
