"""Walks through all nodes of a label in bounded memory. Ladybug holds a query's whole result."""

from collections.abc import Iterator

from graph.store import Ask

_IDS_AT_ONCE = 50_000  # each page costs Ladybug a scan of all ids


def ids(ask: Ask, label: str, size: int, test: str = "true") -> Iterator[list[str]]:
    """In order, `size` at a time, of the nodes `n` that pass the test."""
    query = f"""MATCH (n:{label}) WHERE n.id > $after AND {test}
        RETURN n.id AS id ORDER BY id LIMIT {_IDS_AT_ONCE}"""
    after = ""
    while page := [row["id"] for row in ask(query, after=after)]:
        yield from (page[start : start + size] for start in range(0, len(page), size))
        after = page[-1]
