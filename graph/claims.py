"""Which jobs may still write a file. It keeps a late task from undoing what came after it.

A job claims each file before it queues it, and a worker writes a file only if the claim is there
in the writing transaction. A claim goes when its job ends or is cancelled, when its file is
removed, and when a later ingest finds other content there or has other options. Jobs need Neo4j,
so the embedded store has no claims.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, fields

from graph import rows
from graph.model import Source
from graph.sources import AT_OR_UNDER, at_or_under
from graph.store import Run, Store

_RELEASED_AT_ONCE = 10_000


@dataclass(frozen=True, slots=True)
class Claim:
    """Jobs with the same `stamp` would write the same, so their claims stand side by side."""

    job: str
    file: str
    stamp: str
    collection: str | None
    kind: str | None

    @property
    def id(self) -> str:
        return f"{self.job} {self.file}"


_FIELDS = [field.name for field in fields(Claim)]
_RETURN = f"RETURN {rows.columns(_FIELDS)}"
_ASSIGNED = rows.assignments("n", _FIELDS)


def on(store: Store, files: Collection[str]) -> list[Claim]:
    query = f"UNWIND $files AS file MATCH (n:KgClaim {{file: file}}) {_RETURN}"
    return [Claim(**row) for row in store.read(query, {"files": list(files)})]


def under(store: Store, path: str) -> list[Claim]:
    query = f"MATCH (n:KgClaim) WHERE {AT_OR_UNDER} {_RETURN}"
    return [Claim(**row) for row in store.read(query, at_or_under(path))]


def jobs(store: Store) -> set[str]:
    query = "MATCH (n:KgClaim) WHERE n.job IS NOT NULL RETURN DISTINCT n.job AS job"
    return {row["job"] for row in store.read(query, {})}


def stake(store: Store, claims: Iterable[Claim]) -> None:
    staked = [{"id": claim.id, **asdict(claim)} for claim in claims]
    with store.transaction() as run:
        rivals = "MATCH (n:KgClaim {file: row.file}) WHERE n.stamp <> row.stamp DELETE n"
        rows.each(run, staked, rivals)
        rows.each(run, staked, f"MERGE (n:KgClaim {{id: row.id}}) SET {_ASSIGNED}")


def revoke(store: Store, claims: Sequence[Claim]) -> None:
    for start in range(0, len(claims), _RELEASED_AT_ONCE):
        ids = [claim.id for claim in claims[start : start + _RELEASED_AT_ONCE]]
        with store.transaction() as run:
            rows.each(run, ids, "MATCH (n:KgClaim {id: row}) DELETE n")


def release(store: Store, job: str) -> None:
    query = f"MATCH (n:KgClaim {{job: $job}}) {_RETURN} LIMIT {_RELEASED_AT_ONCE}"
    while found := [Claim(**row) for row in store.read(query, {"job": job})]:
        revoke(store, found)


def admitted(
    run: Run, job: str, sources: Sequence[Source], drop: Collection[str]
) -> tuple[list[Source], list[str]]:
    """Those of the sources to store and to drop whose files the job still has."""
    dropped = rows.get(run, "Source", drop, "file")
    files = {source.file for source in sources} | {row["file"] for row in dropped}
    wanted = [f"{job} {file}" for file in files]
    query = "MATCH (n:KgClaim {id: row}) RETURN n.file AS file"
    own = {row["file"] for row in rows.each(run, wanted, query)}
    return [s for s in sources if s.file in own], [r["id"] for r in dropped if r["file"] in own]
