"""How documents enter and leave the graph: sources come and go, and all else follows from them."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace

from graph import changes, claims, filing, rows
from graph.curation import stored_curation
from graph.errors import MissingDocumentError
from graph.forwarding import forwarded
from graph.model import Document, Source
from graph.store import Run, Store


@forwarded
def write(
    store: Store,
    sources: Sequence[Source] = (),
    documents: Sequence[Document] = (),
    drop: Collection[str] = (),
    job: str = "",
) -> list[Document]:
    """Stores `sources` and drops those named, in one transaction; returns the documents it added.

    A document stays for as long as a source holds it. Repeating a call changes nothing. For a
    `job`, only the files that it still has a claim on are changed.
    """
    with store.transaction() as run:
        if job:
            sources, drop = claims.admitted(run, job, sources, drop)
        held = {source.document for source in sources} - {""}
        stored = {row["id"]: row["version"] for row in rows.get(run, "Document", held, "version")}
        supplied = {document.id: document for document in documents if document.id in held}
        missing = held - stored.keys() - supplied.keys()
        if any(source.document in missing and not source.error for source in sources):
            raise MissingDocumentError(f"document {min(missing)} is not in the graph")
        # A source that failed keeps what it holds now.
        failed = [source.id for source in sources if source.document in missing]
        kept = {row["id"]: row["document"] for row in rows.get(run, "Source", failed, "document")}
        sources = [
            replace(s, document=kept.get(s.id, "")) if s.document in missing else s for s in sources
        ]
        held = {source.document for source in sources} - {""}
        added = [d for d in supplied.values() if stored.get(d.id) != d.version]

        released = _drop_sources(run, {source.id for source in sources} | set(drop))
        changes.record(run, held | released)
        orphans = _unheld(run, released - held)
        gone = filing.take_from(run, orphans | {d.id for d in added if d.id in stored})
        rows.delete(run, "Document", orphans)
        columns = ("id", "title", "text", "kind", "version", "runtime")
        rows.put(run, "Document", [{c: getattr(d, c) for c in columns} for d in added], stored)
        rows.put(run, "Source", [asdict(source) for source in sources])
        holding = [{"a": source.id, "b": source.document} for source in sources if source.document]
        rows.link(run, "Source", "HOLDS", "Document", holding)
        filing.file(run, stored_curation(run), filing.findings_of(added), gone)
    return added


def _drop_sources(run: Run, ids: set[str]) -> set[str]:
    """Returns the documents that they held."""
    found = rows.get(run, "Source", ids, "document")
    rows.delete(run, "Source", [row["id"] for row in found])
    return {row["document"] for row in found} - {""}


def _unheld(run: Run, documents: set[str]) -> set[str]:
    match = rows.along("(d)<-[:HOLDS]-(s:Source)", "s.id IS NOT NULL", d="Document")
    held = rows.each(run, ({"d": id_} for id_ in documents), f"{match} RETURN DISTINCT d.id AS id")
    return documents - {row["id"] for row in held}
