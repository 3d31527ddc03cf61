"""Documents: adding, listing, retrying and removing them, and reading one."""

from pathlib import PurePosixPath
from typing import Annotated, List, Literal  # noqa: UP035

from apiflask import abort
from apiflask.fields import UploadFile
from flask import request
from pydantic import BaseModel, Field

from graph import sources
from graph.documents import Excerpt, Listing, Stated
from kg_builder import uploads
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.reading.limits import FILE_BYTES, MEGABYTE
from kg_builder.reading.litter import is_litter
from web.background import BackgroundIngest, Progress
from web.deliveries import Delivery, Sent
from web.routes import Name, Page, Query, Routes, Text

UPLOAD_BYTES = FILE_BYTES + MEGABYTE  # with room for the form around the file
_WINDOW = 12_000  # characters of a document on one page
_OVERLAP = 600  # so that a sentence which begins on a page is whole on it

Offset = Annotated[int, Field(ge=0, le=1 << 40)]


class ListingQuery(Query):
    q: Text = Field("", description="Part of a file's name or of a title")
    collection: Text = ""
    failed: bool = Field(False, description="Only those that could not be read")
    page: Page = 1
    limit: int = Field(25, ge=1, le=1000)


class Documents(BaseModel):
    listing: Listing
    collections: list[str]


class DocumentQuery(Query):
    id: Name
    at: Offset = Field(0, description="Where a sentence starts; the text around it is given")
    subject: Offset | None = Field(None, description="Where a statement's subject starts")
    object: Offset | None = Field(None, description="Where its object starts")
    predicate: Text = ""


class DocumentView(BaseModel):
    excerpt: Excerpt
    chosen: Stated | None = Field(description="The statement at that place")
    previous: int | None = Field(description="`at` for the text before this")
    next: int | None


class Upload(Query):
    files: List[UploadFile] = Field(min_length=1)  # noqa: UP006 (APIFlask knows only this List)
    collection: Text = ""
    kind: Literal["", "reference", "record"] = Field("", description="Else told by the content")


class Files(BaseModel):
    files: list[str] = Field(description="Each is the `file` of its sources")


class File(BaseModel):
    file: str = Field(min_length=1, max_length=10_000, description="The `file` of a source")


class Retry(BaseModel):
    file: str = Field("", max_length=10_000, description="Of a source that failed; empty for all")


class Ingest(BaseModel):
    progress: Progress


def register(routes: Routes, graph: KnowledgeGraph, ingest: BackgroundIngest) -> None:
    routes.pages.add_app_template_global(uploads.shown)
    routes.pages.add_app_template_global(lambda: FILE_BYTES, "most_bytes")

    def known(file: str) -> str:
        """A request may name what the graph holds, but no other path."""
        if not sources.having(graph.store, "file", [file]):
            abort(404, "Nothing in the graph comes from this file.")
        return file

    @routes.twins("/documents", "Documents")
    def documents(query: ListingQuery) -> Documents:
        """The files, archive members and rows that were ingested. Those that failed come first."""
        offset = (query.page - 1) * query.limit
        listing = graph.sources(query.q, query.collection, query.failed, query.limit, offset)
        return Documents(listing=listing, collections=graph.collections())

    @routes.twins("/document", "Documents")
    def document(query: DocumentQuery) -> DocumentView:
        """Part of a document's text, with its statements."""
        start = query.at - query.at % _WINDOW
        excerpt = graph.document(query.id, start, start + _WINDOW + _OVERLAP)
        if not excerpt:
            abort(404, "The graph has no such document.")
        chosen = (
            each
            for each in excerpt.statements
            if (each.sentence_start, each.subject_start, each.object_start)
            == (query.at, query.subject, query.object)
            and query.predicate in ("", each.predicate)
        )
        return DocumentView(
            excerpt=excerpt,
            chosen=next(chosen, None),
            previous=start - _WINDOW if start else None,
            next=start + _WINDOW if start + len(excerpt.text) < excerpt.length else None,
        )

    @routes.twins("/progress", "Documents")
    def progress(query: Query) -> Ingest:
        """How far the server's ingests have come."""
        return Ingest(progress=ingest.progress)

    @routes.api.before_request
    def allow_large_uploads() -> None:
        if request.endpoint == "api.upload":
            request.max_content_length = UPLOAD_BYTES

    @routes.api.post("/documents")
    @routes.api.input(Upload, location="files", arg_name="form")
    @routes.api.output(Files, status_code=202)
    @routes.api.doc(tags=["Documents"], responses=[400, 413])
    def upload(form: Upload) -> Files:
        """Takes files, and ingests them in the background. A folder's hidden files are left out."""
        paths = [PurePosixPath(file.filename or "") for file in form.files]
        names = {path.name for path in paths}
        sent = Sent(form.collection or None, form.kind or None, graph.settings.neo4j_uri)
        delivery = Delivery(graph.settings, sent)
        try:
            for file, path in zip(form.files, paths, strict=True):
                if not any(is_litter(part, names) for part in path.parts[1:] if part != ".."):
                    delivery.add(file.filename or "", file.stream)
        finally:  # what has been kept is read, even if a later file is refused
            if sent.ids:
                delivery.seal()
                ingest.receive(delivery)
        return Files(files=sent.ids)

    @routes.action("/documents/retry", "Documents")
    def retry(body: Retry) -> Ingest:
        """Reads a file that failed again, in the background."""
        files = [known(body.file)] if body.file else []
        ingest.submit(lambda progress: graph.retry(*files, progress=progress), len(files))
        return Ingest(progress=ingest.progress)

    @routes.action("/documents/remove", "Documents")
    def remove(body: File) -> Files:
        """Takes a file's documents out of the graph. A file on the server's disk stays there."""
        graph.remove(known(body.file))
        graph.explorer.index.catch_up()
        return Files(files=[body.file])
