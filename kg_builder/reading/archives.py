"""ZIP, tar and gzip, unpacked in memory and within limits."""

import gzip
import io
import tarfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from kg_builder.errors import UnreadableError
from kg_builder.reading import limits
from kg_builder.reading.isolation import describe
from kg_builder.reading.litter import is_litter

SUFFIXES = (".zip", ".tar", ".gz", ".tgz")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@dataclass(frozen=True, slots=True)
class Member:
    key: str
    name: str
    data: bytes = b""
    error: str | None = None


class Allowance:
    """What one file may still expand to, through all the archives nested in it."""

    def __init__(self) -> None:
        self._bytes = limits.EXPANDED_BYTES
        self._members = limits.ARCHIVE_MEMBERS

    def spend(self, size: int, count: int = 1) -> None:
        self._bytes -= size
        self._members -= count
        if self._bytes < 0:
            most = limits.EXPANDED_BYTES // limits.MEGABYTE
            raise UnreadableError(f"it expands to more than {most} MB; unpack it first")
        if self._members < 0:
            raise UnreadableError(f"it has over {limits.ARCHIVE_MEMBERS:,} files; unpack it first")


def members(name: str, suffix: str, data: bytes, allowance: Allowance) -> Iterator[Member]:
    if suffix == ".zip":
        found = _zip_members(data, allowance)
    elif suffix == ".tar" or _gunzip(data, 262)[257:] == b"ustar":
        found = _tar_members(data, allowance)
    else:
        content = _gunzip(data, limits.FILE_BYTES + 1)
        allowance.spend(len(content))
        found = iter([Member("", name[:-3] if name.lower().endswith(".gz") else name, content)])
    seen: Counter[str] = Counter()
    for member in found:
        seen[member.key] += 1
        copy = seen[member.key]
        yield member if copy == 1 else replace(member, key=f"{member.key}~{copy}")
    if not seen:
        raise UnreadableError("it is empty: it holds no files")


def package_suffix(data: bytes) -> str:
    """Office files are ZIP archives too."""
    names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    return (
        ".docx"
        if "word/document.xml" in names
        else ".xlsx"
        if "xl/workbook.xml" in names
        else ".zip"
    )


def check_package(data: bytes) -> None:
    entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    Allowance().spend(sum(entry.file_size for entry in entries), len(entries))


def _gunzip(data: bytes, most: int) -> bytes:
    with gzip.open(io.BytesIO(data)) as stream:
        return stream.read(most)


def _zip_members(data: bytes, allowance: Allowance) -> Iterator[Member]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries = [(_zip_name(entry), entry) for entry in archive.infolist() if not entry.is_dir()]
    # zipfile reads no more than an entry declares, so the declared sizes can be trusted.
    allowance.spend(sum(entry.file_size for _, entry in entries), len(entries))
    names = {part for name, _ in entries for part in PurePosixPath(name).parts}
    for name, entry in sorted(entries, key=lambda named: named[0]):
        if _is_littered(name, names):
            continue
        member = Member(f"!{name}", name)
        if entry.flag_bits & _ENCRYPTED:
            yield replace(member, error="it is encrypted; unpack it with its password")
        elif entry.file_size > limits.FILE_BYTES:
            yield replace(member, error=limits.TOO_LARGE)
        else:
            try:
                with archive.open(entry) as stream:
                    member = replace(member, data=stream.read(entry.file_size + 1))
            except Exception as error:
                member = replace(member, error=describe(error))
            yield member


def _tar_members(data: bytes, allowance: Allowance) -> Iterator[Member]:
    with tarfile.open(fileobj=io.BytesIO(data), encoding="utf-8") as archive:
        entries = []
        for entry in archive:
            allowance.spend(entry.size)
            entries.append((_name(entry.name.encode("utf-8", "surrogateescape")), entry))
        names = {part for name, _ in entries for part in PurePosixPath(name).parts}
        # In stored order, since every step back would unpack the stream from its start.
        for name, entry in entries:
            if entry.isdir() or _is_littered(name, names):
                continue
            member = Member(f"!{name}", name)
            if entry.size > limits.FILE_BYTES:
                yield replace(member, error=limits.TOO_LARGE)
            elif entry.isfile() and (stream := archive.extractfile(entry)):
                yield replace(member, data=stream.read())
            else:
                yield replace(member, error="it is a link or a device; archive the file itself")


def _zip_name(entry: zipfile.ZipInfo) -> str:
    with suppress(UnicodeEncodeError):
        if not entry.flag_bits & _UTF8_NAME:
            return _name(entry.filename.encode("cp437"))
    return _name(entry.filename.encode())


def _name(raw: bytes) -> str:
    """Unmarked names are UTF-8 from macOS and Linux, and GBK from Chinese Windows."""
    try:
        name = raw.decode()
    except UnicodeDecodeError:
        name = raw.decode("gb18030", "backslashreplace")
    return name.replace("\\", "/").removeprefix("./")


def _is_littered(name: str, names: set[str]) -> bool:
    return any(part != ".." and is_litter(part, names) for part in PurePosixPath(name).parts)
