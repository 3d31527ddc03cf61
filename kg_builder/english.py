"""Whether an English sentence affirms, doubts or denies a mention: NegEx (Chapman et al., 2001)."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files

from kg_builder.assertion import Assertion, Span, Verdict

_WORDS = tomllib.loads((files("kg_builder") / "words/english.toml").read_text("utf-8"))
_KINDS: tuple[Assertion, ...] = ("negated", "possible")
# At one position the first that is listed wins, so that "was not seen" is not read as "not".
_GROUPS = {
    "nothing": _WORDS["look_alikes"],
    **{f"{side}_{kind}": _WORDS[side][kind] for side in ("back", "ahead") for kind in _KINDS},
}
_CUE = re.compile(
    "|".join(rf"\b(?P<{name}>{'|'.join(words)})\b" for name, words in _GROUPS.items()), re.I
)
_BREAK = re.compile(rf"[;!?*@【】]|\.(?!\d)|\b(?:{'|'.join(_WORDS['turns'])})\b", re.I)


def assess(text: str, mentions: Iterable[Span]) -> Verdict:
    """A statement is denied or doubted if either of its mentions is. NO is nitric oxide."""
    spans, found = list(mentions), {}
    for cue in _CUE.finditer(text):
        side, _, kind = str(cue.lastgroup).partition("_")
        if not kind or cue[0] == "NO" or any(a <= cue.start() < b for a, b in spans):
            continue
        for start, end in spans:
            low, high = (cue.end(), start) if side == "ahead" else (end, cue.start())
            if low <= high and not _BREAK.search(text, low, high):
                found[kind] = cue[0]
    return next(
        (Verdict(kind, found[kind]) for kind in _KINDS if kind in found), Verdict("affirmed")
    )
