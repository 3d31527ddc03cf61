"""Files that come as a stream, and are known by name and content instead of by a path.

An upload's id stands wherever a path does. Its bytes may be an unmasked record, so they are kept
only until it has been ingested without a failure.
"""

import hashlib
import re
import tempfile
from pathlib import Path
from typing import IO

from kg_builder.errors import KgError
from kg_builder.reading import limits
from kg_builder.settings import Settings

_PREFIX = re.compile("upload:([0-9a-f]{32})/")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST_NAME = 255


def keep(settings: Settings, name: str, stream: IO[bytes], subfolder: str = "") -> str:
    """Returns the upload's id. The name is part of that alone, never of a path."""
    name = _UNPRINTABLE.sub("", name).replace("\\", "/")[-_LONGEST_NAME:].strip("/ ") or "upload"
    digest, kept = hashlib.sha256(name.encode() + b"\0"), folder(settings) / subfolder
    for private in (settings.graph_file.parent, folder(settings), kept):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kept) as drafts:
        draft = Path(drafts, "draft")
        with draft.open("wb") as file:
            while chunk := stream.read(limits.MEGABYTE):
                digest.update(chunk)
                file.write(chunk)
                if file.tell() > limits.FILE_BYTES:
                    raise KgError(f"{name}: {limits.TOO_LARGE}")
        id_ = f"upload:{digest.hexdigest()[:32]}/{name}"
        draft.replace(kept / path(settings, id_).name)
    return id_


def is_upload(source: object) -> bool:
    return isinstance(source, str) and bool(_PREFIX.match(source))


def shown(source: str) -> str:
    """An upload's own name, with its member or row; any other source as it is."""
    return source.partition("/")[2] if is_upload(source) else source


def folder(settings: Settings) -> Path:
    return settings.graph_file.with_name("uploads")


def path(settings: Settings, id_: str) -> Path:
    match = _PREFIX.match(id_)
    assert match
    return folder(settings) / match[1]


def discard(settings: Settings, id_: str) -> None:
    path(settings, id_).unlink(missing_ok=True)
