"""XML: an export of records, or else one document such as a JATS article or a CDA note."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from kg_builder.documents import Block, Columns, Part
from kg_builder.errors import UnreadableError
from kg_builder.reading.assembly import assemble
from kg_builder.reading.cleaning import superscript
from kg_builder.reading.grids import row_blocks
from kg_builder.reading.numbering import is_section_name
from kg_builder.reading.rows import row_parts
from kg_builder.reading.text import decode, text_blocks
from kg_builder.reading.words import TEXT_COLUMNS, TEXT_PART_COLUMNS, fold

_TITLES = {"title", "article-title", "articletitle", "heading", "标题"}
_PARAGRAPHS = {"p", "para", "paragraph", "段落"}
_ITEMS = {"li", "item", "list-item", "listitem"}
_SECTIONS = {"sec", "section", "chapter", "章", "节", "章节"}
_SKIPPED = {"ref-list", "referencelist", "contrib-group", "journal-meta", "script", "style"}


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    try:
        root = ElementTree.fromstring(decode(data).lstrip())
    except ElementTree.ParseError as error:
        raise UnreadableError(f"it is not valid XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if rows := _records(root, columns):
        yield from row_parts(rows, columns)
    else:
        yield assemble(_blocks(root, 1))


def _records(parent: Element, columns: Columns) -> list[dict[str, str]]:
    """Rows, if the file is nothing but like elements that have a text field."""
    if len({child.tag for child in parent}) != 1 or fold(parent[0].tag) in _SECTIONS | _PARAGRAPHS:
        return []
    if (parent.text or "").strip() or any((child.tail or "").strip() for child in parent):
        return []
    if not any(len(child) or child.attrib for child in parent):
        return []
    rows = [_fields(child) for child in parent]
    names = {fold(name) for row in rows for name in row}
    if len(parent) == 1 and (inner := _records(parent[0], columns)):
        return inner
    if columns.text:
        return rows if names & set(map(fold, columns.text)) else []
    is_flat = all(len(field) == 0 for child in parent for field in child)
    has_text = any(name in TEXT_COLUMNS or name in TEXT_PART_COLUMNS for name in names)
    return rows if has_text and (is_flat or len(rows) > 1) else []


def _fields(record: Element) -> dict[str, str]:
    fields = dict(record.attrib)
    for field in record:
        lines = (block.text for block in _content(field, 1))
        fields[field.tag] = "\n".join([fields.get(field.tag, ""), *lines]).strip()
    if own := "".join([record.text or "", *(field.tail or "" for field in record)]).strip():
        fields["text"] = f"{own}\n{fields.get('text', '')}"
    return fields


def _blocks(element: Element, level: int) -> Iterator[Block]:
    tag = fold(element.tag)
    if tag in _SKIPPED:
        return
    if tag in _TITLES:
        yield Block("heading", _inline(element), max(level - 1, 1))
    elif tag in _ITEMS and all(fold(child.tag) in _PARAGRAPHS for child in element):
        yield Block("item", _inline(element), 1)
    elif tag == "table" and (rows := list(element.iter("tr"))):
        yield from (Block("paragraph", _inline(caption)) for caption in element.iter("caption"))
        yield from row_blocks([_inline(cell) for cell in row] for row in rows)
    else:
        name = element.get("title") or element.get("name") or ""
        if name := (name if tag in _SECTIONS else element.tag * is_section_name(element.tag)):
            yield Block("heading", name, max(level, 2))
        is_titled = bool(name) or level == 1 or any(fold(c.tag) in _TITLES for c in element)
        yield from _content(element, level + is_titled)


def _content(element: Element, level: int) -> Iterator[Block]:
    is_mixed = any((text or "").strip() for text in [element.text, *(c.tail for c in element)])
    if is_mixed or fold(element.tag) in _PARAGRAPHS:
        yield from text_blocks(_inline(element))
    else:
        for child in element:
            yield from _blocks(child, level)


def _inline(element: Element) -> str:
    pieces = [element.text or ""]
    for child in element:
        text = _inline(child)
        if child.tag == "sup" or child.get("ref-type") == "bibr":
            text = superscript("".join(pieces[-3:]), text)
        elif child.tag == "br" or fold(child.tag) in _PARAGRAPHS | _ITEMS | _TITLES:
            text = f"\n{text}\n"
        pieces += [text, child.tail or ""]
    return "".join(pieces)
