"""The text, lines and JSON records of a data set's file, with errors that say where."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from extractors.errors import ExtractorError
from extractors.examples import Example


def read_text(path: Path) -> str:
    """With its line endings as they are, since offsets count them."""
    try:
        data = path.read_bytes()
        data = gzip.decompress(data) if path.suffix.lower() == ".gz" else data
        if data.startswith(b"PK\3\4") or data[257:262] == b"ustar":
            raise ExtractorError(f"{path}: an archive or workbook; unpack it, or save it as text")
        if b"\0" in data[:2]:
            raise UnicodeError
        return data.decode("utf-8-sig")
    except UnicodeError as error:
        raise ExtractorError(f"{path}: not UTF-8; save it as UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        raise ExtractorError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def numbered(text: str) -> Iterator[tuple[str, str]]:
    """Each line's place and text. `splitlines` would also cut at separators within a sentence."""
    return ((f"line {n}", line) for n, line in enumerate(re.split(r"\r\n?|\n", text), 1))


@contextmanager
def reading(path: Path, place: str, form: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else error
        raise ExtractorError(f"{path}, {place}: not {form} ({cause})") from error


def read_records(
    path: Path, text: str, form: str, convert: Callable[[Any], Iterable[Example]]
) -> list[Example]:
    """JSON Lines, or else one array or one object that is spread over lines."""
    examples: list[Example] = []
    if not re.match(r"\s*(\[|\{[ \t]*[\r\n])", text):
        for place, line in numbered(text):
            with reading(path, place, form):
                examples += convert(json.loads(line)) if line.strip() else ()
        return examples
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        raise ExtractorError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error
    for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
        with reading(path, f"record {number}", form):
            examples += convert(record)
    return examples


def string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, found {value!r}")
    return value
