"""PDF: each page's text layer, or OCR where it has none that can be trusted."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from kg_builder.documents import Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading import limits
from kg_builder.reading.assembly import assemble
from kg_builder.reading.cleaning import superscript
from kg_builder.reading.layout import Run, reading_order
from kg_builder.reading.legibility import is_garbled
from kg_builder.reading.printed import printed_blocks

_INSTALL = "install the ocr extra (pip install '.[ocr]')"
# Founder's typesetting system, which most Chinese journals use, gives these private codes.
_PRIVATE = str.maketrans({"\U001001b0": ".", "\U001001b3": "'", "\ue010": ".", "\ue011": "-"})
_BOLD_FONT = re.compile(rb"bold|hei|black", re.I)


@dataclass(frozen=True, slots=True)
class _Glyph:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool


def read(data: bytes, columns: Columns) -> Iterator[Part | None]:
    with _open(data) as document:
        if len(document) > limits.PAGES:
            raise UnreadableError(f"it has more than {limits.PAGES:,} pages; split it")
        pages, scans = [], []
        for page in document:
            pages.append(list(_runs(_glyphs(page))))
            scans.append(_is_picture(page, is_blank=not pages[-1]))
            page.close()
            yield None
        texts = ["".join(run.text for run in runs) for runs in pages]
        scanned = "".join(text for text, is_scan in zip(texts, scans, strict=True) if is_scan)
        is_misread = is_garbled(scanned, is_scan=True)
        garbled = [at for at, t in enumerate(texts) if is_garbled(t) or (is_misread and scans[at])]
        unread = sorted(
            {*garbled, *(at for at, t in enumerate(texts) if scans[at] and len(t) < 30)}
        )
        if unread and find_spec("rapidocr"):
            from kg_builder.reading.ocr import recognise

            while unread:
                at = unread.pop()
                pages[at] = yield from recognise(document[at])
    cause = "its text layer is garbled" if garbled else "it is scanned and has no text layer"
    # A picture on the cover should not cost a whole book, but is reported.
    if len(unread) > len(pages) / 10:
        raise UnreadableError(f"{cause} ({len(unread)} of {len(pages)} pages); {_INSTALL}")
    readable = [[] if at in unread else runs for at, runs in enumerate(pages)]
    yield assemble(printed_blocks(list(reading_order(readable))))
    if unread:
        numbers = ", ".join(str(at + 1) for at in unread[:20])
        yield Part("#scans", error=f"{cause} on page {numbers}; the rest was read; {_INSTALL}")


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("it is encrypted; save a copy without the password") from error
        raise


def _is_picture(page: pdfium.PdfPage, is_blank: bool) -> bool:
    """Whether images cover the page, or its letters were turned into outlines."""
    covered = 0.0
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        covered += (right - left) * (top - bottom)
    if is_blank and (covered or sum(1 for _ in page.get_objects()) > 20):
        return True
    return bool(covered > 0.6 * math.prod(page.get_size()))


def _glyphs(page: pdfium.PdfPage) -> Iterator[_Glyph]:
    layer = page.get_textpage()
    handle, box, matrix = layer.raw, raw.FS_RECTF(), raw.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()
    font = ctypes.create_string_buffer(128)
    source, size, is_bold, (cos, sin) = None, 1.0, False, (1.0, 0.0)
    last: _Glyph | None = None
    for at in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, at)
        if code in (10, 13):
            continue
        if code == 32 and raw.FPDFText_IsGenerated(handle, at):
            # PDFium's guess at a gap is good between Latin words, and wrong in justified Chinese.
            beside = (raw.FPDFText_GetUnicode(handle, at + step) for step in (-1, 1))
            if last and all(64 < letter < 123 for letter in beside):
                yield replace(last, text=" ", left=last.right)
            continue
        piece = raw.FPDFText_GetTextObject(handle, at)
        owner = ctypes.cast(piece, ctypes.c_void_p).value
        if owner != source:
            source = owner
            raw.FPDFText_GetMatrix(handle, at, matrix)
            size = abs(raw.FPDFText_GetFontSize(handle, at)) * math.hypot(matrix.c, matrix.d)
            angle = math.atan2(matrix.b, matrix.a)
            cos, sin = math.cos(angle), math.sin(angle)
            raw.FPDFText_GetFontInfo(handle, at, font, len(font), None)
            # Word emboldens a font that has no bold face by stroking its outlines.
            is_stroked = (
                raw.FPDFTextObj_GetTextRenderMode(piece) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
            )
            is_bold = is_stroked or _BOLD_FONT.search(font.value) is not None
        if min(abs(cos), abs(sin)) > 0.25 or size <= 0:
            continue  # a watermark across the page
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        raw.FPDFText_GetLooseCharBox(handle, at, box)
        # Along and across the writing, so that a table set sideways reads like any other.
        left, baseline = x.value * cos + y.value * sin, x.value * sin - y.value * cos
        width = box.right - box.left if abs(cos) > abs(sin) else box.top - box.bottom
        turn = round(math.atan2(sin, cos) / (math.pi / 2)) % 4
        text = "-" if code == 2 else chr(code) if 0 < code < 0x110000 else "\ufffd"
        last = _Glyph(text, left, left + width, baseline + turn * 100_000, size, is_bold)
        yield last
    layer.close()


def _runs(glyphs: Iterator[_Glyph]) -> Iterator[Run]:
    run: list[_Glyph] = []
    for glyph in glyphs:
        if run:
            last = run[-1]
            size = max(glyph.size, last.size)
            is_near = -size < glyph.left - last.right < 0.9 * size
            if not is_near or abs(glyph.baseline - last.baseline) > 0.6 * size:
                yield from _run(run)
                run = []
        run.append(glyph)
    yield from _run(run)


def _run(glyphs: list[_Glyph]) -> Iterator[Run]:
    inked = [glyph for glyph in glyphs if not glyph.text.isspace()]
    if not inked:
        return
    main = sorted(inked, key=lambda glyph: glyph.size)[len(inked) * 3 // 4]
    text = raised = ""
    for before, glyph in zip([glyphs[0], *glyphs], glyphs, strict=False):
        if glyph.size < 0.85 * main.size and main.baseline - glyph.baseline > 0.2 * main.size:
            raised += glyph.text
            continue
        text += superscript(text, raised)
        raised = ""
        is_apart = (
            glyph.left - before.right
            > (0.2 if text[-1:].isascii() and glyph.text.isascii() else 0.6) * main.size
        )
        text += " " * is_apart + glyph.text
    text += superscript(text, raised)
    # PDFium gives characters beyond the Basic Multilingual Plane as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_PRIVATE)
    is_bold = sum(glyph.is_bold for glyph in inked) > 0.7 * len(inked)
    yield Run(text, inked[0].left, inked[-1].right, main.baseline, main.size, is_bold)
