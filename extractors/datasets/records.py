"""JSON records: CBLUE and DuIE triples, DiaKG documents, lists of entities, and single pairs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from extractors.cblue import example_of
from extractors.datafiles import string
from extractors.examples import UNTYPED, Example, mention_at
from extractors.triples import Mention, Triple

_NO_RELATION = {"unknown", "na", "none", "other", "no_relation"}


def examples_of(record: dict[str, Any]) -> Iterator[Example]:
    if "paragraphs" in record:
        for number, paragraph in enumerate(record["paragraphs"], 1):
            try:
                yield from map(_diakg, paragraph["sentences"])
            except (KeyError, TypeError, ValueError) as error:
                cause = f"no {error}" if isinstance(error, KeyError) else error
                raise ValueError(f"paragraph {number}: {cause}") from error
    elif "h" in record:
        yield _pair(record)
    elif "originalText" in record:  # CCKS, from 2019
        text = string(record["originalText"])
        spans = ((e["start_pos"], e["end_pos"], e["label_type"]) for e in record["entities"])
        yield Example.of(text, (mention_at(text, *span, None) for span in spans))
    elif "entities" in record and "spo_list" not in record:
        text = string(record["text"])
        yield Example.of(text, (_cmeee(text, entity) for entity in record["entities"]))
    else:
        yield example_of(record)


def _diakg(sentence: dict[str, Any]) -> Example:
    text = string(sentence["sentence"])
    by_id = {
        e["entity_id"]: mention_at(
            text, e["start_idx"], e["end_idx"], e["entity_type"], e["entity"]
        )
        for e in sentence["entities"]
    }
    triples = [
        Triple(
            by_id[r["head_entity_id"]], string(r["relation_type"]), by_id[r["tail_entity_id"]], 1
        )
        for r in sentence["relations"]
    ]
    return Example.of(text, by_id.values(), triples)


def _cmeee(text: str, entity: dict[str, Any]) -> Mention:
    """The first version of CMeEE includes the end offset, and the second does not."""
    start, end, name = entity["start_idx"], entity["end_idx"], string(entity["entity"])
    return mention_at(text, start, end + (end - start < len(name)), entity["type"], name)


def _pair(record: dict[str, Any]) -> Example:
    """As OpenNRE has them."""
    text, predicate = string(record["text"]), string(record["relation"]).strip()
    head, tail = (
        mention_at(text, e["pos"][0], e["pos"][1], e.get("type", UNTYPED), e.get("name"))
        for e in (record["h"], record["t"])
    )
    triples = [] if predicate.lower() in _NO_RELATION else [Triple(head, predicate, tail, 1)]
    return replace(Example.of(text, (head, tail), triples), asked=(head, tail))
