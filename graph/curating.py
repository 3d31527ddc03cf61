"""Changes to vocabularies and review decisions. The graph follows in the same transaction."""

import json
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict

from graph import filing, rows
from graph.curation import stored_curation
from graph.errors import GraphError
from graph.forwarding import forwarded
from graph.model import Decision, Term
from graph.store import Run, Store


def put_vocabulary(store: Store, name: str, terms: Sequence[Term]) -> None:
    packed = json.dumps([(t.id, t.name, t.code, t.synonyms) for t in terms], ensure_ascii=False)
    with _curating(store) as run:
        rows.delete(run, "KgVocabulary", [name])
        rows.put(run, "KgVocabulary", [{"id": name, "size": len(terms), "terms": packed}])


def drop_vocabulary(store: Store, name: str) -> None:
    _drop(store, "KgVocabulary", "vocabulary", [name])


@forwarded
def decide(store: Store, *decisions: Decision) -> None:
    with _curating(store) as run:
        (last,) = run("MATCH (n:KgDecision) RETURN max(n.number) AS number")
        numbered = enumerate(decisions, (last["number"] or 0) + 1)
        rows.put(run, "KgDecision", [{**asdict(d), "number": number} for number, d in numbered])


@forwarded
def undo(store: Store, decisions: Collection[str]) -> None:
    _drop(store, "KgDecision", "decision", decisions)


def _drop(store: Store, label: str, noun: str, ids: Collection[str]) -> None:
    with _curating(store) as run:
        if unknown := set(ids) - {row["id"] for row in rows.get(run, label, ids)}:
            raise GraphError(f"the graph has no {noun} {min(unknown)}")
        rows.delete(run, label, ids)


@contextmanager
def _curating(store: Store) -> Iterator[Run]:
    with store.transaction(patient=True) as run:
        old = stored_curation(run)
        yield run
        run("MATCH (m:KgMeta) SET m.revision = $revision", revision=uuid.uuid4().hex)
        new = stored_curation(run)
        moved = filing.take_about(run, old.moved(new))
        entities = _differing(old.names, new.names) | _differing(old.codes, new.codes)
        facts = _differing(old.verdicts, new.verdicts)
        filing.refile(run, new, moved, entities, facts)


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> set[str]:
    return {key for key, _ in old.items() ^ new.items()}
