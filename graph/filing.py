"""Files statements and mentions under their entities, and keeps entities and facts up with them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from graph import rows, schema, support, tallies
from graph.curation import Curation
from graph.model import Document, Mention, fact_key
from graph.store import Row, Run

_SIDES = ("subject", "object")
_MENTION = ("key", "name", "type", "text", "text_start", "text_end")
_ASSERTED = ("assertion", "cue")
_ENDS = {  # a statement's columns for its two mentions
    side: [f"{side}_key", side, *(f"{side}_{c}" for c in ("type", "text", "start", "end"))]
    for side in _SIDES
}
_KEYS = [columns[0] for columns in _ENDS.values()]
_STATEMENT = schema.properties("Statement")
_CREATE_STATEMENT = f"""{rows.nodes(document="Document", a="Entity", b="Entity")}
    CREATE (n:Statement {rows.properties(_STATEMENT)}),
        (n)-[:FOUND_IN]->(document), (n)-[:SUBJECT]->(a), (n)-[:OBJECT]->(b)"""
_IS_MENTION = "n.`key` IS NOT NULL AND n.text_start IS NOT NULL"  # and not the user's own edge
_MENTION_COLUMNS = f"d.id AS a, e.id AS b, {rows.columns([*_MENTION, *_ASSERTED])}"


@dataclass(frozen=True, slots=True)
class Findings:
    """As stored. A mention is an edge from its document `a` to its entity `b`."""

    statements: list[Row]
    mentions: list[Row]


def findings_of(documents: Sequence[Document]) -> Findings:
    """Not yet filed: without their `fact` and `b`."""
    statements = [
        {
            "id": f"{d.id}:{number}",
            "document": d.id,
            "kind": d.kind,
            "predicate": s.predicate,
            "symmetric": s.symmetric,
            "assertion": s.assertion,
            "cue": s.cue,
            "limited_to": s.limited_to,
            "confidence": s.confidence,
            "section": s.section,
            "sentence": d.text[s.start : s.end],
            "sentence_start": s.start,
            "page": s.page,
            **_mention_row(_ENDS["subject"], s.subject, d),
            **_mention_row(_ENDS["object"], s.object, d),
        }
        for d in documents
        for number, s in enumerate(d.statements)
    ]
    mentions = [
        {"a": d.id, "assertion": m.assertion, "cue": m.cue, **_mention_row(_MENTION, m.mention, d)}
        for d in documents
        for m in d.mentions
    ]
    return Findings(statements, mentions)


def _mention_row(columns: Sequence[str], m: Mention, document: Document) -> Row:
    values = m.entity, m.name, m.type, document.text[m.start : m.end], m.start, m.end
    return dict(zip(columns, values, strict=True))


def take_from(run: Run, documents: Collection[str]) -> Findings:
    """Deletes what was found in these documents, and returns it."""
    ids = [{"d": id_} for id_ in documents]
    statements = rows.along("(d)<-[:FOUND_IN]-(n:Statement)", "n.id IS NOT NULL", d="Document")
    mentions = rows.along("(d)-[n:MENTIONS]->(e:Entity)", _IS_MENTION, d="Document")
    return _take(run, ids, [statements], mentions)


def take_about(run: Run, entities: Collection[str]) -> Findings:
    """Deletes what was found about these entities, and returns it."""
    ids = [{"e": row["id"]} for row in rows.get(run, "Entity", entities)]
    ends = [
        rows.along(f"(e)<-[:{side.upper()}]-(n:Statement)", "n.id IS NOT NULL", e="Entity")
        for side in _SIDES
    ]
    mentions = rows.along("(e)<-[n:MENTIONS]-(d:Document)", _IS_MENTION, e="Entity")
    return _take(run, ids, ends, mentions)


def _take(run: Run, ids: list[Row], matches: list[str], mentions: str) -> Findings:
    found = {row["id"] for m in matches for row in rows.each(run, ids, f"{m} RETURN n.id AS id")}
    statements = rows.get(run, "Statement", sorted(found), *_STATEMENT[1:])
    rows.delete(run, "Statement", sorted(found))
    edges = rows.each(run, ids, f"{mentions} RETURN {_MENTION_COLUMNS}")
    rows.each(run, ids if edges else (), f"{mentions} DELETE n")
    return Findings(statements, edges)


def file(run: Run, curation: Curation, found: Findings, gone: Findings) -> None:
    """Adds what was `found` in some documents, and accounts for all that is `gone` from others."""
    new = _all_filed(found, curation)
    created, unmentioned = tallies.update(run, curation, _votes(new), _votes(gone), ())
    known = support.known(run, new.statements, created)
    _add(run, new)
    support.update(run, curation, new.statements, gone.statements, known)
    rows.delete(run, "Entity", unmentioned)


def refile(
    run: Run, curation: Curation, moved: Findings, entities: Collection[str], facts: Collection[str]
) -> None:
    """Puts back what was taken, as a new curation has it. Updates `entities` and `facts` too."""
    new = _all_filed(moved, curation)
    _, unmentioned = tallies.update(run, curation, _votes(new), _votes(moved), entities)
    _add(run, new)
    support.recount(
        run, curation, {*facts, *(s["fact"] for s in moved.statements + new.statements)}
    )
    rows.delete(run, "Entity", unmentioned)


def _add(run: Run, new: Findings) -> None:
    rows.each(run, new.statements, _CREATE_STATEMENT)
    rows.link(run, "Document", "MENTIONS", "Entity", new.mentions)


def _all_filed(found: Findings, curation: Curation) -> Findings:
    return Findings(
        [_filed(row, curation) for row in found.statements],
        [{**row, "b": curation.entity(row["key"])} for row in found.mentions],
    )


def _filed(statement: Row, curation: Curation) -> Row:
    """`a` and `b` are the entities of its subject and object."""
    subject, object_ = ((curation.entity(statement[k]), statement[k]) for k in _KEYS)
    filed = dict(statement)
    if statement["symmetric"] and subject > object_:
        subject, object_ = object_, subject
        for one, other in zip(*_ENDS.values(), strict=True):
            filed[one], filed[other] = statement[other], statement[one]
    filed["a"], filed["b"] = subject[0], object_[0]
    filed["fact"] = fact_key(subject[0], statement["predicate"], object_[0])
    return filed


def _votes(findings: Findings) -> Iterator[tallies.Vote]:
    for row in findings.statements:
        subject, _, object_ = row["fact"].split("\t")
        yield subject, row["subject"], row["subject_type"], row["subject_text"]
        yield object_, row["object"], row["object_type"], row["object_text"]
    for row in findings.mentions:
        yield row["b"], row["name"], row["type"], row["text"]
