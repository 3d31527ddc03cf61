"""Review decisions as training data: the triples that do or do not hold in each sentence."""

from collections import defaultdict
from collections.abc import Iterator

from extractors.tokens import MAX_TOKENS
from graph import queries
from graph.store import Row, Store
from kg_builder import inserts, names
from kg_builder.folding import fold, wide_punctuation
from kg_builder.importing import IMPORTED

_BY_RULE = set(inserts.PREDICATES) - {inserts.TREATS}  # the model does not know these
_LONGEST = MAX_TOKENS - 2  # or `kg train` would refuse the file
_SIDES = ("subject", "object")


def training_lines(store: Store, records: bool) -> Iterator[Row]:
    """A merge confirms the statements that call its two names synonyms."""
    curation = queries.curation(store)
    merges = [d for d in curation.decisions if d.action == "merge"]
    merged = {frozenset((d.subject_id, d.object_id)) for d in merges}
    synonyms = {curation.fact(d.subject_id, names.SYNONYM, d.object_id, True) for d in merges}
    judged: dict[str, dict[tuple[str, str, str], bool]] = defaultdict(dict)
    for row in queries.affirming(store, synonyms | curation.verdicts.keys()):
        verdict = curation.verdicts.get(row["fact"])
        if row["fact"] in synonyms:
            verdict = "accept" if {row[f"{side}_key"] for side in _SIDES} in merged else None
        is_the_models = row["predicate"] not in _BY_RULE and row["runtime"] != IMPORTED
        if verdict and is_the_models and (records or row["kind"] != "record"):
            subject, object_ = (_as_read(row[f"{side}_text"]) for side in _SIDES)
            if subject in (text := _passage(row)) and object_ in text and len(text) <= _LONGEST:
                judged[text][subject, row["predicate"], object_] = verdict == "accept"
    for text, triples in judged.items():
        listed = [
            {"subject": subject, "predicate": predicate, "object": object_, "holds": holds}
            for (subject, predicate, object_), holds in triples.items()
        ]
        yield {"text": text, "judged": listed}


def _passage(statement: Row) -> str:
    """The sentence under its topic and its heading or lead-in, in the form of `passages.py`."""
    sentence, start = statement["sentence"], statement["sentence_start"]
    above = statement["section"].rpartition(" › ")[2]
    outside = [
        statement[f"{side}_text"]
        for side in sorted(_SIDES, key=lambda side: statement[f"{side}_start"])
        if not start <= statement[f"{side}_start"] < start + len(sentence)
    ]
    if not outside:
        return _as_read(sentence)
    context = above if above.endswith((":", "：")) else f"【{above}】"
    return _as_read(f"{outside[0]}@{'' if above in ('', outside[0]) else context}{sentence}")


def _as_read(text: str) -> str:
    return wide_punctuation(fold(text))
