"""DOCX. Walks the XML, as python-docx's paragraphs omit tracked insertions and content controls."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from kg_builder.documents import Block, Columns, Part
from kg_builder.reading.assembly import assemble
from kg_builder.reading.cleaning import superscript
from kg_builder.reading.grids import row_blocks

Element = Any  # lxml's, which has no types
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_GONE = {_FALLBACK, qn("w:del"), qn("w:moveFrom"), qn("w:rt")}
_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_HAN_DIGITS = "〇一二三四五六七八九"


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    document = docx.Document(io.BytesIO(data))
    parts = {
        link.reltype.rpartition("/")[2]: parse_xml(link.target_part.blob)
        for link in document.part.rels.values()
        if link.reltype.endswith(("/numbering", "/footnotes", "/endnotes"))
    }
    reader = _Reader(document.styles.element, parts.pop("numbering", None))
    yield assemble(
        b for root in (document.element.body, *parts.values()) for b in reader.blocks(root)
    )


def _value(element: Element, path: str) -> str | None:
    found = element.find("/".join(map(qn, path.split("/"))))
    return None if found is None else str(found.get(qn("w:val"), ""))


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, through whatever wraps them."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _GONE:
            yield from _find(child, *tags)


def _text(paragraph: Element) -> str:
    pieces: list[str] = []
    for run in _find(paragraph, qn("w:r")):
        text = "".join(
            "".join(t.text or "" for t in _find(child, qn("w:t")))
            if child.tag == qn("w:ruby")
            else (child.text or "")
            if child.tag == qn("w:t")
            else _CHARACTERS.get(child.tag, "")
            for child in run
        )
        if _value(run, "w:rPr/w:vertAlign") == "superscript":
            text = superscript("".join(pieces[-3:]), text)
        pieces.append(text)
    return "".join(pieces)


class _Reader:
    def __init__(self, styles: Element, numbering: Element | None) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in styles}
        self._lists: dict[str, dict[int, Element]] = {}
        self._counts: dict[str, dict[int, int]] = {}
        if numbering is not None:
            shapes = {
                shape.get(qn("w:abstractNumId")): {
                    int(level.get(qn("w:ilvl"))): level for level in shape.findall(qn("w:lvl"))
                }
                for shape in numbering.findall(qn("w:abstractNum"))
            }
            for entry in numbering.findall(qn("w:num")):
                shape = shapes.get(_value(entry, "w:abstractNumId"), {})
                self._lists[entry.get(qn("w:numId"))] = shape
        self._title_levels = 0

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in _find(parent, qn("w:p"), qn("w:tbl")):
            if element.tag == qn("w:tbl"):
                yield from self._table(element)
                continue
            yield from self._paragraph(element)
            for box in _find(element, qn("w:txbxContent")):
                yield from self.blocks(box)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        style = self._styles.get(_value(paragraph, "w:pPr/w:pStyle") or "")
        name = "" if style is None else (_value(style, "w:name") or "").lower()
        if name.startswith("toc ") or not (text := _text(paragraph)).strip():
            return
        depth = int(self._setting(paragraph, "w:numPr/w:ilvl") or 0)
        mark = self._mark(self._setting(paragraph, "w:numPr/w:numId") or "", depth)
        named = re.fullmatch(r"heading ([1-9])", name)
        rank = int(named[1]) if named else int(self._setting(paragraph, "w:outlineLvl") or 9) + 1
        if name == "title":
            self._title_levels = 1
            yield Block("heading", text, 1)
        elif rank <= 9 and "。" not in text[:-1] and len(text) <= 80:
            yield Block("heading", (mark or "") + text, rank + self._title_levels)
        elif mark is not None:
            listed = re.fullmatch(r"list \w+ (\d)", name)
            yield Block("item", mark + text, int(listed[1]) if listed else depth + 1)
        else:
            yield from (Block("paragraph", line) for line in text.split("\n"))

    def _setting(self, paragraph: Element, path: str) -> str | None:
        """A paragraph's property, or the one that its style inherits."""
        source, parent = paragraph, _value(paragraph, "w:pPr/w:pStyle")
        for _ in range(10):
            if (value := _value(source, f"w:pPr/{path}")) is not None:
                return value
            if not parent or (source := self._styles.get(parent)) is None:
                break
            parent = _value(source, "w:basedOn")
        return None

    def _mark(self, list_id: str, depth: int) -> str | None:
        """The number that Word would show, which is not in the text; "" for a bullet."""
        levels = self._lists.get(list_id, {})
        if depth not in levels:
            return None
        if _value(levels[depth], "w:numFmt") == "bullet":
            return ""
        counts = {d: n for d, n in self._counts.get(list_id, {}).items() if d <= depth}
        counts[depth] = counts.get(depth, int(_value(levels[depth], "w:start") or 1) - 1) + 1
        self._counts[list_id] = counts

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            form = _value(levels.get(at, levels[depth]), "w:numFmt") or ""
            return _numeral(counts.get(at, 1), form)

        mark = re.sub(r"%(\d)", number, _value(levels[depth], "w:lvlText") or "")
        return mark if mark.endswith(("、", "）")) else f"{mark} "

    def _table(self, table: Element) -> Iterator[Block]:
        rows = [list(_find(row, qn("w:tc"))) for row in _find(table, qn("w:tr"))]
        if len(rows) < 2 or max(map(len, rows)) < 2:  # a frame around text
            yield from (block for row in rows for cell in row for block in self.blocks(cell))
            return
        grid: list[list[str]] = []
        for row in rows:
            cells: list[str] = []
            for cell in row:
                text = " ".join(block.text for block in self.blocks(cell))
                if _value(cell, "w:tcPr/w:vMerge") in ("", "continue") and grid and not text:
                    text = "".join(grid[-1][len(cells) : len(cells) + 1])
                cells += [text, *[""] * (min(int(_value(cell, "w:tcPr/w:gridSpan") or 1), 50) - 1)]
            grid.append(cells)
        yield from row_blocks(grid)


def _numeral(number: int, form: str) -> str:
    if not (form.startswith(("chinese", "japanese", "taiwanese", "ideograph")) and number < 100):
        return str(number)
    tens, ones = divmod(number, 10)
    return _HAN_DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + _HAN_DIGITS[ones] * (ones > 0)
