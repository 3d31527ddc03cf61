"""From what a user types to the entities and relations that it stands for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from graph.curation import Curation
from graph.model import Entity
from graph.table import ASSERTIONS, Numbers
from kg_builder import names
from kg_builder.errors import KgError
from kg_builder.search import questions
from kg_builder.search.lexicon import CODE, NAME, Lexicon, forms, is_sought_inside
from kg_builder.search.model import How, Query, Relation, Understood, Word

LONGEST_TEXT = 1_000
MOST_WORDS = 12

_HOW: tuple[How, ...] = ("name", "alias", "code", "initials")  # by the lexicon's kinds
_NAMES_SHOWN = 5
_NOTHING = np.zeros(0, np.intp)


@dataclass(frozen=True, slots=True)
class Meaning:
    """A word names some `entities` in full, and is part of others, or of predicates."""

    word: Word
    named: Numbers
    entities: Numbers
    predicates: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Request:
    """A query, and what its texts stand for."""

    query: Query
    words: list[Meaning]
    relations: tuple[Relation, ...]
    subject: Meaning | None
    object: Meaning | None

    @property
    def understood(self) -> Understood:
        return Understood([meaning.word for meaning in self.words], list(self.relations))


def check(query: Query) -> None:
    check_texts(query.text, query.subject, query.predicate, query.object, query.type)
    check_texts(query.collection, query.document)
    if len(query.text.split()) > MOST_WORDS:
        raise KgError(f"search for at most {MOST_WORDS} words")
    if query.assertion not in ("", *ASSERTIONS):
        raise KgError(f"the assertion is one of {', '.join(ASSERTIONS)}, not {query.assertion!r}")
    if not 0 <= query.min_confidence <= 1:
        raise KgError(f"a confidence lies between 0 and 1, unlike {query.min_confidence}")


def check_texts(*texts: str) -> None:
    for text in texts:
        if len(text) > LONGEST_TEXT:
            raise KgError(f"search for at most {LONGEST_TEXT:,} characters")
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise KgError(f"{text!a} is not text; set the terminal's encoding to UTF-8")


def texts_in(query: Query) -> set[str]:
    """All that `understand` may look up."""
    asked = (name for question in questions.readings(query.text) for name in question.names)
    found = {query.text, *query.text.split(), *asked, query.subject, query.object}
    return set(filter(str.strip, found))


@dataclass(frozen=True, slots=True)
class Names:
    """The graph's names, or those of them that a query could mean."""

    lexicon: Lexicon
    entities: Mapping[int, Entity]
    curation: Curation
    predicates: Iterable[str]

    def understand(self, query: Query) -> Request:
        words, relations = self._text(query.text.strip())
        subject, object_ = (
            self._whole(self._word(name)) if name.strip() else None
            for name in (query.subject, query.object)
        )
        return Request(query, words, relations, subject, object_)

    def _text(self, text: str) -> tuple[list[Meaning], tuple[Relation, ...]]:
        """A whole name comes before a question, and either before a mere part of a name."""
        if not text:
            return [], ()
        whole = self._word(text)
        if len(whole.named):
            return [whole], ()
        readings = list(questions.readings(text))
        meanings = {name: self._word(name) for name in {n for r in readings for n in r.names}}
        asked = [([meanings[name] for name in r.names], r.relations) for r in readings]
        for named, relations in asked:
            if all(len(meaning.named) for meaning in named):
                return list(map(self._whole, named)), relations
        words = list(map(self._word, text.split())) if len(text.split()) > 1 else [whole]
        if not asked or all(meaning.word.how != "nothing" for meaning in words):
            return words, ()
        in_part = (pair for pair in asked if all(len(meaning.entities) for meaning in pair[0]))
        return next(in_part, min(asked, key=lambda pair: len(pair[0][0].word.text)))

    def _word(self, text: str) -> Meaning:
        hits = self.lexicon.find(forms(text, self.curation))
        if not hits.is_whole.any():
            spoken = self.lexicon.find_initials(text)
            if spoken.is_whole.any():
                named = np.unique(spoken.entities[spoken.is_whole])
                found = spoken.entities if is_sought_inside(text) else named
                return self._meaning(text, "initials", named, np.union1d(found, hits.entities))
            if len(spoken.entities) and not len(hits.entities):
                return self._meaning(text, "initials", _NOTHING, spoken.entities)
        part = names.predicate(text)
        predicates = tuple(sorted(p for p in self.predicates if len(part) > 1 and part in p))
        how: How = "predicate" if predicates else "nothing"
        named = _NOTHING
        if hits.is_whole.any():
            kind = hits.kinds[hits.is_whole].min()
            how, named = _HOW[kind], np.unique(hits.entities[hits.is_whole & (hits.kinds == kind)])
            if kind == NAME and names.spelling(text) != names.spelling(self.entities[named[0]].id):
                how = "alias"
        elif len(hits.entities):
            how = "code" if (hits.kinds == CODE).all() else "part"
        return self._meaning(text, how, named, hits.entities, predicates)

    def _meaning(
        self,
        text: str,
        how: How,
        named: Numbers,
        entities: Numbers,
        predicates: tuple[str, ...] = (),
    ) -> Meaning:
        shown = sorted(self.entities[number].name for number in named.tolist()) or list(predicates)
        return Meaning(Word(text, how, shown[:_NAMES_SHOWN]), named, entities, predicates)

    def _whole(self, meaning: Meaning) -> Meaning:
        """Only what it names in full. An entity's id means that entity alone."""
        own = [n for n in meaning.named.tolist() if self.entities[n].id == meaning.word.text]
        named = np.array(own, np.intp) if own else meaning.named
        return Meaning(meaning.word, named, named)
