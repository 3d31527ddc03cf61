"""Lays public data sets out as SET/train and SET/test, where recipes/published expects them."""

import json
import random
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from itertools import permutations
from pathlib import Path

from extractors.datasets import read_dataset
from extractors.schema import Schema

Split = tuple[Iterable[Path], Iterable[Path]]


def lay_out(name: str, given: Path, into: Path) -> None:
    """Does nothing where the set is laid out already."""
    if (into / name).exists():
        return
    source, split = _SETS[name]
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=into) as scratch:
        folder, draft = given / source, Path(scratch, "draft")
        if folder.is_file():
            folder = Path(scratch, "unpacked")
            shutil.unpack_archive(given / source, folder, filter="data")
        for part, files in zip(("train", "test"), split(folder), strict=True):
            (draft / part).mkdir(parents=True)
            for file in files:
                shutil.copyfile(file, draft / part / file.name)
            read_dataset(draft / part)
        if name == "diakg":
            _balance(draft)
        draft.rename(into / name)


def _named(train: str, test: str) -> Callable[[Path], Split]:
    return lambda folder: (folder.rglob(train), folder.rglob(test))


def _every_fifth(pattern: str) -> Callable[[Path], Split]:
    """The files whose number is a multiple of five are the test set."""

    def split(folder: Path) -> Split:
        files = set(folder.rglob(pattern))
        test = {file for file in files if int(re.findall(r"\d+", file.name)[0]) % 5 == 0}
        return files - test, test

    return split


def _last_tenth(folder: Path) -> Split:
    lines = next(folder.rglob("train*.json")).read_bytes().splitlines(keepends=True)
    cut = len(lines) * 9 // 10
    (folder / "first.jsonl").write_bytes(b"".join(lines[:cut]))
    (folder / "last.jsonl").write_bytes(b"".join(lines[cut:]))
    return [folder / "first.jsonl"], [folder / "last.jsonl"]


def _balance(folder: Path) -> None:
    """The test set's related pairs, and as many unrelated ones whose types could be related."""
    possible = Schema.of(read_dataset(folder / "train")).between
    related, unrelated = [], []
    for example in read_dataset(folder / "test"):
        found = example.located()
        predicates = {(t.subject, t.object): t.predicate for t in found.triples}
        for pair in permutations(found.mentions, 2):
            head, tail = ({"pos": [m.start, m.end], "type": m.type} for m in pair)
            line = {"text": example.text, "h": head, "t": tail}
            if pair in predicates:
                related.append(line | {"relation": predicates[pair]})
            elif (pair[0].type, pair[1].type) in possible:
                unrelated.append(line | {"relation": "none"})
    lines = related + random.Random(0).sample(unrelated, min(len(related), len(unrelated)))
    (folder / "balanced.jsonl").write_text("\n".join(map(json.dumps, lines)))


_SETS: dict[str, tuple[str, Callable[[Path], Split]]] = {
    "cmeie": ("cmeie", _named("train.jsonl*", "dev.jsonl*")),
    "duie": ("relations/duie-sample.tar.gz", _last_tenth),
    "diakg": ("relations/diakg.tar.gz", _every_fifth("[0-9]*.json")),
    "persons": ("relations/person-relations.tar.gz", _named("train*.jsonl", "val*.jsonl")),
    "resume": ("ner/resume.tar.gz", _named("train.*", "test.*")),
    "ccks": ("ner/ccks2017.tar.gz", _every_fifth("*-[0-9]*.txt")),
    "bc5cdr": ("english", _named("CDR_[TD][re][av]*", "CDR_TestSet*")),  # Training, Development
}
