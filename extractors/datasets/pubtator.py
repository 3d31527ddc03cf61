"""PubTator, as BC5CDR and BioRED have it: mentions of concepts, and relations between concepts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from extractors.datafiles import numbered, reading
from extractors.examples import Example, mention_at
from extractors.triples import Mention, Triple

_TEXT = re.compile(r"([^|\s]+)\|([ta])\|(.*)")


@dataclass
class _Abstract:
    text: str
    concepts: dict[Mention, set[str]] = field(default_factory=lambda: defaultdict(set))
    relations: list[tuple[str, str, str]] = field(default_factory=list)

    def sentences(self) -> Iterator[Example]:
        """A relation holds in each sentence that mentions both its concepts, if any does."""
        whole = Example.of(self.text, self.concepts)
        mentions = iter(whole.located().mentions)  # the pieces have them in the same order
        for piece in whole.pieces(0):
            own = {m: self.concepts[next(mentions)] for m in piece.located().mentions}
            triples = [
                Triple(subject, predicate, object_, 1)
                for predicate, first, second in self.relations
                for subject in own
                if first in own[subject]
                for object_ in own
                if second in own[object_] and subject != object_
            ]
            yield Example.of(piece.text, own, triples)


def read_pubtator(path: Path, text: str) -> list[Example]:
    abstracts: list[_Abstract] = []
    latest: dict[str, _Abstract] = {}
    for place, line in numbered(text):
        with reading(path, place, "a PubTator line"):
            if (part := _TEXT.fullmatch(line)) and part[2] == "t":
                latest[part[1]] = _Abstract(part[3])
                abstracts.append(latest[part[1]])
            elif part:
                latest[part[1]].text += " " + part[3]
            elif line.strip():
                id_, *fields = line.rstrip().split("\t")
                if len(fields) < 3 or (fields[0].isdigit() and len(fields) < 4):
                    raise ValueError("expected a mention's or a relation's fields, between tabs")
                _add(latest[id_], fields)
    return [sentence for abstract in abstracts for sentence in abstract.sentences()]


def _add(abstract: _Abstract, fields: list[str]) -> None:
    if not fields[0].isdigit():
        abstract.relations.append((fields[0], fields[1], fields[2]))
        return
    mention = mention_at(abstract.text, int(fields[0]), int(fields[1]), fields[3], fields[2])
    ids = "".join(fields[4:5])  # a list of ids, or a variant's one id, which has bars of its own
    abstract.concepts[mention] |= {ids, *ids.split(","), *re.split("[|,;]", ids)}
