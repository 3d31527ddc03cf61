"""Reading and writing many nodes or relationships at once, in Cypher that both stores run.

`UNWIND … MATCH (n {id: …})`, one node to a MATCH, is the form that Ladybug answers from its
primary key index; two nodes in one MATCH make it scan.
"""

from collections.abc import Collection, Iterable

from graph.store import Row, Run, quoted


def each(run: Run, rows: Iterable[Row] | Iterable[str], query: str) -> list[Row]:
    listed = list(rows)
    return run(f"UNWIND $rows AS row {query}", rows=listed) if listed else []


def columns(names: Iterable[str]) -> str:
    return ", ".join(f"n.`{name}` AS `{name}`" for name in names)


def get(run: Run, label: str, ids: Iterable[str], *names: str) -> list[Row]:
    return each(run, ids, f"MATCH (n:{label} {{id: row}}) RETURN {columns(['id', *names])}")


def delete(run: Run, label: str, ids: Iterable[str]) -> None:
    each(run, ids, f"MATCH (n:{label} {{id: row}}) DETACH DELETE n")


def put(run: Run, label: str, rows: list[Row], existing: Collection[str] = ()) -> None:
    """Ladybug types a column by its values, and null has no type: so nulls go into the query."""
    shapes: dict[tuple[tuple[str, bool], ...], list[Row]] = {}
    for row in rows:
        shape = tuple((name, value is None) for name, value in row.items())
        shapes.setdefault(shape, []).append({k: v for k, v in row.items() if v is not None})
    for shape, alike in shapes.items():
        new = [row for row in alike if row["id"] not in existing]
        each(run, new, f"CREATE (:{label} {_properties(alike[0])})")
        changes = ", ".join(
            f"n.`{name}` = {'null' if is_null else f'row.`{name}`'}"
            for name, is_null in shape
            if name != "id"
        )
        old = [row for row in alike if row["id"] in existing]
        each(run, old, f"MATCH (n:{label} {{id: row.id}}) SET {changes}")


def link(run: Run, start: str, type_: str, end: str, rows: list[Row]) -> None:
    """Each row has the two ids as `a` and `b`; its other columns become properties."""
    if rows:
        properties = _properties(name for name in rows[0] if name not in ("a", "b"))
        ends = f"MATCH (a:{start} {{id: row.a}}) WITH a, row MATCH (b:{end} {{id: row.b}})"
        each(run, rows, f"{ends} CREATE (a)-[:{quoted(type_)} {properties}]->(b)")


def _properties(names: Iterable[str]) -> str:
    return "{" + ", ".join(f"`{name}`: row.`{name}`" for name in names) + "}"
