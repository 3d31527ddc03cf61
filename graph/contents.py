"""Reads back what was written: all that entities and facts are computed from."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graph import paging, rows
from graph.curation import stored_curation
from graph.errors import GraphError
from graph.model import AssertedMention, Decision, Document, Mention, Source, Statement, Term
from graph.schema import properties
from graph.store import Ask, Row

_NODES_AT_ONCE = 1_000
_CHARACTERS_AT_ONCE = 300_000
_MENTION = ("key", "name", "type", "text_start", "text_end")


@dataclass(frozen=True, slots=True)
class Curated:
    """The decisions are in the order in which they were made."""

    vocabularies: dict[str, list[Term]]
    decisions: list[Decision]


@dataclass(frozen=True, slots=True)
class Held:
    """A document with its sources; or a source that has never been readable."""

    sources: list[Source]
    document: Document | None = None


def curated(ask: Ask) -> Curated:
    stored = ask("MATCH (n:KgVocabulary) RETURN n.id AS id, n.terms AS terms")
    vocabularies = {
        row["id"]: [
            Term(id_, name, code, tuple(same)) for id_, name, code, same in json.loads(row["terms"])
        ]
        for row in sorted(stored, key=lambda row: row["id"])
    }
    return Curated(vocabularies, list(stored_curation(ask).decisions))


def count(ask: Ask, label: str) -> int:
    return int(ask(f"MATCH (n:{label}) RETURN count(*) AS n")[0]["n"])


def held(ask: Ask) -> Iterator[Held]:
    """In the order of their ids. `ask` must see one state throughout."""
    missed = {label: count(ask, label) for label in ("Source", "Document", "Statement")}
    for ids in _document_ids(ask):
        for one in _documents(ask, ids):
            assert one.document
            missed["Source"] -= len(one.sources)
            missed["Document"] -= 1
            missed["Statement"] -= len(one.document.statements)
            yield one
    for ids in paging.ids(ask, "Source", _NODES_AT_ONCE, "n.document = ''"):
        missed["Source"] -= len(ids)
        yield from (Held([source]) for source in sources(ask, ids))
    if label := next((label for label in missed if missed[label]), None):
        raise GraphError(
            f"{missed[label]} {label} nodes are not linked as kg-builder links them, so a dump "
            "would lack them; undo what was changed by hand"
        )


def sources(ask: Ask, ids: Sequence[str]) -> list[Source]:
    found = rows.get(ask, "Source", ids, *properties("Source")[1:])
    return [Source(**row) for row in sorted(found, key=lambda row: row["id"])]


def _document_ids(ask: Ask) -> Iterator[list[str]]:
    query = "MATCH (n:Document {id: row}) RETURN n.id AS id, size(n.text) AS size"
    for page in paging.ids(ask, "Document", _NODES_AT_ONCE):
        sizes = {row["id"]: row["size"] for row in rows.each(ask, page, query)}
        some, characters = [], 0
        for id_ in page:
            some.append(id_)
            characters += sizes[id_]
            if characters >= _CHARACTERS_AT_ONCE or id_ == page[-1]:
                yield some
                some, characters = [], 0


def _documents(ask: Ask, ids: list[str]) -> Iterator[Held]:
    stored = {r["id"]: r for r in rows.get(ask, "Document", ids, *properties("Document")[1:])}
    holders = _linked(ask, ids, "(d)<-[:HOLDS]-(n:Source)", properties("Source"))
    mentions = _linked(ask, ids, "(d)-[n:MENTIONS]->(:Entity)", [*_MENTION, "assertion", "cue"])
    statements = _statement_rows(ask, ids)
    for id_ in ids:
        document = Document(
            **stored[id_],
            statements=tuple(map(_statement, statements[id_])),
            mentions=tuple(
                AssertedMention(
                    Mention(*map(row.__getitem__, _MENTION)), row["assertion"], row["cue"]
                )
                for row in sorted(mentions[id_], key=lambda row: (row["text_start"], row["key"]))
            ),
        )
        yield Held([Source(**row) for row in sorted(holders[id_], key=lambda r: r["id"])], document)


def _linked(ask: Ask, ids: list[str], pattern: str, names: list[str]) -> dict[str, list[Row]]:
    match = rows.along(pattern, f"n.`{names[0]}` IS NOT NULL", d="Document")
    query = f"{match} RETURN d.id AS owner, {rows.columns(names)}"
    found = defaultdict(list)
    for row in rows.each(ask, ({"d": id_} for id_ in ids), query):
        found[row.pop("owner")].append(row)
    return found


def _statement_rows(ask: Ask, documents: list[str]) -> dict[str, list[Row]]:
    """By their numbered ids, until one is missing: following edges makes Ladybug scan them all."""
    found: dict[str, list[Row]] = defaultdict(list)
    start, stop = 0, 8
    while documents:
        ids = [f"{document}:{number}" for document in documents for number in range(start, stop)]
        stored = {r["id"]: r for r in rows.get(ask, "Statement", ids, *properties("Statement")[1:])}
        for row in filter(None, map(stored.get, ids)):
            found[row["document"]].append(row)
        documents = [document for document in documents if len(found[document]) == stop]
        start, stop = stop, 2 * stop
    return found


def _statement(row: Row) -> Statement:
    subject, object_ = (
        Mention(*(row[side + ending] for ending in ("_key", "", "_type", "_start", "_end")))
        for side in ("subject", "object")
    )
    same = ("predicate", "confidence", "assertion", "cue", "limited_to", "section", "page")
    return Statement(
        subject=subject,
        object=object_,
        start=row["sentence_start"],
        end=row["sentence_start"] + len(row["sentence"]),
        symmetric=row["symmetric"],
        **{name: row[name] for name in same},
    )
