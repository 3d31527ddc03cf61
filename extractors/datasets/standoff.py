"""Labels in a file beside their text: brat, and CCKS 2017."""

import re
from pathlib import Path

from extractors.datafiles import numbered, read_text, reading
from extractors.examples import Example, mention_at
from extractors.triples import Mention, Triple

CCKS_TEXT = "original.txt"  # follows the whole name of the labels' file

_ENTITY = re.compile(r"(T\S+)\s+(\S+) (\d+) (?:\d+;\d+ )*(\d+)(?:\s(.*))?")
_RELATION = re.compile(r"R\S+\s+(\S+) \S+?:(\S+) \S+?:(\S+)\s*")
_CCKS = re.compile(r"(.+?)\s+(\d+)\s+(\d+)\s+(\S+)\s*")


def read_brat(path: Path, labels: str) -> Example:
    """An entity in fragments takes in what lies between them. Events and notes are left out."""
    text, triples = read_text(path.with_suffix(".txt")), []
    mentions: dict[str, Mention] = {}
    for place, line in sorted(numbered(labels), key=lambda x: not x[1].startswith("T")):
        with reading(path, place, "a brat line"):
            if entity := _ENTITY.fullmatch(line):
                is_whole = ";" not in line[entity.start(3) : entity.end(4)]
                span = int(entity[3]), int(entity[4])
                name = entity[5] if is_whole else None
                mentions[entity[1]] = mention_at(text, *span, entity[2], name)
            elif relation := _RELATION.fullmatch(line):
                predicate, *ends = relation.groups()
                if not any(end.startswith("E") for end in ends):
                    triples.append(Triple(mentions[ends[0]], predicate, mentions[ends[1]], 1))
            elif line.strip() and not re.match(r"(?:[AEMN#]\d+|\*)\s", line):
                raise ValueError("expected `T1 type start end name` or `R1 type Arg1:T1 Arg2:T2`")
    return Example.of(text, mentions.values(), triples)


def read_ccks(path: Path, labels: str) -> Example:
    text, mentions = read_text(path.with_name(path.name + CCKS_TEXT)), []
    for place, line in numbered(labels):
        with reading(path, place, "a CCKS 2017 line"):
            if found := _CCKS.fullmatch(line):
                name, first, last, type_ = found.groups()
                mentions.append(mention_at(text, int(first), int(last) + 1, type_, name))
            elif line.strip():
                raise ValueError("expected a name, its first and last offset, and its type")
    return Example.of(text, mentions)
