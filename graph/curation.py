"""What vocabularies and review decisions say: which names are one entity, and which facts stand.

A key is a normalised name. Without a synonym or a merge, it is its entity's id.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import fields

from graph.model import Decision, Term, fact_key
from graph.rows import columns
from graph.store import Ask


class Curation:
    def __init__(self, terms: Sequence[Term] = (), decisions: Sequence[Decision] = ()) -> None:
        """Of two terms the earlier wins, and of two verdicts the later."""
        self.terms, self.decisions = terms, decisions
        self._parents: dict[str, str] = {}
        self.names: dict[str, str] = {}  # of entities that other names have joined
        for term in terms:
            self._join([s for s in term.synonyms if s not in self._parents], term.id, term.name)
        for merge in (d for d in decisions if d.action == "merge"):
            self._join([self.entity(merge.subject_id)], merge.object_id, merge.object)
        self.joined: dict[str, list[str]] = {}  # to each entity, besides its own key
        for key in sorted(self._parents):
            self.joined.setdefault(self.entity(key), []).append(key)
        self.codes: dict[str, str] = {}
        for term in sorted(terms, key=lambda term: term.id in self._parents):
            if term.code:
                self.codes.setdefault(self.entity(term.id), term.code)
        self.verdicts = {
            self.fact(subject, d.predicate, object_, d.symmetric): d.action
            for d in decisions
            if d.action != "merge"
            for subject, object_ in [(d.subject_id, d.object_id), *(p.split("\t") for p in d.pairs)]
        }

    def _join(self, keys: Iterable[str], standard: str, name: str) -> None:
        for key in keys:
            if key != self.entity(standard):
                self._parents[key] = standard
                self.names.setdefault(standard, name)

    def entity(self, key: str) -> str:
        while key in self._parents:
            key = self._parents[key]
        return key

    def fact(self, subject: str, predicate: str, object_: str, symmetric: bool) -> str:
        ends = [self.entity(subject), self.entity(object_)]
        first, second = sorted(ends) if symmetric else ends
        return fact_key(first, predicate, second)

    def moved(self, new: "Curation") -> set[str]:
        """The entities that would lose a key to another."""
        keys = self._parents.keys() | new._parents.keys()
        return {self.entity(key) for key in keys if self.entity(key) != new.entity(key)}


_latest: tuple[str, Curation] = ("", Curation())


def stored_curation(run: Ask) -> Curation:
    """Read again only after a change, which gives the graph a revision that no other has."""
    global _latest
    meta = run("MATCH (m:KgMeta) RETURN m.revision AS revision")
    if not (meta and (revision := meta[0]["revision"])):
        return Curation()
    known, curation = _latest
    if known != revision:
        vocabularies = run("MATCH (n:KgVocabulary) RETURN n.id AS id, n.terms AS terms")
        terms = [
            Term(id_, name, code, tuple(synonyms))
            for row in sorted(vocabularies, key=lambda row: row["id"])
            for id_, name, code, synonyms in json.loads(row["terms"])
        ]
        names = columns(field.name for field in fields(Decision))
        decisions = run(f"MATCH (n:KgDecision) RETURN {names} ORDER BY n.number")
        curation = Curation(terms, [Decision(**row) for row in decisions])
        _latest = revision, curation
    return curation
