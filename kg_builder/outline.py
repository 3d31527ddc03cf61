"""A document's sections, each with the topic that its headings give it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kg_builder import topics
from kg_builder.lines import Excerpt, Line

MAX_LABEL = 20


@dataclass(frozen=True, slots=True, eq=False)
class Section:
    parent: "Section | None" = None
    level: float = -1
    headings: tuple[str, ...] = ()
    topic: Excerpt | None = None
    # Without a topic, what the text is about instead: a drug, a test, or several diseases.
    subject: Excerpt | None = None
    several: bool = False
    label: Excerpt | None = None  # the nearest heading's words that are worth repeating
    relation: str = ""  # the nearest ones that say how sub-headings bear on the topic
    statement: Excerpt | None = None  # its own heading, where that may hold a fact
    listed: bool = False  # that fact is about the parent's topic, while the text is not

    @property
    def labels(self) -> tuple[Excerpt, ...]:
        """What to repeat of the headings. A drug's name beside its side effects reads as a cure."""
        about = (self.label.text if self.label else "") + self.relation
        shows_subject = self.several or not about or topics.INDICATIONS.search(about)
        return tuple(filter(None, (self.subject if shows_subject else None, self.label)))


def find_sections(lines: Sequence[Line]) -> Iterator[tuple[Section, list[Line]]]:
    """Each section with the lines under its heading, up to the next heading of any rank."""
    is_insert = any(
        topics.INSERT.fullmatch(line.text, *topics.parse_heading(line.text).words)
        for line in lines
        if line.block.kind == "heading"
    )
    section = Section(subject=_find_drug(lines) if is_insert else None)
    content: list[Line] = []
    for line in lines:
        if line.block.kind != "heading":
            content.append(line)
            continue
        yield section, content
        parent, level = _place(line, section, bool(content))
        section = replace(
            _open(line, parent, is_insert),
            parent=parent,
            level=level,
            headings=(*parent.headings, line.text),
        )
        content = []
    yield section, content


def _find_drug(lines: Sequence[Line]) -> Excerpt | None:
    for line in lines:
        if name := topics.DRUG.search(line.text):
            return Excerpt(line, *name.span(1))
    return None


def _place(line: Line, previous: Section, has_content: bool) -> tuple[Section, float]:
    """A heading's parent and rank. Converters often give a title and its sections one rank."""
    heading = topics.parse_heading(line.text)
    level = (
        0 if heading.work and (line.block.level <= 1 or not previous.parent) else line.block.level
    )
    if line.text.isascii() and level == previous.level and not has_content:
        return previous, level + 0.5  # the title again, in English
    is_aspect = heading.plain and not heading.disease
    parent = previous
    while parent.parent and parent.level >= level:
        if is_aspect and parent.level == level and parent.topic and not parent.parent.topic:
            return parent, level + 0.5
        parent = parent.parent
    return parent, level


def _open(line: Line, parent: Section, is_insert: bool) -> Section:
    """What a heading changes in the context that it inherits."""
    heading = topics.parse_heading(line.text)
    words = Excerpt(line, *heading.words)
    label = Excerpt(line, *heading.label) if heading.label else None
    section = replace(parent, statement=None if heading.plain else words or None, listed=False)
    if heading.disease:
        disease = Excerpt(line, *heading.disease)
        is_listed = bool(parent.topic and not label and topics.LISTING.search(parent.relation))
        if not is_listed and _names_again(parent, disease.text):
            pass
        elif is_insert or not _takes_over(parent, heading, disease.text):
            section, label = replace(section, statement=words), words
        elif heading.several:
            section = Section(subject=disease, several=True, statement=section.statement)
        else:
            statement = words if is_listed else section.statement
            section = Section(topic=disease, statement=statement, listed=is_listed)
    if not label:
        return section
    aspect = label.text.rpartition("的")[2]
    if topics.LISTING.search(aspect) or topics.DESCRIBING.search(aspect):
        section = replace(section, relation=aspect)
    if len(label) > MAX_LABEL or (label.text.isascii() and not label.text.isupper()):
        return section
    if not (section.topic or section.subject or section.label or heading.plain):
        return replace(section, subject=label)
    return replace(section, label=label)


def _names_again(section: Section, name: str) -> bool:
    """Whether `name` is the section's topic, perhaps shortened: 房颤 under 心房颤动."""
    current = section.topic or (section.subject if section.several else None)
    if current is None or section.several:
        return current is not None and current.text == name
    remaining = iter(current.text)
    return all(character in remaining for character in name)


def _takes_over(section: Section, heading: topics.Heading, name: str) -> bool:
    """Whether a sub-heading is a new topic, not a sign, cause or complication of the old one."""
    if heading.several:
        in_aspect = section.relation or (
            section.label and topics.TELLING.search(section.label.text)
        )
        return not in_aspect and not (section.topic and heading.label)
    is_subtype = section.topic is not None and name.endswith(section.topic.text)
    has_own_aspect = section.topic is not None and heading.label is not None  # 腹水的治疗
    if is_subtype or has_own_aspect or topics.LISTING.search(section.relation):
        return True
    return not topics.DESCRIBING.search(section.relation)
