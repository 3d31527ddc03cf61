"""Keeps facts up with their affirmed statements.

A fact's counts are raised and lowered, not counted anew, so a write costs the same however many
statements the fact has. That holds because a document's statements come and go all together.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from operator import itemgetter
from typing import NamedTuple

from graph import rows
from graph.curation import Curation
from graph.store import Row, Run, quoted


class Support(NamedTuple):
    support: int = 0
    references: int = 0
    records: int = 0
    confidence: float = 0.0


class _Stored(NamedTuple):
    counts: dict[str, Support]
    edges: dict[str, str]  # their ids on Neo4j, which finds an edge by its id without a search


_NONE = Support()
_SUMMED = ("fact", "assertion", "document", "kind", "confidence")


def known(run: Run, new: list[Row], created: set[str]) -> set[str]:
    """Before these statements come, those of their facts that may have an edge already."""
    facts = {s["fact"] for s in new if s["a"] not in created and s["b"] not in created}
    if not run.any_type:  # Ladybug has no index of them
        return facts
    stated = "MATCH (n:Statement {fact: row}) USING INDEX SEEK n:Statement(fact)"
    found = rows.each(run, facts, f"WITH row WHERE EXISTS {{ {stated} }} RETURN row AS fact")
    return {row["fact"] for row in found}


def update(run: Run, curation: Curation, new: list[Row], gone: list[Row], known: set[str]) -> None:
    """After these documents' statements have come and gone."""
    added, removed = _sums(new), _sums(gone)
    touched = [
        fact
        for fact in added.keys() | removed.keys()
        if added.get(fact) != removed.get(fact) and _stands(fact, curation)
    ]
    stored = _stored(run, (fact for fact in touched if fact in known or fact in removed))
    wanted, unsure = {}, []
    for fact in touched:
        if fact not in stored.counts and fact not in removed:
            wanted[fact] = added[fact]
            continue
        old, plus, minus = (sums.get(fact, _NONE) for sums in (stored.counts, added, removed))
        wanted[fact] = Support(
            old.support + plus.support - minus.support,
            old.references + plus.references - minus.references,
            old.records + plus.records - minus.records,
            max(old.confidence, plus.confidence)
            if old.support > minus.support
            else plus.confidence,
        )
        lost_surest = old.support > minus.support and plus.confidence < old.confidence <= minus[-1]
        if lost_surest or old.support < minus.support:  # the latter if someone deleted its edge
            unsure.append(fact)
    _store(run, curation, stored, wanted | _counted(run, unsure))


def recount(run: Run, curation: Curation, facts: Collection[str]) -> None:
    standing = [fact for fact in facts if _stands(fact, curation)]
    wanted = dict.fromkeys(facts, _NONE) | _counted(run, standing)
    _store(run, curation, _stored(run, facts), wanted)


def _stands(fact: str, curation: Curation) -> bool:
    """A statement whose two names were merged is kept for their split, but makes no fact."""
    subject, _, object_ = fact.split("\t")
    return subject != object_ and curation.verdicts.get(fact) != "reject"


def _sums(statements: Iterable[Row]) -> dict[str, Support]:
    affirming = defaultdict(list)
    for statement in statements:
        if statement["assertion"] == "affirmed":
            affirming[statement["fact"]].append(statement)
    sums = {}
    for fact, found in affirming.items():
        kinds = list({s["document"]: s["kind"] for s in found}.values())
        records, surest = kinds.count("record"), max(s["confidence"] for s in found)
        sums[fact] = Support(len(found), len(kinds) - records, records, surest)
    return sums


def _counted(run: Run, facts: Collection[str]) -> dict[str, Support]:
    query = f"MATCH (n:Statement) WHERE n.fact = row RETURN {rows.columns(_SUMMED)}"
    return dict.fromkeys(facts, _NONE) | _sums(rows.each(run, facts, query))


def _by_type(facts: Iterable[tuple[str, Row]]) -> Iterable[tuple[str, list[Row]]]:
    edges = defaultdict(list)
    for fact, own in sorted(facts, key=itemgetter(0)):
        a, predicate, b = fact.split("\t")
        edges[predicate].append({"a": a, "b": b, "predicate": predicate, **own})
    return [(quoted(predicate), alike) for predicate, alike in edges.items()]


def _existing(run: Run, facts: Iterable[tuple[str, Row]], action: str) -> list[Row]:
    """Does this with the edge `f` of each fact that has one."""
    groups = [(f":{type_}", rows.IS_FACT, edges) for type_, edges in _by_type(facts)]
    if not run.any_type:  # Ladybug takes longer to plan a query than to look in all the tables
        groups = [("", "f.predicate = row.predicate", [e for *_, edges in groups for e in edges])]
    return [
        row
        for type_, test, edges in groups
        for match in [rows.along(f"(a)-[f{type_}]->(b)", test, a="Entity", b="Entity")]
        for row in rows.each(run, edges, f"{match} {action}")
    ]


def _stored(run: Run, facts: Iterable[str]) -> _Stored:
    values = ", ".join(f"f.`{name}` AS `{name}`" for name in Support._fields)
    edge = "elementId(f)" if run.any_type else "''"
    returned = f"RETURN row.fact AS fact, {edge} AS edge, {values}"
    found = _existing(run, ((fact, {"fact": fact}) for fact in facts), returned)
    edges = {row["fact"]: row.pop("edge") for row in found}
    return _Stored({row.pop("fact"): Support(**row) for row in found}, edges)


def _change(run: Run, stored: _Stored, facts: Iterable[tuple[str, Row]], action: str) -> None:
    if run.any_type:
        edges = ({"edge": stored.edges[fact], **own} for fact, own in facts)
        rows.each(run, edges, f"MATCH ()-[f]->() WHERE elementId(f) = row.edge {action}")
    else:
        _existing(run, facts, action)


def _store(run: Run, curation: Curation, stored: _Stored, wanted: dict[str, Support]) -> None:
    kept = {
        fact: {"accepted": curation.verdicts.get(fact) == "accept", **own._asdict()}
        for fact, own in wanted.items()
        if own.support
    }
    _change(run, stored, ((fact, {}) for fact in stored.edges if fact not in kept), "DELETE f")
    changes = rows.assignments("f", ["accepted", *Support._fields])
    _change(
        run, stored, (item for item in kept.items() if item[0] in stored.edges), f"SET {changes}"
    )
    new = _by_type(item for item in kept.items() if item[0] not in stored.edges)
    if run.any_type:
        new = [("$(row.predicate)", [edge for _, edges in new for edge in edges])]
    for type_, edges in new:
        rows.link(run, "Entity", type_, "Entity", edges)
