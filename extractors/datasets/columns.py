"""A token and its tag on each line, and an empty line after each sentence: BIO, BMES and BIOES."""

import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from extractors.datafiles import numbered, reading
from extractors.examples import Example
from extractors.triples import Mention

_FORM = "a token and its BIO or BMES tag"
_TAG = re.compile(r"(?P<a>[BIMESLU])[-_](?P<type>.+)|(?P<kind>.+)[-_](?P<b>[BIMESLU])|O", re.I)
_UNSPACED = re.compile("[\u2e80-\u9fff\uff00-\uffef]")


def read_columns(path: Path, text: str) -> list[Example]:
    lines = [(place, line) for place, line in numbered(text) if not line.startswith("-DOCSTART-")]
    by_word = any(len(_fields(line)[0]) > 1 for _, line in lines if line.strip())
    sentences = groupby(lines, lambda numbered_line: bool(numbered_line[1].strip()))
    return [_sentence(path, list(own), by_word) for filled, own in sentences if filled]


def _fields(line: str) -> list[str]:
    """The token may itself be a space."""
    fields = line.split()
    return [" ", *fields] if len(fields) == 1 and line[0].isspace() else fields


def _sentence(path: Path, lines: list[tuple[str, str]], by_word: bool) -> Example:
    text, is_open = "", False
    mentions: list[Mention] = []
    for place, line in lines:
        with reading(path, place, _FORM):
            token, *others = _fields(line)
            if not (others and (tag := _TAG.fullmatch(others[-1]))):
                raise ValueError(f"{line[:40]!r} does not end in a space and a tag like O or B-X")
            position, type_ = (tag["a"] or tag["b"] or "O").upper(), tag["type"] or tag["kind"]
            if by_word and text and not _UNSPACED.search(text[-1] + token[0]):
                text += " "
            start, text = len(text), text + token
            if position in "IMEL" and is_open and mentions[-1].type == type_:
                mentions[-1] = replace(mentions[-1], end=len(text))
            elif position in "MEL" and start:  # at the start, the sentence before may have begun it
                raise ValueError(f"{tag[0]} continues no entity")
            elif position != "O":  # in IOB1, an entity may begin with I
                mentions.append(Mention(start, len(text), type_))
            is_open = position in "BIM"
    return Example.of(text, mentions)
