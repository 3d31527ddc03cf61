"""Refuses what the model would read as noise."""

import re

from kg_builder.documents import Document
from kg_builder.errors import UnreadableError
from kg_builder.reading.words import HAN

_HAN_RUN = re.compile(f"[{HAN}]+")
_KANA_RUN = re.compile("[\u3041-\u30fa]+")
_LETTER_RUN = re.compile(r"[^\W\d_]+")


def require_language(document: Document, chinese: bool) -> None:
    """`chinese` says whether the model was trained on Chinese."""
    han, kana, letters = (
        sum(map(len, run.findall(document.text))) for run in (_HAN_RUN, _KANA_RUN, _LETTER_RUN)
    )
    if not chinese:
        if han > letters / 2:
            raise UnreadableError("its text is Chinese, which this model does not read")
        return
    if kana > han / 3:
        raise UnreadableError("its text is Japanese, and the model reads Chinese; translate it")
    # Low, because a Chinese report can be mostly gene names and units.
    if han <= letters / 50:
        raise UnreadableError("it has no Chinese text, and the model reads Chinese; translate it")
