"""A whole graph as one file, which either store can take in.

It is JSON Lines: a header, the vocabularies and decisions, a line for each document, and a digest.
Entities and facts are left out, since writing the documents computes them.
"""

import hashlib
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, TypeVar

from pydantic import TypeAdapter, ValidationError

from graph import contents, curating, rows
from graph.contents import Curated, Held
from graph.errors import GraphError
from graph.model import Document, Source
from graph.store import Ask, Store
from graph.writing import write

FORMAT = 1
MAGIC = b'{"dump":"kg-builder",'

_HEADER = re.compile(re.escape(MAGIC) + rb'"format":(\d+)}\s*')
_END = b'{"sha256":"%s"}'
_CURATED, _HELD = TypeAdapter(Curated), TypeAdapter(Held)
_BYTES_AT_ONCE = 2 << 20  # of lines, in one transaction

Entry = TypeVar("Entry")
Batch = tuple[list[Source], list[Document]]


class DumpError(GraphError):
    """The message gives the cause and the way out, not the file's name."""


@dataclass(frozen=True, slots=True)
class Size:
    documents: int
    statements: int


def dump(store: Store) -> Generator[bytes, None, None]:
    """The graph as it is at one moment, a line at a time. Equal graphs give equal bytes."""
    digest = hashlib.sha256()
    with store.snapshot() as ask:
        head = MAGIC + b'"format":%d}' % FORMAT, _CURATED.dump_json(contents.curated(ask))
        held = (_HELD.dump_json(one, exclude_defaults=True) for one in contents.held(ask))
        for line in chain(head, held):
            digest.update(line)
            yield line + b"\n"
    yield _END % digest.hexdigest().encode() + b"\n"


def restore(
    store: Store, file: IO[bytes], progress: Callable[[int, int], None] = lambda *_: None
) -> Size:
    """Checks the whole file before it writes. `progress` is told the documents done, and all.

    The graph must hold nothing that the dump does not: so it is empty, or has a part of the dump,
    as after an interrupted import.
    """
    ask: Ask = lambda query, /, **parameters: list(store.read(query, parameters))  # noqa: E731
    curated, batches = _read(file)
    documents = statements = 0
    predicates: set[str] = set()
    strangers = contents.count(ask, "Source") + contents.count(ask, "Document")
    for sources, some in batches:
        documents += len(some)
        statements += sum(len(document.statements) for document in some)
        predicates.update(s.predicate for document in some for s in document.statements)
        strangers -= _stored_alike(ask, sources, some) if strangers else 0
    own = contents.curated(ask)
    if strangers or not _is_part(own, curated):
        raise DumpError(
            f"the graph at {store.location} holds documents, vocabularies or decisions that are "
            "not in the dump; import it into an empty graph, such as a new KG_DATA_DIR"
        )

    store.declare(predicates | {d.predicate for d in curated.decisions if d.action != "merge"})
    for name, terms in curated.vocabularies.items():
        if name not in own.vocabularies:
            curating.put_vocabulary(store, name, terms)
    if decisions := curated.decisions[len(own.decisions) :]:
        curating.decide(store, *decisions)
    done = 0
    for sources, some in _read(file)[1]:
        write(store, sources, some)
        progress(done := done + len(some), documents)
    return Size(documents, statements)


def _stored_alike(ask: Ask, sources: list[Source], documents: list[Document]) -> int:
    given = {source.id: source for source in sources}
    versions = {document.id: document.version for document in documents}
    stored = rows.get(ask, "Document", versions, "version")
    same = sum(source == given[source.id] for source in contents.sources(ask, list(given)))
    return same + sum(row["version"] == versions[row["id"]] for row in stored)


def _is_part(part: Curated, whole: Curated) -> bool:
    return part.decisions == whole.decisions[: len(part.decisions)] and all(
        terms == whole.vocabularies.get(name) for name, terms in part.vocabularies.items()
    )


def _read(file: IO[bytes]) -> tuple[Curated, Iterator[Batch]]:
    lines = _lines(file)
    return _parsed(_CURATED, *next(lines, (2, b""))), _batches(lines)


def _batches(lines: Iterable[tuple[int, bytes]]) -> Iterator[Batch]:
    sources, documents, size = [], [], 0
    for number, line in lines:
        held = _parsed(_HELD, number, line)
        sources += held.sources
        documents += [held.document] if held.document else []
        if (size := size + len(line)) >= _BYTES_AT_ONCE:
            yield sources, documents
            sources, documents, size = [], [], 0
    if sources:
        yield sources, documents


def _parsed(adapter: TypeAdapter[Entry], number: int, line: bytes) -> Entry:
    try:
        return adapter.validate_json(line)
    except ValidationError as error:
        raise DumpError(f"line {number} is damaged; export the dump again") from error


def _lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Those between the header and the digest, with their numbers."""
    file.seek(0)
    if not (header := _HEADER.fullmatch(file.readline(100))):
        raise DumpError("it is not a dump; `kg export --format dump` writes one")
    if int(header[1]) != FORMAT:
        raise DumpError(f"it is a dump of format {int(header[1])}; upgrade kg-builder to read it")
    digest = hashlib.sha256(header[0].rstrip())
    for number, line in enumerate(file, 2):
        text = line.rstrip()  # a transfer as text may have changed the line ends
        if text == _END % digest.hexdigest().encode():
            if any(map(bytes.strip, file)):
                raise DumpError("something follows its end; import one dump at a time")
            return
        if not line.endswith(b"\n"):
            break
        if text.startswith(_END.partition(b"%")[0]):
            raise DumpError("it has been changed since it was written; export the dump again")
        digest.update(text)
        yield number, text
    raise DumpError("it is cut short; copy or export the dump again")
