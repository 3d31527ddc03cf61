"""Markdown, read as the HTML it stands for, since converters mix the two."""

import re
from collections.abc import Iterator

import pyromark
from selectolax.lexbor import LexborHTMLParser

from kg_builder.documents import Block, Columns, Part
from kg_builder.reading.assembly import assemble
from kg_builder.reading.html import body_blocks
from kg_builder.reading.text import decode

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n(?:[ -] .*\n)*)+)---\n")
_TITLE = re.compile(r"^title: *[\"']?(.*?)[\"']?$", re.M)
_FORMULA = re.compile(r"\$\$?([^$\n\u4e00-\u9fff]{1,300})\$\$?(?: {1,2}(?=-))?")
# "[注意]: 孕妇禁用" would be taken for a link's definition, and not shown.
_NOT_A_LINK = re.compile(r"^ {0,3}\[(?=[^\]\n]{1,100}\]:(?! *<?(?:https?:|[#/.])))", re.M)
_TABLE = re.compile(r"^(\|.*\|) *\n(\|[-:| ]+\|) *\n((?:\|.*\n)+)", re.M)
# Converters also put a space after every hyphen: "BCL- 2".
_LOOSE_HYPHEN = re.compile(r"- (?<=[A-Za-z\d+α-ω]- )(?=\w)")
_COMMAND = re.compile(r"\\([A-Za-z]+|.)")
_SYMBOLS = {
    "sim": "~", "times": "×", "geq": "≥", "geqslant": "≥", "ge": "≥", "leq": "≤", "leqslant": "≤",
    "le": "≤", "pm": "±", "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "kappa": "κ",
    "lambda": "λ", "mu": "μ", "circ": "°", "cdot": "·", "bullet": "·", "rightarrow": "→", "%": "%",
}  # fmt: skip


def read(data: bytes, columns: Columns) -> Iterator[Part]:
    yield assemble(_blocks(decode(data)))


def _blocks(source: str) -> list[Block]:
    source = "\n".join(source.splitlines()) + "\n"
    title = None
    if front := _FRONT_MATTER.match(source):
        source, title = source[front.end() :], _TITLE.search(front[1])
    source = _LOOSE_HYPHEN.sub("-", _FORMULA.sub(_plain_formula, source))
    if "]:" in source:
        source = re.sub(r"\[\^\w+\](?!:)", "", _NOT_A_LINK.sub(r"\\[", source))
    html = _PARSER.html(_TABLE.sub(_widened, source))
    # CommonMark leaves **症状：**头痛 alone, because no space follows the closing stars.
    html = re.sub(r"\*\*([^*\n]{1,200})\*\*", r"\1", html)
    html = html.replace("&amp;lt;", "&lt;").replace("&amp;gt;", "&gt;")  # escaped twice
    blocks = body_blocks(LexborHTMLParser(html), keep_lines=True)
    if title and not any(block.kind == "heading" and block.level == 1 for block in blocks):
        return [Block("heading", title[1], 1), *blocks]
    return blocks


def _widened(table: re.Match[str]) -> str:
    """The parser would discard the cells of a row that is longer than the header."""
    extra = max(row.count("|") for row in table[3].splitlines()) - table[2].count("|")
    return f"{table[1]}{' |' * extra}\n{table[2]}{'-|' * extra}\n{table[3]}"


def _plain_formula(formula: re.Match[str]) -> str:
    """PDF converters write every dose and percentage as TeX."""
    tex = formula[1]
    text = _COMMAND.sub(lambda command: _SYMBOLS.get(command[1], ""), tex)
    text = re.sub(r"[{}_\s]|\^(?=\{?[°\[+-])", "", text)
    return text.replace("<", "&lt;").replace("*", r"\*")
