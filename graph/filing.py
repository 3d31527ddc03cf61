"""Files statements and mentions under their entities, and keeps entities and facts up with them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from graph import rows
from graph.curation import Curation
from graph.model import Document, Mention
from graph.store import Row, Run, quoted

_SIDES = ("subject", "object")
_MENTION = ("key", "name", "type", "text", "text_start", "text_end")
_ASSERTED = ("assertion", "cue")
_ENDS = {  # a statement's columns for its two mentions
    side: [f"{side}_key", side, *(f"{side}_{c}" for c in ("type", "text", "start", "end"))]
    for side in _SIDES
}
_STATEMENT = (
    *("id", "document", "kind", "fact", "predicate", "symmetric", "limited_to", "confidence"),
    *("section", "sentence", "sentence_start", "page", *_ASSERTED),
    *(column for end in _ENDS.values() for column in end),
)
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
    mentions = "MATCH (d:Document {id: row})-[n:MENTIONS]->(e:Entity)"
    return _take(run, documents, ["MATCH (n:Statement) WHERE n.document = row"], mentions)


def take_about(run: Run, entities: Collection[str]) -> Findings:
    """Deletes what was found about these entities, and returns it."""
    ends = [f"MATCH (:Entity {{id: row}})<-[:{side.upper()}]-(n:Statement)" for side in _SIDES]
    mentions = "MATCH (e:Entity {id: row})<-[n:MENTIONS]-(d:Document)"
    return _take(run, [row["id"] for row in rows.get(run, "Entity", entities)], ends, mentions)


def _take(run: Run, ids: Collection[str], matches: list[str], mentions: str) -> Findings:
    statements = {
        row["id"]: row
        for match in matches
        for row in rows.each(run, ids, f"{match} RETURN {rows.columns(_STATEMENT)}")
    }
    rows.delete(run, "Statement", statements)
    edges = rows.each(run, ids, f"{mentions} RETURN {_MENTION_COLUMNS}")
    rows.each(run, ids if edges else (), f"{mentions} DELETE n")
    return Findings(list(statements.values()), edges)


def file(
    run: Run,
    curation: Curation,
    type_labels: bool,
    found: Findings,
    gone: Findings,
    entities: Collection[str] = (),
    facts: Collection[str] = (),
) -> None:
    """Adds `found`, accounts for `gone`, and brings `entities` and `facts` up to date as well."""
    new = Findings(
        [_filed(row, curation) for row in found.statements],
        [{**row, "b": curation.entity(row["key"])} for row in found.mentions],
    )
    unmentioned = _tally_entities(run, curation, type_labels, new, gone, entities)
    doubtful = {*facts, *_affirmed(gone)}
    before = _supported(run, _affirmed(new)).keys() | doubtful
    rows.put(run, "Statement", new.statements)
    documents = [{"a": row["id"], "b": row["document"]} for row in new.statements]
    rows.link(run, "Statement", "FOUND_IN", "Document", documents)
    for side in _SIDES:
        links = [{"a": row["id"], "b": _entities(row["fact"])[side]} for row in new.statements]
        rows.link(run, "Statement", side.upper(), "Entity", links)
    rows.link(run, "Document", "MENTIONS", "Entity", new.mentions)
    _update_facts(run, curation, _affirmed(new) | doubtful, before)
    rows.delete(run, "Entity", unmentioned)


def _filed(statement: Row, curation: Curation) -> Row:
    keys = [statement[f"{side}_key"] for side in _SIDES]
    filed = {
        **statement,
        "fact": curation.fact(keys[0], statement["predicate"], keys[1], statement["symmetric"]),
    }
    subject, object_ = ((curation.entity(key), key) for key in keys)
    if statement["symmetric"] and subject > object_:
        for one, other in zip(*_ENDS.values(), strict=True):
            filed[one], filed[other] = statement[other], statement[one]
    return filed


def _entities(fact: str) -> dict[str, str]:
    return dict(zip(_SIDES, fact.split("\t")[::2], strict=True))


def _votes(findings: Findings) -> Iterator[tuple[str, str, str, str]]:
    """Of each mention: its entity, and its votes on that entity's name, type and aliases."""
    for row in findings.statements:
        for side, entity in _entities(row["fact"]).items():
            yield entity, row[side], row[f"{side}_type"], row[f"{side}_text"]
    for row in findings.mentions:
        yield row["b"], row["name"], row["type"], row["text"]


