"""The steps from any reader's raw blocks to a document."""

from collections.abc import Iterable

from kg_builder.documents import Block, Document, Part
from kg_builder.reading import limits
from kg_builder.reading.cleaning import close_gaps, tidy, without_apparatus
from kg_builder.reading.dates import find_date
from kg_builder.reading.glued import unglue
from kg_builder.reading.outline import outline
from kg_builder.reading.wrapping import mend


def assemble(raw: Iterable[Block]) -> Part:
    blocks = [Block(b.kind, text, b.level, b.page) for b in raw if (text := tidy(b.text))]
    if sum(len(block.text) for block in blocks) > limits.DOCUMENT_CHARACTERS:
        return Part("", error=f"it has over {limits.DOCUMENT_CHARACTERS:,} characters; split it")
    outlined = outline(unglue(mend(list(without_apparatus(blocks)))))
    body = tuple(Block(b.kind, close_gaps(b.text), b.level, b.page) for b in outlined)
    if not body:
        cause = "only references, page numbers or the like" if blocks else "no text"
        return Part("", error=f"it is empty: it holds {cause}")
    return Part("", Document(body), date=find_date(blocks))
