"""Package inserts, whose sections say what the names in them are to the drug.

The model knows diseases only, and would list side effects as signs of the disease treated. So it
only finds the names here; the section gives the predicate.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from extractors.triples import Mention, likeliest
from kg_builder import topics
from kg_builder.assertion import Verdict, assess
from kg_builder.documents import Document
from kg_builder.folding import fold
from kg_builder.lines import Excerpt, Line, read_lines
from kg_builder.passages import Passage, cut_section

TREATS = "药物治疗"
DRUG_TYPE = "药物"
_LISTS = (TREATS, "禁忌")  # short sections, to which some makers append warnings
_MIN_SECTIONS = 4

_WORDS = tomllib.loads((files("kg_builder") / "words/inserts.toml").read_text("utf-8"))
PREDICATES: tuple[str, ...] = tuple(_WORDS["rules"])
_RE = {
    key: re.compile(pattern)
    for table in ("sections", "drug", "mentions")
    for key, pattern in _WORDS[table].items()
}
_NAMES = "|".join([*(rule["names"] for rule in _WORDS["rules"].values()), _RE["others"].pattern])
_OPENING = re.compile(rf"(?:[\d一二三四五六七八九十]{{1,3}}[、.])?[【\[]?({_NAMES})(?:[】\]:：]|$)")
_SENTENCE_END = re.compile("[。；;*但]")
_CLAUSE_END = re.compile("[，,。；;*但]")


@dataclass(frozen=True, slots=True)
class _Rule:
    names: re.Pattern[str]
    types: list[str]
    ignored: re.Pattern[str]
    before: re.Pattern[str]
    after: re.Pattern[str]
    itself: re.Pattern[str]
    outcome: re.Pattern[str]


_RULES = {
    predicate: _Rule(
        re.compile(rule["names"]),
        rule["types"],
        re.compile(rule.get("ignored", "(?!)")),
        re.compile(rule.get("before", "(?!)")),
        re.compile(rule.get("after", "(?!)")),
        re.compile(rule.get("itself", "(?!)")),
        re.compile("|".join(f"(?P<{a}>{rule[a]})" for a in ("negated", "possible", "affirmed"))),
    )
    for predicate, rule in _WORDS["rules"].items()
}


@dataclass(frozen=True, slots=True)
class Insert:
    """`passages` are those of the sections that give statements; the model reads no others."""

    drug: Excerpt
    passages: tuple[Passage, ...]
    predicates: tuple[str, ...]  # one for each passage
    indications: str  # the text of that section
    naming: str  # the lines that give the drug's other names
    trade_names: tuple[Excerpt, ...]


@dataclass(frozen=True, slots=True)
class _Section:
    name: Excerpt
    lines: Sequence[Line]  # its opening line first

    @property
    def predicate(self) -> str | None:
        return next((p for p, rule in _RULES.items() if rule.names.fullmatch(self.name.text)), None)


def read_insert(document: Document) -> Insert | None:
    """None unless the document has an insert's sections, and is about one drug that it names."""
    if not any(_OPENING.match(fold(block.text[:30]).replace(" ", "")) for block in document.blocks):
        return None
    lines = list(read_lines(document))
    sections = _sections(lines)
    treating = [section for section in sections if section.predicate == TREATS]
    if not treating or len({section.name.text for section in sections}) < _MIN_SECTIONS:
        return None
    front = lines[: lines.index(treating[0].lines[0])]
    drug = _find_drug(front, sections)
    # A formulary repeats the sections for other drugs; a file may also hold one insert twice.
    if not drug or len({"".join(line.text for line in s.lines)[:40] for s in treating}) > 1:
        return None
    read = [(passage, p) for s in sections if (p := s.predicate) for passage in _passages(s)]
    return Insert(
        drug,
        tuple(passage for passage, _ in read),
        tuple(predicate for _, predicate in read),
        "\n".join(line.text for line in treating[0].lines),
        "\n".join(line.text for line in front if _RE["naming"].search(line.text)),
        tuple(Excerpt(x, *name.span(1)) for x in front if (name := _RE["brand"].search(x.text))),
    )


def _sections(lines: Sequence[Line]) -> list[_Section]:
    openings = [
        (index, Excerpt(line, *name.span(1)))
        for index, line in enumerate(lines)
        if line.block.kind != "row"
        and (name := _OPENING.match(line.text))
        and (line.block.kind == "heading" or not _RE["cited"].match(line.text, name.end()))
        and not (index and _RE["refers"].search(lines[index - 1].text[-8:]))
    ]
    # Where sections have brackets, a bare 不良反应 is a sub-heading, as under 【用法用量】.
    bracketed = [
        (i, name) for i, name in openings if name.line.text.startswith(("】", "]"), name.end)
    ]
    if len(bracketed) >= _MIN_SECTIONS:
        openings = bracketed
    ends = [*(index for index, _ in openings), len(lines)][1:]
    return [_Section(name, lines[i:end]) for (i, name), end in zip(openings, ends, strict=True)]


