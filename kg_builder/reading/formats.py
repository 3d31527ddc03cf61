"""Chooses a reader by a file's name and first bytes."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from kg_builder.documents import Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading import limits

TOO_LARGE = f"it is larger than {limits.FILE_BYTES // limits.MEGABYTE} MB; split it"


def read_bytes(name: str, data: bytes, columns: Columns = Columns()) -> Iterator[Part]:  # noqa: B008
    from kg_builder.reading.assembly import assemble
    from kg_builder.reading.json import json_parts
    from kg_builder.reading.markdown import markdown_blocks
    from kg_builder.reading.text import decode, text_blocks

    suffix = PurePosixPath(name).suffix.lower()
    try:
        if suffix in (".json", ".jsonl"):
            yield from json_parts(decode(data), columns)
        elif suffix == ".md":
            yield assemble(markdown_blocks(decode(data)))
        elif suffix in ("", ".txt"):
            yield assemble(text_blocks(decode(data)))
        else:
            yield Part("", error=f"{suffix} files are not supported")
    except UnreadableError as error:
        yield Part("", error=str(error))
