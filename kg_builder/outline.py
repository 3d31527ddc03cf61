"""A document's sections, each with the topic that its headings give it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kg_builder import topics
from kg_builder.lines import Excerpt, Line

MAX_LABEL = 20


@dataclass(frozen=True, slots=True, eq=False)
class Section:
    parent: "Section | None" = None
    level: float = -1
    headings: tuple[str, ...] = ()
    topic: Excerpt | None = None
    labels: tuple[Excerpt, ...] = ()  # what to repeat of its headings, after the topic
    statement: Excerpt | None = None  # its heading, where that may hold a fact of its own
    listed: bool = False  # the heading is a fact about the parent's topic; the text is not
    relation: str = ""  # the nearest heading's words that say how sub-headings bear on the topic
    title: Excerpt | None = None  # what a document without a topic is about: a drug, a test


def find_sections(lines: Sequence[Line]) -> Iterator[tuple[Section, list[Line]]]:
    """Each section with the lines under its heading, up to the next heading of any rank."""
    is_insert = any(
        topics.INSERT.fullmatch(line.text, *topics.parse_heading(line.text).words)
        for line in lines
        if line.block.kind == "heading"
    )
    section = Section()
    content: list[Line] = []
    for line in lines:
        if line.block.kind != "heading":
            content.append(line)
            continue
        yield section, content
        parent, level = _place(line, section, bool(content))
        section, content = _open(line, parent, level, is_insert), []
    yield section, content


def _place(line: Line, previous: Section, has_content: bool) -> tuple[Section, float]:
    """A heading's parent and rank. Converters often give a title and its sections one rank."""
    heading = topics.parse_heading(line.text)
    level: float = line.block.level
    if heading.work and (previous.parent is None or level <= 1):
        level = 0
    elif not has_content and level == previous.level and line.text.isascii():
        return previous, level + 0.25  # the title again, in English
    parent = previous
    while parent.parent and parent.level >= level:
        names_topic = parent.topic is not parent.parent.topic
        is_aspect = heading.plain and not heading.disease and heading.words[0] <= 1
        if parent.level == level and names_topic and is_aspect:
            return parent, level + 0.5
        parent = parent.parent
    return parent, level


def _open(line: Line, parent: Section, level: float, is_insert: bool) -> Section:
    heading = topics.parse_heading(line.text)
    words = Excerpt(line, *heading.words)
    disease = Excerpt(line, *heading.disease) if heading.disease and not is_insert else None
    label = Excerpt(line, *heading.label) if heading.label else None
    topic, labels, relation, plain, listed = (
        parent.topic,
        parent.labels,
        parent.relation,
        heading.plain,
        False,
    )

    if disease and topic and disease.text == topic.text:
        pass
    elif disease and (label or not _describes(parent, disease)):
        listed = bool(topic and not label and topics.LISTING.search(relation))
        topic, labels, relation = disease, (), ""
    elif heading.disease:
        label, plain = words, False

    if label and len(label) <= MAX_LABEL and not label.text.isascii():
        labels = (label,)
        if not topic and parent.title and topics.INDICATIONS.search(label.text):
            labels = (parent.title, label)
    if label and (topics.LISTING.search(label.text) or topics.DESCRIBING.search(label.text)):
        relation = label.text
    return Section(
        parent=parent,
        level=level,
        headings=(*parent.headings, line.text),
        topic=topic,
        labels=labels,
        statement=words if words and (listed or not plain) else None,
        listed=listed,
        relation=relation,
        title=parent.title or (labels[0] if labels and not plain else None),
    )


def _describes(section: Section, disease: Excerpt) -> bool:
    """Whether a sub-heading's disease is a sign, cause or complication of the section's topic."""
    is_subtype = section.topic is not None and disease.text.endswith(section.topic.text)
    if is_subtype or topics.LISTING.search(section.relation):
        return False
    return bool(topics.DESCRIBING.search(section.relation))
