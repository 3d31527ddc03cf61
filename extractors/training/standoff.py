"""Labels that are kept apart from their texts, and so can be shared where the texts cannot.

The first line lists the predicates that were labelled. Each other line is a text's key, and then
its triples as `subject start, end, predicate's place in that list, object start, end`.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from extractors.errors import ExtractorError
from extractors.examples import Example, Label


def key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def add_labels(examples: Sequence[Example], path: Path) -> list[Example]:
    """A listed text becomes completely labelled for those predicates, unless it was before."""
    try:
        header, *lines = path.read_text(encoding="utf-8-sig").splitlines()
        predicates = header.split()
        listed = {fields[0]: fields[1:] for fields in map(str.split, lines) if fields}
        return [_completed(e, predicates, listed.get(key(e.text))) for e in examples]
    except OSError as error:
        raise ExtractorError(f"{path}: {error.strerror}") from error
    except (ValueError, IndexError) as error:
        raise ExtractorError(f"{path}: not a file of stand-off labels ({error})") from error


def _completed(example: Example, predicates: list[str], triples: list[str] | None) -> Example:
    if triples is None or example.complete_for is None:
        return example
    text, labels = example.text, []
    for triple in triples:
        a, b, place, c, d = map(int, triple.split(","))
        if predicates[place] not in example.complete_for:
            labels.append(Label(text[a:b], (predicates[place],), text[c:d]))
    complete_for = example.complete_for | frozenset(predicates)
    return replace(example, labels=(*example.labels, *labels), complete_for=complete_for)
