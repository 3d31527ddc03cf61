"""CBLUE and DuIE JSON: labelled fully (`spo_list`), partly (`pairs`, `judged`) or not at all."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from extractors.datafiles import read_records, read_text, string
from extractors.examples import Example, Label
from extractors.triples import Extraction


def read_examples(path: Path) -> list[Example]:
    return pooled(read_records(path, read_text(path), "a CBLUE line", lambda r: [example_of(r)]))


def pooled(examples: list[Example]) -> list[Example]:
    """Lines with `pairs` count as complete for the predicates that such lines name."""
    named = frozenset(predicate for e in examples for predicate in e.complete_for or ())
    return [replace(e, complete_for=named) if e.complete_for else e for e in examples]


def example_of(line: dict[str, Any]) -> Example:
    text = string(line["text"])
    if "spo_list" in line:
        labels = tuple(x for spo in line["spo_list"] for x in (_full_label(spo), *_slots(spo)))
        return Example(text, labels, None)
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
        string(spo["subject"]).strip(),
        (string(spo["predicate"]),),
        string(_value(spo["object"])).strip(),
        spo.get("subject_type"),
        _value(spo.get("object_type")),
    )


def _slots(spo: dict[str, Any]) -> list[Label]:
    """Each further slot of a DuIE object is a triple of its own, such as 饰演_inWork."""
    slots = spo["object"] if isinstance(spo["object"], dict) else {}
    return [
        replace(
            _full_label(spo),
            predicates=(f"{spo['predicate']}_{slot}",),
            object=string(name).strip(),
            object_type=spo.get("object_type", {}).get(slot),
        )
        for slot, name in slots.items()
        if slot != "@value"
    ]


def _partial_label(pair: dict[str, Any]) -> Label:
    predicates = tuple(map(string, pair["predicate_one_of"]))
    return Label(string(pair["subject"]).strip(), predicates, string(pair["object"]).strip())


def _value(slot: Any) -> Any:
    return slot["@value"] if isinstance(slot, dict) else slot


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"expected true or false, found {value!r}")
    return value


def prediction_line(text: str, extraction: Extraction) -> dict[str, Any]:
    spo_list = [
        {
            "subject": triple.subject.name(text),
            "subject_type": triple.subject.type,
            "predicate": triple.predicate,
            "object": {"@value": triple.object.name(text)},
            "object_type": {"@value": triple.object.type},
            "confidence": triple.confidence,
        }
        for triple in extraction.triples
    ]
    return {"text": text, "spo_list": spo_list}