def _passages(section: _Section) -> Iterator[Passage]:
    """A sub-heading is read with the text under it, since it may name the disease or effect."""
    opening, *rest = section.lines
    runs = [[opening] if opening.text[section.name.end :].strip("】]:：") else []]
    for line in rest:
        if section.predicate in _LISTS and _RE["warnings"].match(line.text):
            break
        if line.block.kind == "heading":
            runs.append([])
        runs[-1].append(line)
    title = opening.text if opening.block.kind == "heading" else section.name.text
    for index, run in enumerate(runs):
        yield from cut_section(run, section.name, (title, run[0].text) if index else (title,))


def _find_drug(front: Sequence[Line], sections: Sequence[_Section]) -> Excerpt | None:
    """The generic name, without the salt and form that would keep it apart from a guideline's."""
    titles = [line for line in front if line.block.kind == "heading" or "说明书" in line.text]
    ingredients = [
        line for s in sections if _RE["ingredients"].fullmatch(s.name.text) for line in s.lines[1:2]
    ]
    places = (
        (_RE["product"], titles),
        (_RE["label"], front),
        (_RE["ingredient"], ingredients),
        (topics.DRUG, titles),
    )
    for pattern, lines in places:
        for line in lines:
            if product := pattern.search(line.text):
                name = _RE["name"].fullmatch(line.text, *product.span(1))
                is_drug = name and not topics.parse_heading(name[1]).disease  # 感冒 of 感冒片
                return Excerpt(line, *(name if name and is_drug else product).span(1))
    return None


def findings(
    insert: Insert, passage: Passage, predicate: str, mentions: Sequence[Mention]
) -> Iterator[tuple[Mention, Verdict]]:
    """The mentions that stand to the drug as `predicate` says, and whether the text affirms it."""
    rule = _RULES[predicate]
    text = rule.ignored.sub(lambda words: " " * len(words[0]), passage.text)
    for mention in _distinct([m for m in mentions if m.type in rule.types], text):
        start, end = mention.start, mention.end
        name = passage.text[start:end]
        is_treated = (
            predicate != TREATS and mention.type != DRUG_TYPE and name in insert.indications
        )
        is_itself = mention.type == DRUG_TYPE and (
            insert.drug.text in name or name in insert.drug.text or name in insert.naming
        )
        if not (
            start < passage.body
            or name != text[start:end]
            or is_treated
            or is_itself
            or _RE["vague"].fullmatch(name)
            or rule.itself.fullmatch(name)
            or rule.before.search(text, max(0, start - 8), start)
            or rule.after.match(text, end)
        ):
            yield mention, _verdict(text, passage, predicate, mention)


def _distinct(mentions: Sequence[Mention], text: str) -> list[Mention]:
    """Each without a trailing 常见 or 患者."""
    tails = ((m, _RE["tail"].search(text, m.start + 2, m.end)) for m in likeliest(mentions))
    return [replace(mention, end=tail.start()) if tail else mention for mention, tail in tails]


def _verdict(text: str, passage: Passage, predicate: str, mention: Mention) -> Verdict:
    start, end = mention.start, mention.end
    # In 用于痛风，不能治疗高血压 the second clause is about the drug, not the first disease.
    read = text[: _end(_CLAUSE_END, text, end)] if predicate == TREATS else text
    # The section's label stands in for the drug, which its sentences seldom name.
    general = assess(read, (0, 1), predicate, (start, end), passage.headings[1:], passage.lead_in)
    if general.assertion == "negated":
        return general
    outcome = _RULES[predicate].outcome
    sentence, clause = (
        max([passage.body, *(mark.end() for mark in marks.finditer(text, 0, start))])
        for marks in (_SENTENCE_END, _CLAUSE_END)
    )
    hidden = text[:start] + "_" * (end - start) + text[end:]  # 血压升高 is a name
    earlier = [*outcome.finditer(passage.lead_in), *outcome.finditer(text, sentence, clause)]
    found = outcome.search(hidden, clause, _end(_SENTENCE_END, text, end))
    found = found or next(reversed(earlier), None)
    if found is None or found.lastgroup == "affirmed":
        return general
    cue = (text if found.string is hidden else found.string)[found.start() : found.end()]
    return Verdict("negated" if found.lastgroup == "negated" else "possible", cue)


def _end(marks: re.Pattern[str], text: str, position: int) -> int:
    mark = marks.search(text, position)
    return mark.start() if mark else len(text)
