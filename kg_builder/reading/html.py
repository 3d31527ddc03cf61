"""HTML: saved pages, Word's exports, and rendered Markdown."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kg_builder.documents import Block, BlockKind, Columns, Part
from kg_builder.reading.assembly import assemble
from kg_builder.reading.cleaning import superscript
from kg_builder.reading.grids import row_blocks
from kg_builder.reading.numbering import is_section_name
from kg_builder.reading.text import decode
from kg_builder.reading.wrapping import join, unwrap, wrap_width

_UNSEEN = (
    "script, style, noscript, template, svg, iframe, select, button, nav, rt, rp, del, [hidden],"
    " [role=navigation], [role=banner], [role=contentinfo], [role=search], body > footer,"
    " [style*='display:none'], [style*='display: none']"
)
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|menu|breadcrumbs?|sidebar|footer|toc|share|cookie)(?:$|[\s_-])",
    re.I,
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd",
    "details", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header",
    "hr", "li", "main", "ol", "p", "pre", "section", "summary", "table", "tbody", "td", "tfoot",
    "th", "thead", "tr", "ul",
}  # fmt: skip
# In a paragraph too short to show its width, a line of about this many columns counts as full.
_LINE = 60
_BREAK = "\u2028"
_NOT_WORDS = re.compile(r"[\W_]+")


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    yield assemble(_page_blocks(decode(data)))


def _page_blocks(source: str) -> list[Block]:
    page = LexborHTMLParser(source)
    title = page.css_first("head > title")
    blocks = body_blocks(page, keep_lines=False)
    if title and blocks and not any(b.kind == "heading" and b.level == 1 for b in blocks):
        name = re.split(r" [-–|] |[_|]", title.text())[0].strip()
        if not name.isascii() and name != blocks[0].text.strip():
            return [Block("heading", name, 1), *blocks]
    return blocks


def body_blocks(page: LexborHTMLParser, keep_lines: bool) -> list[Block]:
    """With `keep_lines`, a line break in the source may end a paragraph, as in plain text."""
    if page.body is None:
        return []
    furniture = [
        node
        for node in page.body.css("footer, aside, div[id], div[class], ul[id], ul[class]")
        if (node.tag == "footer" or _FURNITURE.search(f"{node.id} {node.attrs.get('class')}"))
        # A wrapper such as "has-sidebar" holds the article itself.
        and node.css_first("h1, main, article") is None
        and "。" not in node.text()
    ]
    for node in [*page.body.css(_UNSEEN), *furniture]:
        node.decompose(recursive=False)
    walk = _Walk(keep_lines)
    walk.block(page.body, "paragraph", 0)
    match walk.blocks:
        # A browser's title bar, saved as text: "哮喘 - 呼吸科 - 某网站".
        case [Block("paragraph", bar), Block("heading", title), *_] if (
            f"{title} - " in bar and "。" not in bar
        ):
            return walk.blocks[1:]
    return walk.blocks


class _Walk:
    def __init__(self, keep_lines: bool) -> None:
        self.blocks: list[Block] = []
        self._keep_lines = keep_lines
        self._pieces: list[str] = []
        self._linked: list[str] = []
        self._jumps = False
        self._is_introduced = False
        self._mark = ""
        self._depth = 0

    def block(self, node: LexborNode, kind: BlockKind, level: int) -> None:
        self._children(node, kind, level)
        self._flush(kind, level)

    def _children(self, parent: LexborNode, kind: BlockKind, level: int) -> None:
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text":
                text = node.text_content or ""
                if self._pieces or not text.isspace():
                    self._pieces.append(text)
            elif tag in _BLOCKS:
                self._flush(kind, level)
                self._element(node, tag, kind, level)
            elif tag == "br":
                self._pieces.append(" " if kind == "heading" else _BREAK)
            elif tag == "sup":
                self._pieces.append(superscript("".join(self._pieces[-3:]), node.text()))
            else:
                if tag == "a" and "href" in node.attrs:
                    self._linked.append(node.text())
                    self._jumps |= (node.attrs["href"] or "").startswith("#")
                self._children(node, kind, level)

    def _element(self, node: LexborNode, tag: str, kind: BlockKind, level: int) -> None:
        if tag in _HEADINGS:
            self.block(node, "heading", _HEADINGS[tag])
        elif tag in ("ul", "ol"):
            self._list(node, is_ordered=tag == "ol")
        elif tag == "li":
            self.block(node, "item", max(self._depth, 1))
        elif tag == "pre":
            self._pieces.append(node.text().replace("\n", _BREAK))
            self._flush(kind, level)
        elif tag == "table" and (rows := list(_rows(node))) and _is_data(node, rows):
            self.blocks += (Block("paragraph", c.text()) for c in node.css("caption"))
            self.blocks += row_blocks(self._grid(rows))
        else:
            self.block(node, kind, level)

    def _list(self, node: LexborNode, is_ordered: bool) -> None:
        self._depth += 1
        number = _integer(node, "start")
        for child in node.iter(include_text=True):
            if child.tag == "li":
                # The outline decides whether "1. 病因" is an item or a heading.
                self._mark = f"{number}. " if is_ordered else ""
                number += 1
            if child.tag == "-text":
                self._pieces += (child.text_content or "").split()
            else:
                self._element(child, child.tag or "", "item", self._depth)
        self._flush("item", self._depth)
        self._mark = ""
        self._depth -= 1

    def _grid(self, rows: list[list[LexborNode]]) -> Iterator[list[str]]:
        """A cell that spans rows is repeated in each, so that every row reads by itself."""
        spanning: dict[int, tuple[str, int]] = {}
        for at, row in enumerate(rows):
            cells = {column: text for column, (text, end) in spanning.items() if at < end}
            column = 0
            for cell in row:
                while column in cells:
                    column += 1
                cells[column] = self._cell(cell)
                if cell.attributes:
                    spanning[column] = (cells[column], at + _integer(cell, "rowspan"))
                    column += min(_integer(cell, "colspan"), 50) - 1
                column += 1
            yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]

    def _cell(self, cell: LexborNode) -> str:
        only = cell.first_child
        if only is None or (only.next is None and only.is_text_node):
            return join(map(str.strip, cell.text().split("\n")))
        inner = _Walk(self._keep_lines)
        inner.block(cell, "row", 0)
        return " ".join(block.text for block in inner.blocks)

    def _flush(self, kind: BlockKind, level: int) -> None:
        if not self._pieces:
            return
        text, linked = "".join(self._pieces), "".join(self._linked)
        is_content = kind in ("heading", "row") or (self._is_introduced and not self._jumps)
        self._pieces, self._linked, self._jumps = [], [], False
        if not text.strip() or (linked and not is_content and _is_navigation(text, linked)):
            return
        if kind != "item":
            # Links listed under 并发症 or after a colon are the content, and no menu.
            self._is_introduced = is_section_name(text) or text.rstrip().endswith(("：", ":"))
        for line in (self._mark + text.strip()).split(_BREAK):
            if "\n" not in line:
                self.blocks.append(Block(kind, line, level))
                continue
            lines = [piece.strip() for piece in line.split("\n")]
            is_kept = self._keep_lines and kind != "heading"
            paragraphs = unwrap(lines, wrap_width(lines) or _LINE) if is_kept else [join(lines)]
            self.blocks += (Block(kind, paragraph, level) for paragraph in paragraphs)
        self._mark = ""


def _is_navigation(text: str, linked: str) -> bool:
    return "。" not in text and _NOT_WORDS.sub("", text) == _NOT_WORDS.sub("", linked)


def _integer(node: LexborNode, attribute: str) -> int:
    value = node.attrs.get(attribute) or ""
    return max(int(value), 1) if value.isdecimal() and len(value) < 4 else 1


def _rows(table: LexborNode) -> Iterator[list[LexborNode]]:
    for group in table.iter():
        for row in group.iter():
            if row.tag == "tr":
                yield [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _is_data(table: LexborNode, rows: list[list[LexborNode]]) -> bool:
    """Older sites lay out whole pages in tables."""
    is_grid = len(rows) > 1 and max(map(len, rows)) > 1
    return is_grid and len(table.css("table, h1, h2, h3")) == 1  # the table itself
