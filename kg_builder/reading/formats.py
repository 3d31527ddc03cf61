"""Chooses a reader by a file's first bytes and name."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from kg_builder.documents import Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading import archives, limits
from kg_builder.reading.isolation import describe, run_isolated

# Each of these modules has `read(data, columns) -> Iterator[Part]`.
_READERS = {
    "text": ("", ".txt", ".text"),
    "markdown": (".md", ".markdown"),
    "json": (".json", ".jsonl", ".ndjson"),
    "delimited": (".csv", ".tsv"),
    "html": (".html", ".htm", ".xhtml", ".shtml"),
    "xml": (".xml", ".nxml"),
    "pdf": (".pdf",),
    "word": (".docx",),
    "sheets": (".xlsx", ".xlsm", ".xls", ".ods"),
}
_BY_SUFFIX = {suffix: reader for reader, suffixes in _READERS.items() for suffix in suffixes}
_ISOLATED = {"html", "xml", "pdf", "word", "sheets"}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read_bytes(name: str, data: bytes, columns: Columns = Columns()) -> Iterator[Part]:  # noqa: B008
    """Every document in `data`. Failures are parts with an `error`, never exceptions."""
    return _guarded(name, data, columns, archives.Allowance(), depth=0)


def read_grids(
    name: str, data: bytes, score: Callable[[Sequence[str]], tuple[int, int]]
) -> dict[str, list[list[str]]]:
    """A table file's cells by sheet, where CSV has one sheet without a name. Failures raise."""
    reader = _BY_SUFFIX.get(_admit(name, data))
    try:
        if reader == "sheets":
            return dict(_isolated(f"{__package__}.sheets:grids", data))
        if reader in ("delimited", "text"):  # Excel saves tab-separated tables as .txt
            return {"": pkgutil.resolve_name(f"{__package__}.delimited:grid")(data, score)}
    except Exception as error:
        raise UnreadableError(describe(error)) from error
    raise UnreadableError("it is not a table; save it as CSV, TSV or XLSX")


def _guarded(
    name: str, data: bytes, columns: Columns, allowance: archives.Allowance, depth: int
) -> Iterator[Part]:
    try:
        yield from _read(name, data, columns, allowance, depth)
    except Exception as error:
        yield Part("", error=describe(error))


def _read(
    name: str, data: bytes, columns: Columns, allowance: archives.Allowance, depth: int
) -> Iterator[Part]:
    suffix = _admit(name, data)
    if suffix in archives.SUFFIXES:
        if depth >= limits.ARCHIVE_DEPTH:
            raise UnreadableError(f"archives are nested over {depth} deep; unpack them")
        for member in archives.members(name, suffix, data, allowance):
            if member.error:
                yield Part(member.key, error=member.error)
                continue
            for part in _guarded(member.name, member.data, columns, allowance, depth + 1):
                yield replace(part, key=member.key + part.key)
        return
    if suffix not in _BY_SUFFIX:
        raise UnreadableError(f"{suffix} files are not supported; save it as PDF, DOCX or text")
    reader = f"{__package__}.{_BY_SUFFIX[suffix]}:read"
    if _BY_SUFFIX[suffix] in _ISOLATED:
        yield from _isolated(reader, data, columns)
    else:
        yield from pkgutil.resolve_name(reader)(data, columns)


def _admit(name: str, data: bytes) -> str:
    """The suffix to read it by, if its size is acceptable."""
    if len(data) > limits.FILE_BYTES:
        raise UnreadableError(limits.TOO_LARGE)
    if not data:
        raise UnreadableError("it is empty")
    return _true_suffix(PurePosixPath(name).suffix.lower(), data)


def _isolated(parser: str, data: bytes, *arguments: object) -> list[Any]:
    if data.startswith(b"PK"):
        archives.check_package(data)
    return run_isolated(parser, data, *arguments)


def _true_suffix(suffix: str, data: bytes) -> str:
    """Standard input has no name, and records systems call their HTML and DOCX exports .doc."""
    if data.startswith(b"%PDF-"):
        return ".pdf"
    if data.startswith(b"\x1f\x8b"):
        return ".gz"
    if data[257:263] in (b"ustar\0", b"ustar "):
        return ".tar"
    if data.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise UnreadableError("it is encrypted; save a copy without the password")
        if _BY_SUFFIX.get(suffix) == "sheets":
            return suffix
        suffix = ".doc" if suffix in ("", ".docx", ".wps") else suffix
    if suffix in ("", ".doc", ".xls"):
        if data.startswith(b"PK\x03\x04"):
            return archives.package_suffix(data)
        if (
            data[:200]
            .lstrip(b"\xef\xbb\xbf \r\n")
            .lower()
            .startswith((b"<!doctype html", b"<html"))
        ):
            return ".html"
    if suffix == ".doc":
        raise UnreadableError("it is a legacy Word file (.doc); save it as .docx")
    # What follows the dot in "指南 v2.1" is no format.
    return (
        suffix if suffix[1:].isascii() and suffix[1:].isalnum() and not suffix[1:].isdigit() else ""
    )