def _tally_entities(
    run: Run,
    curation: Curation,
    type_labels: bool,
    new: Findings,
    gone: Findings,
    others: Collection[str],
) -> list[str]:
    """Each mention votes, so that no order of writing shows. Returns the entities left unnamed."""
    votes: dict[str, list[Counter[str]]] = defaultdict(lambda: [Counter() for _ in range(3)])
    for findings, weight in ((new, 1), (gone, -1)):
        for entity, *choices in _votes(findings):
            for counter, choice in zip(votes[entity], choices, strict=True):
                counter[choice] += weight
    stored = {r["id"]: r["tally"] for r in rows.get(run, "Entity", {*votes, *others}, "tally")}
    entities, unmentioned = [], []
    for entity in sorted({*votes, *stored}):
        counters = votes[entity]
        for counter, earlier in zip(counters, json.loads(stored.get(entity, "[]")), strict=False):
            counter.update(earlier)
        names, types, texts = tally = [dict(sorted((+counter).items())) for counter in counters]
        if not names:
            unmentioned.append(entity)
            continue
        name = curation.names.get(entity) or max(names, key=names.__getitem__)
        entities.append(
            {
                "id": entity,
                "name": name,
                "type": max(filter(None, types), key=types.__getitem__, default="其他"),
                "aliases": sorted(texts.keys() - {name}),
                "code": curation.codes.get(entity),
                "tally": json.dumps(tally, ensure_ascii=False),
            }
        )
    if type_labels:
        rows.each(run, stored, "MATCH (n:Entity {id: row}) REMOVE n:$(n.type)")
    rows.put(run, "Entity", entities, stored)
    if type_labels:
        rows.each(run, entities, "MATCH (n:Entity {id: row.id}) SET n:$(row.type)")
    return unmentioned


def _affirmed(findings: Findings) -> set[str]:
    return {row["fact"] for row in findings.statements if row["assertion"] == "affirmed"}


def _supported(run: Run, facts: set[str]) -> dict[str, Row]:
    """The properties that their affirmed statements give these facts."""
    query = """MATCH (s:Statement) WHERE s.fact = row AND s.assertion = 'affirmed'
        WITH s.fact AS fact, s.document AS document, s.kind AS kind,
             count(*) AS support, max(s.confidence) AS confidence
        RETURN fact, kind, sum(support) AS support, max(confidence) AS confidence,
               count(*) AS documents"""
    found: dict[str, Row] = {}
    for row in rows.each(run, facts, query):
        blank = {"support": 0, "references": 0, "records": 0, "confidence": 0.0}
        fact = found.setdefault(row["fact"], blank)
        fact["support"] += int(row["support"])
        fact["confidence"] = max(fact["confidence"], row["confidence"])
        fact["records" if row["kind"] == "record" else "references"] = row["documents"]
    return found


def _update_facts(run: Run, curation: Curation, touched: set[str], existing: set[str]) -> None:
    """A statement whose two names were merged is kept for their split, but makes no fact."""
    supported = _supported(run, touched)
    stale: dict[str, list[Row]] = defaultdict(list)
    fresh: dict[str, list[Row]] = defaultdict(list)
    for fact in sorted(touched):
        a, predicate, b = fact.split("\t")
        verdict = curation.verdicts.get(fact)
        if fact in existing:
            stale[predicate].append({"a": a, "b": b})
        if fact in supported and a != b and verdict != "reject":
            own = {"predicate": predicate, "accepted": verdict == "accept", **supported[fact]}
            fresh[predicate].append({"a": a, "b": b, **own})
    for predicate, edges in stale.items():
        pattern = f"(a:Entity {{id: row.a}})-[f:{quoted(predicate)}]->(b:Entity {{id: row.b}})"
        rows.each(run, edges, f"MATCH {pattern} DELETE f")
    for predicate, edges in fresh.items():
        rows.link(run, "Entity", predicate, "Entity", edges)
