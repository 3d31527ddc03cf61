"""Readers for what people label with. A file's form is told from its name and first line."""

import re
from pathlib import Path

from extractors.cblue import pooled
from extractors.datafiles import read_records, read_text
from extractors.datasets.columns import read_columns
from extractors.datasets.pubtator import read_pubtator
from extractors.datasets.records import examples_of
from extractors.datasets.standoff import CCKS_TEXT, read_brat, read_ccks
from extractors.errors import ExtractorError
from extractors.examples import Example

LONG = 300  # characters; a longer text with offsets is cut between sentences

_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{\]])')
_PUBTATOR = re.compile(r"^[^|\s]+\|t\|", re.MULTILINE)


def read_dataset(path: Path) -> list[Example]:
    """A file, or the files in and below a folder."""
    files = _files(path) if path.is_dir() else [path]
    examples = [
        piece
        for file in files
        for example in _read(file)
        for piece in (example.pieces(LONG) if _is_long(example) else [example])
    ]
    if not examples:
        raise ExtractorError(f"{path}: it holds no texts")
    return examples


def _is_long(example: Example) -> bool:
    is_long = len(example.text) > LONG or "\n" in example.text.strip()
    return bool(is_long and example.spans and not example.asked)


def _files(folder: Path) -> list[Path]:
    """Of a text and its labels, only the labels."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.suffix.lower() not in (".conf", ".md")
        and path.stem.lower() != "readme"
        and _labels_of(path) == path
    ]


def _labels_of(path: Path) -> Path:
    if path.name.endswith(".txt" + CCKS_TEXT):
        return path.with_name(path.name.removesuffix(CCKS_TEXT))
    is_brat = path.suffix == ".txt" and path.with_suffix(".ann").is_file()
    return path.with_suffix(".ann") if is_brat else path


def _read(given: Path) -> list[Example]:
    path = _labels_of(given)
    text = read_text(path)
    if path.suffix == ".ann":
        return [read_brat(path, text)]
    if path.with_name(path.name + CCKS_TEXT).is_file():
        return [read_ccks(path, text)]
    if _JSON.match(text) or {".json", ".jsonl"} & {suffix.lower() for suffix in path.suffixes}:
        return pooled(read_records(path, text, "a labelled text in JSON", examples_of))
    return (read_pubtator if _PUBTATOR.search(text) else read_columns)(path, text)
