"""Masks names, addresses and numbers in patients' records, character for character."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from kg_builder import topics
from kg_builder.documents import Document, Part
from kg_builder.folding import fold
from kg_builder.records import any_of, is_record

MASK = "█"
Span = tuple[int, int]

_HAN = r"[\u3400-\u9fff]"
_LABELS = ("labels.names", "labels.people", "labels.addresses", "labels.numbers")
_FIELD = any_of(*_LABELS, "labels.fields", "sections.telling", "sections.shared")
_COLON = r"(?:[】\]]? ?[:：]|[】\]]| \|)\s?"
_GAP = rf"(?:{_COLON}|\s|[为是])?"
_ENDS = rf"(?={_FIELD}|(?!{_HAN}))"
_NAME = rf"{_HAN} ?{_HAN}{{1,3}}?(?:[·•]{_HAN}{{1,8}}?)*{_ENDS}"
_SURNAMED = rf"{any_of('labels.surnames')} ?{_HAN}{{1,2}}?"


def _label(words: str) -> str:
    """Forms space their labels out: 姓 名."""
    return re.sub(f"(?<={_HAN})(?={_HAN}(?![^\\[]*\\]))", " ?", any_of(words))


# In each, the one group that matches is the value.
_LABELLED = [
    re.compile(pattern)
    for pattern in (
        rf"{_label('labels.names')}{_GAP}(?!{_FIELD})"
        rf"({_NAME}|{_HAN}{{2,3}}|[A-Za-z]+(?:[ .'-][A-Za-z]+){{0,3}})",
        rf"{_label('labels.people')}{_COLON}(?!{_FIELD})({_SURNAMED}){_ENDS}",
        rf"患[者儿] ?({_SURNAMED})[，, ]{{1,2}}(?:[男女]|\d{{1,3}}岁)",
        rf"(?:{_label('labels.addresses')}{_GAP}|家住|现住(?![址院]))"
        rf"(?![:：]|{_FIELD}[:： ])((?:(?!{_FIELD}[:：]| {_FIELD})[^，,。；;|\n]){{2,60}})",
        rf"{_label('labels.numbers')}{_GAP}"
        r"([A-Za-z(（+]{0,6}\d(?:[\dA-Za-z/-]|[)）](?=\d)| (?=\d{3}))*)",
    )
]
_NUMBER = re.compile(rf"(?<![\dA-Za-z.])({any_of('unlabelled.numbers')})(?!\d)")
_TITLE = re.compile(rf"({_SURNAMED})(?:$|[\W\d_]|的?{any_of('sections.telling')}|的?病[历例])")
_TITLE_NUMBER = re.compile(r"\d{6,}")
_NOBODY = re.compile(any_of("labels.nobody"))
_PERSONAL = re.compile(rf"{any_of(*_LABELS, 'columns.personal')}$")
_OF_PATIENTS = re.compile(rf"{any_of('columns.patients')}$")


def masked(parts: Iterable[Part], all_records: bool = False) -> Iterator[Part]:
    """The parts, with records masked. One record in a table makes it a table of patients."""
    for _, group in groupby(parts, key=lambda part: part.key.partition("#")[0]):
        table = list(group)
        of_patients = all_records or any(map(_is_of_patient, table))
        yield from map(_mask_part, table) if of_patients else table


def _is_of_patient(part: Part) -> bool:
    return any(_OF_PATIENTS.search(fold(column)) for column, _ in part.metadata) or bool(
        part.document and is_record(part.document)
    )


def _mask_part(part: Part) -> Part:
    table, is_row, row = part.key.partition("#")
    identifier = row.rpartition("~")[0] or row
    personal = {v for column, v in part.metadata if v == identifier or _is_personal(column)}
    known = {fold(value) for value in personal}
    document = part.document
    if document:
        text = fold(document.text)
        spans = [*_labelled(text), *_in_columns(document), *_in_title(document)]
        known |= {text[start:end] for start, end in spans}
        document = _with_text(document, _mask(document.text, known, spans))
    metadata = tuple(
        (column, MASK * len(v) if v in personal else _mask(v, known, _labelled(fold(v))))
        for column, v in part.metadata
    )
    key = f"{table}#{hashlib.sha256(row.encode()).hexdigest()[:16]}" if is_row else part.key
    return replace(part, key=key, document=document, metadata=metadata)


def _is_personal(column: str) -> bool:
    return bool(_PERSONAL.search(fold(column).replace(" ", "")))


def _labelled(text: str) -> Iterator[Span]:
    for pattern in (*_LABELLED, _NUMBER):
        yield from (m.span(1) for m in pattern.finditer(text) if not _NOBODY.fullmatch(m[1]))


def _in_columns(document: Document) -> Iterator[Span]:
    """The cells under a header such as 姓名, in a table inside the document."""
    offset, columns = 0, set[int]()
    for block in document.blocks:
        cells = block.text.split(" | ") if block.kind == "row" else []
        if block.level == 0 or not cells:
            # In a form, 姓名 | 张三 | 性别 | 男, the first row is no header.
            is_header = not any(_labelled(fold(block.text)))
            columns = {
                index for index, cell in enumerate(cells) if is_header and _is_personal(cell)
            }
        else:
            start = offset
            for index, cell in enumerate(cells):
                if index in columns:
                    yield start, start + len(cell)
                start += len(cell) + len(" | ")
        offset += len(block.text) + 1


def _in_title(document: Document) -> Iterator[Span]:
    """A title has no label: 张三入院记录, or a row's title column."""
    if document.blocks[0].kind == "heading":
        title = fold(document.blocks[0].text)
        name = _TITLE.match(title)
        if name and not topics.parse_heading(name[1]).disease:
            yield name.span(1)
        yield from (number.span() for number in _TITLE_NUMBER.finditer(title))


def _mask(text: str, known: Iterable[str], spans: Iterable[Span]) -> str:
    """Masks the spans, and the known values wherever else they stand."""
    folded, characters = fold(text), list(text)
    values = {spelling for value in known for spelling in (value, value.replace(" ", ""))}
    again = [span for value in values if _is_distinctive(value) for span in _find(value, folded)]
    for start, end in (*spans, *again):
        characters[start:end] = MASK * (end - start)
    return "".join(characters)


def _find(value: str, text: str) -> Iterator[Span]:
    start = text.find(value)
    while start >= 0:
        yield start, start + len(value)
        start = text.find(value, start + len(value))


def _is_distinctive(value: str) -> bool:
    """Bed 12 must not mask every 12."""
    return len(value) >= (5 if value.isascii() else 2) and not _NOBODY.fullmatch(value)


def _with_text(document: Document, text: str) -> Document:
    blocks, offset = [], 0
    for block in document.blocks:
        blocks.append(replace(block, text=text[offset : offset + len(block.text)]))
        offset += len(block.text) + 1
    return Document(tuple(blocks))
