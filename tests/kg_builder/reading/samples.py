"""Builds the small files that the readers' tests read."""

import io
import re
import tarfile
import zipfile
from collections.abc import Mapping, Sequence

import openpyxl  # type: ignore[import-untyped]

from kg_builder.documents import Columns, Part
from kg_builder.reading import read_bytes


def parts(name: str, content: str | bytes, columns: Columns | None = None) -> dict[str, Part]:
    data = content.encode() if isinstance(content, str) else content
    found = list(read_bytes(name, data, columns or Columns()))
    assert len({part.key for part in found}) == len(found)
    return {part.key: part for part in found}


def sketch(part: Part) -> list[str]:
    """A document's blocks as short strings: "## heading", "- item", "0| header row", "text"."""
    assert part.document, part.error
    return [
        {
            "heading": "#" * block.level + " ",
            "item": "-" * block.level + " ",
            "row": f"{block.level}| ",
            "paragraph": "",
        }[block.kind]
        + block.text
        for block in part.document.blocks
    ]


def read(name: str, content: str | bytes) -> list[str]:
    (part,) = parts(name, content).values()
    return sketch(part)


def error(name: str, content: str | bytes, columns: Columns | None = None) -> str:
    (part,) = parts(name, content, columns).values()
    assert part.document is None
    assert part.error
    return part.error


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files: Mapping[str, str]) -> bytes:
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
    return stream.getvalue()


def workbook(**sheets: Sequence[Sequence[object]]) -> bytes:
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def text_at(x: float, y: float, text: str, size: float = 10, turn: str = "1 0 0 1") -> str:
    """Draws square characters at a distance from the top left of an A4 page."""
    return f"BT /Song {size} Tf {turn} {x} {842 - y} Tm «{text}» Tj ET\n"


def column(x: float, y: float, text: str, width: int, size: float = 10) -> str:
    """Sets each line of `text` as a paragraph, `width` characters to the line."""
    lines = [p[at : at + width] for p in text.split("\n") for at in range(0, len(p), width)]
    return "".join(text_at(x, y + 1.6 * size * at, line, size) for at, line in enumerate(lines))


def pdf(*pages: str, trailer: str = "") -> bytes:
    """Every character is drawn as an M, and mapped to its own code in the text layer."""
    drawn = re.compile("«(.*?)»")
    codes = {c: f"{n:02x}" for n, c in enumerate(set("".join(drawn.findall("".join(pages)))), 33)}
    mapping = "".join(f"<{code}> <{ord(c):04x}>\n" for c, code in codes.items())
    fonts = (
        "/Latin << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
        " /Song << /Type /Font /Subtype /Type1 /BaseFont /Square /ToUnicode 3 0 R /FirstChar 33"
        f" /LastChar 255 /Widths [{'1000 ' * 223}]"
        f" /Encoding << /Differences [33 {'/M' * 223}] >> >>"
    )
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)}"
        f" /Resources << /Font << {fonts} >> >> >>",
        _stream(f"{len(codes)} beginbfchar\n{mapping}endbfchar"),
    ]
    for at, page in enumerate(pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {5 + 2 * at} 0 R >>",
            _stream(drawn.sub(lambda text: f"<{''.join(codes[c] for c in text[1])}>", page)),
        ]
    body, index = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{body}xref\n0 {size}\n{index}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\n"
        f"startxref\n{len(body)}\n%%EOF"
    ).encode()


def _stream(content: str) -> str:
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"
