"""A document's own date."""

import datetime
import re
import unicodedata
from collections.abc import Sequence

from kg_builder.documents import Block
from kg_builder.reading.words import DATES, fold

_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)"
    r"(?:(?: ?[-/.年] ?|(?=\d{4}(?!\d)))([01]?\d)(?:(?: ?[-/.月] ?)?([0-3]?\d))?)?(?!\d)"
)
_MONTH_FIRST = re.compile(r"(?<![\d年])(\d\d?)月 ?((?:19|20)\d\d)")
# A package insert lists every revision after one label.
_LABELLED = re.compile(r"([^\W\d]{2,12})[ :：=\"']{1,4}(\d[-\d/.年月日 ;；、,，]{3,150})")
_EDITION = re.compile(r"((?:19|20)\d\d) ?(?:年?(?:修订)?版|年?[)）])")


def parse_date(text: str) -> str | None:
    """Only dates that begin with the year: 01/02/2024 could be January or February."""
    match = _DATE.match(unicodedata.normalize("NFKC", text).strip())
    if match is None:
        return None
    parts = [int(part) for part in match.groups() if part]
    try:
        date = datetime.date(*[*parts, 1, 1][:3])
    except ValueError:
        return None
    return date.isoformat()[: 1 + 3 * len(parts)]


def find_date(blocks: Sequence[Block]) -> str | None:
    """The best-labelled date near the top, or else the year of the edition in the title."""
    labelled = [
        (-DATES[label], date)
        for block in blocks[:15]
        if "19" in block.text or "20" in block.text
        for match in _LABELLED.finditer(block.text[:200])
        if (label := fold(match[1])) in DATES
        for found in _DATE.finditer(_MONTH_FIRST.sub(r"\2-\1", match[2]))
        if (date := parse_date(found[0]))
    ]
    if labelled:
        return max(labelled)[1]
    editions = (_EDITION.search(b.text) for b in blocks[:3] if len(b.text) < 60)
    return next((parse_date(edition[1]) for edition in editions if edition), None)
