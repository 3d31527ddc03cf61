"""Reading and writing many nodes or relationships at once, in Cypher that both stores run.

Ladybug's planner takes few forms without a scan. `UNWIND … MATCH (n {id: …})`, one node to a MATCH,
uses the primary key; two nodes in one MATCH scan. From there, `along` reads those nodes' own
relationships; a plain MATCH reads all relationships of the type.
"""

from collections.abc import Collection, Iterable, Sequence

from graph.store import EACH, Ask, Row, Run

# Tells a fact `f` from a relationship that the user has added between two entities on Neo4j.
IS_FACT = "f.support IS NOT NULL AND f.records IS NOT NULL"


def each(run: Ask, rows: Iterable[Row] | Iterable[str], query: str) -> list[Row]:
    """The rows may be split among several runs of the query."""
    listed = list(rows)
    return run(EACH + query, rows=listed) if listed else []


def columns(names: Iterable[str]) -> str:
    return ", ".join(f"n.`{name}` AS `{name}`" for name in names)


def properties(names: Iterable[str]) -> str:
    return "{" + ", ".join(f"`{name}`: row.`{name}`" for name in names) + "}"


def assignments(variable: str, names: Iterable[str]) -> str:
    return ", ".join(f"{variable}.`{name}` = row.`{name}`" for name in names)


def nodes(**labels: str) -> str:
    """Finds each variable's node by the row's column of that name."""
    found = ["row", *labels]
    return " ".join(
        f"MATCH ({variable}:{label} {{id: row.{variable}}}) WITH {', '.join(found[: number + 2])}"
        for number, (variable, label) in enumerate(labels.items())
    )


def along(pattern: str, test: str, **labels: str) -> str:
    """Finds `nodes`, then the pattern that they begin. `test` must fail if that is missing."""
    selective = f"{next(iter(labels))}.id IS NOT NULL"  # or Ladybug would not narrow its scan
    return f"{nodes(**labels)} WHERE {selective} OPTIONAL MATCH {pattern} WITH * WHERE {test}"


def get(run: Ask, label: str, ids: Iterable[str], *names: str) -> list[Row]:
    return each(run, ids, f"MATCH (n:{label} {{id: row}}) RETURN {columns(['id', *names])}")


def delete(run: Run, label: str, ids: Iterable[str]) -> None:
    if listed := list(ids):
        run.delete(label, listed)


def put(run: Run, label: str, rows: Sequence[Row], existing: Collection[str] = ()) -> None:
    """All rows have the same columns."""
    if rows:
        ids = [row["id"] for row in rows if row["id"] not in existing]
        new = set(ids).difference(run.restore(label, ids))
        create = f"CREATE (n:{label} {properties(rows[0])})"
        each(run, (row for row in rows if row["id"] in new), create)
        changes = assignments("n", (name for name in rows[0] if name != "id"))
        update = f"MATCH (n:{label} {{id: row.id}}) SET {changes}"
        each(run, (row for row in rows if row["id"] not in new), update)


def link(run: Run, start: str, type_: str, end: str, rows: Sequence[Row]) -> None:
    """Each row has the two ids as `a` and `b`, and then properties. `type_` is Cypher."""
    if rows:
        own = properties(name for name in rows[0] if name not in ("a", "b"))
        each(run, rows, f"{nodes(a=start, b=end)} CREATE (a)-[:{type_} {own}]->(b)")
