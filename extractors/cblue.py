"""CBLUE's JSON Lines: labelled fully (`spo_list`), partly (`pairs`, `judged`) or not at all."""

import gzip
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from extractors.errors import ExtractorError
from extractors.triples import Extraction


@dataclass(frozen=True, slots=True)
class Label:
    """One of `predicates` holds between two names."""

    subject: str
    predicates: tuple[str, ...]
    object: str
    subject_type: str | None = None
    object_type: str | None = None


@dataclass(frozen=True, slots=True)
class Example:
    """A missing label is a true negative for the predicates in `complete_for` (None: for all)."""

    text: str
    labels: tuple[Label, ...] = ()
    complete_for: frozenset[str] | None = frozenset()
    refuted: tuple[Label, ...] = ()


def read_examples(path: Path) -> list[Example]:
    """Lines with `pairs` count as complete for the predicates that such lines name."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            lines = list(file)
    except UnicodeError as error:
        raise ExtractorError(f"{path}: not UTF-8, as CBLUE files are; save it as UTF-8") from error
    except (OSError, EOFError) as error:
        raise ExtractorError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    examples = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                examples.append(_example(json.loads(line)))
        except (ValueError, KeyError, TypeError) as error:
            cause = f"no {error} key" if isinstance(error, KeyError) else error
            raise ExtractorError(f"{path}, line {number}: not a CBLUE line ({cause})") from error
    named = frozenset(predicate for e in examples for predicate in e.complete_for or ())
    return [replace(e, complete_for=named) if e.complete_for else e for e in examples]


def _example(line: dict[str, Any]) -> Example:
    text = _string(line["text"])
    if "spo_list" in line:
        return Example(text, tuple(map(_full_label, line["spo_list"])), None)
    if "judged" in line:
        held, refuted = (
            tuple(
                _full_label(triple) for triple in line["judged"] if _flag(triple["holds"]) == side
            )
            for side in (True, False)
        )
        return Example(text, held, refuted=refuted)
    labels = tuple(map(_partial_label, line.get("pairs", ())))
    return Example(text, labels, frozenset(p for label in labels for p in label.predicates))


def _full_label(spo: dict[str, Any]) -> Label:
    return Label(
        _string(spo["subject"]).strip(),
        (_string(spo["predicate"]),),
        _string(_value(spo["object"])).strip(),
        spo.get("subject_type"),
        _value(spo.get("object_type")),
    )


def _partial_label(pair: dict[str, Any]) -> Label:
    predicates = tuple(map(_string, pair["predicate_one_of"]))
    return Label(_string(pair["subject"]).strip(), predicates, _string(pair["object"]).strip())


def _value(slot: Any) -> Any:
    return slot["@value"] if isinstance(slot, dict) else slot


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, found {value!r}")
    return value


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"expected true or false, found {value!r}")
    return value


def prediction_line(text: str, extraction: Extraction) -> dict[str, Any]:
    spo_list = [
        {
            "subject": text[triple.subject.start : triple.subject.end],
            "subject_type": triple.subject.type,
            "predicate": triple.predicate,
            "object": {"@value": text[triple.object.start : triple.object.end]},
            "object_type": {"@value": triple.object.type},
            "confidence": triple.confidence,
        }
        for triple in extraction.triples
    ]
    return {"text": text, "spo_list": spo_list}
