"""Sentences, and overlapping windows on those that are too long to read at once."""

import re
from collections.abc import Iterator

_OVERLAP = 40

# A full stop ends a sentence before Chinese or a capital, but not in 1.5, E. coli or "2.治疗".
_END = re.compile(
    r"""(?: [。！？!?]+
          | \.(?<=[\u4e00-\u9fff)）]\.)(?![\d.])
          | \.(?<=[a-z]{3}\.)(?=\ [A-Z]|[\u4e00-\u9fff])
        )[”’」』"）)]*""",
    re.VERBOSE,
)
_WORD = "0-9A-Za-z\u00c0-\u024f\u0370-\u03ff"
# Where a sentence may be divided, best first. The last is anywhere outside a word or a number.
_BREAKS = (
    re.compile(r"(?<=[；;。|])"),
    re.compile(r"(?<=[，：])|(?<=[,:])(?!\d)"),
    re.compile(r"(?<=[、 )）])(?![、)）\]])"),
    re.compile(rf"(?<![{_WORD}.,])|(?![{_WORD}.,%])"),
)


def split_sentences(text: str) -> Iterator[tuple[int, int]]:
    """Spans that cover all of `text` but for the single spaces between them."""
    start = 0
    for stop in _END.finditer(text):
        yield start, stop.end()
        start = stop.end() + text.startswith(" ", stop.end())
    if start < len(text):
        yield start, len(text)


def split_windows(text: str, start: int, end: int, size: int) -> Iterator[tuple[int, int]]:
    """Spans of at most `size` that cover `text[start:end]`, each repeating the last one's end."""
    while end - start > size:
        stop = max(find_breaks(text, start + size * 2 // 3, start + size), default=start + size)
        yield start, stop
        start = min(find_breaks(text, stop - _OVERLAP, stop - _OVERLAP // 4), default=stop)
    yield start, end


def find_breaks(text: str, first: int, last: int) -> list[int]:
    """The best kind of break from `first` to `last`; none inside one endless word."""
    for pattern in _BREAKS:
        # One character more, so that a lookahead at `last` sees what really follows.
        places = (match.start() for match in pattern.finditer(text, first, last + 1))
        if found := [place for place in places if place <= last]:
            return found
    return []
