"""Keeps the product's nodes apart from all else in a Neo4j database.

The user may have nodes labelled `Entity` too. So ours have a second label, `KgEntity`, which the
constraints are on, and which the product's queries are made to ask for.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from graph import schema
from graph.errors import GraphError
from graph.listing import listed
from graph.store import EACH, Ask, Row

LABELS = ("Source", "Document", "Entity", "Statement")
CONSTRAINTS = """SHOW CONSTRAINTS YIELD name, type, entityType, labelsOrTypes, properties
    WHERE entityType = 'NODE' RETURN name, type, labelsOrTypes[0] AS label, properties"""

_LABEL = re.compile(rf"`[^`]*`|(CREATE \(\w*)?:({'|'.join(LABELS)})\b")
_BY_KEY = re.compile(rf"`[^`]*`|MATCH \((\w+:(?:{'|'.join(LABELS)})) \{{id: \S+\}}\)(?= [A-Z])")
_PARAMETER = re.compile(r"`[^`]*`|(\$\w+)")
_OWN = {"Source": "HOLDS", "Statement": "FOUND_IN|SUBJECT|OBJECT"}


@lru_cache(1024)
def confined(query: str) -> str:
    """One of the product's queries, which hold no text of the user's outside backticks."""

    def label(match: re.Match[str]) -> str:
        return f"{match[0] if match[1] else ''}:Kg{match[2]}" if match[2] else match[0]

    def seek(match: re.Match[str]) -> str:
        return f"{match[0]} USING INDEX SEEK {match[1]}(id)" if match[1] else match[0]

    # In a small graph Neo4j may plan to scan the index instead, and keep that plan as it grows.
    return _LABEL.sub(label, _BY_KEY.sub(seek, query))


def _first(match: re.Match[str]) -> str:
    return f"{match[0]}[0]" if match[1] else match[0]


def conflicts(constraints: Iterable[Row]) -> dict[str, str]:
    """By label, the name of a constraint that our nodes could break if they had that label."""
    found = {}
    for constraint in constraints:
        label, on = constraint["label"], constraint["properties"]
        ours = set(on) <= set(schema.properties(label if label in LABELS else "Entity"))
        apart = on == ["id"] and label in ("Source", "Document", "Statement")  # paths and hashes
        if "UNIQUENESS" not in constraint["type"] or (ours and not apart):
            found[label] = constraint["name"]
    return found


def refuse_conflicts(conflicting: dict[str, str], labels: Iterable[str]) -> None:
    if label := min(conflicting.keys() & set(labels), default=None):
        raise GraphError(
            f"the Neo4j database has a constraint {conflicting[label]} on :{label}, a label that "
            "the graph's own nodes need; drop it, or give kg-builder a database of its own"
        )


class SharedRun:
    """A node that the user has linked to is not deleted, but emptied and labelled `KgRemoved`."""

    any_type = True

    def __init__(self, run: Ask, conflicting: dict[str, str], any_removed: bool) -> None:
        self._run, self._conflicting, self._any_removed = run, conflicting, any_removed

    def __call__(self, query: str, /, **parameters: Any) -> list[Row]:
        if query.startswith(EACH):
            # These look nodes up by key, whatever the graph's size. Neo4j would plan each
            # predicate's anew as the graph grows, and for each size of list, which takes as long
            # as the writing. So each parameter comes inside a list of one.
            if isinstance(parameters["rows"][0], dict):
                query, parameters = listed(query, parameters["rows"])
            query = "CYPHER replan=skip " + _PARAMETER.sub(_first, query)
            parameters = {name: [value] for name, value in parameters.items()}
        return self._run(confined(query), **parameters)

    def delete(self, label: str, ids: list[str]) -> None:
        nodes = f"{EACH} MATCH (n:{label} {{id: row}})"
        if label not in LABELS:
            self(f"{nodes} DETACH DELETE n", rows=ids)
            return
        if label in _OWN:
            self(f"{nodes}-[own:{_OWN[label]}]->(:KgDocument|KgEntity) DELETE own", rows=ids)
        (free,) = self(f"{nodes} WHERE NOT (n)--() DELETE n RETURN count(*) AS n", rows=ids)
        if free["n"] < len(ids):
            labels = f"[l IN labels(n) WHERE l IN ['{label}', 'Kg{label}', n.type]]"
            emptied = dict.fromkeys(schema.properties(label)[1:]) | {"was": label}
            query = f"{nodes} REMOVE n:$({labels}) SET n:KgRemoved, n += $emptied"
            self(query, rows=ids, emptied=emptied)
            self._any_removed = True

    def restore(self, label: str, ids: list[str]) -> list[str]:
        if not (self._any_removed and ids and label in LABELS):
            return []
        query = f"""MATCH (n:KgRemoved {{was: '{label}'}}) WHERE n.id IN $ids
            REMOVE n:KgRemoved, n.was SET n:{label}:Kg{label} RETURN n.id AS id"""
        return [row["id"] for row in self._run(query, ids=ids)]

    def retype(self, entities: list[Row]) -> None:
        refuse_conflicts(self._conflicting, (entity["new"] for entity in entities))
        labels = "REMOVE n:$(coalesce(row.old, [])) SET n:$(row.new)"
        self(f"{EACH} MATCH (n:Entity {{id: row.id}}) {labels}", rows=entities)
