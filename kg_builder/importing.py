"""`kg import`: a dump is restored, and a table of triples becomes the documents of its file."""

import gzip
import hashlib
import os
import shutil
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

from extractors.folder import ModelConfig
from extractors.schema import Schema
from graph import dumping, queries, sources
from graph.model import Document, Mention, Source, Statement
from graph.store import Store
from graph.writing import write
from kg_builder import inserts, names
from kg_builder.errors import KgError, UnreadableError
from kg_builder.moves import Moves
from kg_builder.reading import limits
from kg_builder.settings import Settings
from kg_builder.sharing.client import require_own
from kg_builder.sources import StrPath, as_path, file_id
from kg_builder.triples import Triple, read_table

IMPORTED = "import"  # the runtime of a document that is a table of triples
ROWS_TO_A_DOCUMENT = 2_000
LABELS = 200  # the embedded store keeps a table for each predicate, and most queries read them all

_SEPARATOR = " | "

Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Imported:
    """What the graph now has from the file, and why each other row was left out."""

    documents: int
    statements: int
    problems: list[str] = field(default_factory=list)


def import_file(
    store: Store,
    settings: Settings,
    given: StrPath | IO[bytes],
    collection: str | None = None,
    progress: Progress = lambda *_: None,
) -> Imported:
    """A stream can only be a dump: a table is known by its path."""
    require_own(store)
    schema = ModelConfig.read(settings.model.expanduser()).schema
    known = [*schema.predicates, *inserts.PREDICATES]
    opening = as_path(given) if isinstance(given, str | os.PathLike) else given
    path = opening if isinstance(opening, Path) else None
    try:
        with _opened(opening) as file:
            start = file.read(len(dumping.MAGIC))
            if path and start != dumping.MAGIC and ".dump" not in path.suffixes:
                name = path.name.removesuffix(".gz")
                table = read_table(name, start + file.read(limits.FILE_BYTES), known)
                triples = _completed(table.triples, schema, [*known, *queries.predicates(store)])
                store.declare([*known, *{triple.predicate for triple in triples}])
                written = _replace(store, file_id(path), triples, collection, progress)
                return Imported(written, len(triples), table.problems)
            if collection is not None:
                raise UnreadableError("a dump keeps its own collections; leave out --collection")
            size = dumping.restore(store, file, progress)
            store.declare(known)
            return Imported(size.documents, size.statements)
    except (UnreadableError, dumping.DumpError) as error:
        raise KgError(f"{path or 'the input'}: {error}") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise KgError(
            f"{path or 'the input'}: it is damaged or cut short; copy it again"
        ) from error


@contextmanager
def _opened(given: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """Unpacked, and seekable, since a dump is read twice."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(given.open("rb")) if isinstance(given, Path) else given
        except OSError as error:
            raise UnreadableError(f"it cannot be opened: {error.strerror}") from error
        if not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        file.seek(0)
        is_packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        yield cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")) if is_packed else file


def _completed(triples: set[Triple], schema: Schema, predicates: Iterable[str]) -> set[Triple]:
    """With the types that their predicates imply, and each predicate in one spelling."""
    own = Counter(triple.predicate for triple in triples)
    types = {type_ for t in triples for type_ in (t.subject_type, t.object_type)} - {""}
    for labels, what in ((own, "predicates"), (types, "types")):
        if len(labels) > LABELS:
            raise UnreadableError(f"it has {len(labels)} {what}, and {LABELS} are the most allowed")
    # To the embedded store, treats and TREATS are one relationship type.
    commonest_last = sorted(own, key=lambda predicate: (own[predicate], predicate))
    spelled = {predicate.lower(): predicate for predicate in (*commonest_last, *predicates)}
    uses = Counter(predicate for _, predicate, _ in schema.signatures)
    implied = {p: (s, o) for s, p, o in schema.signatures if uses[p] == 1}

    def completed(t: Triple) -> Triple:
        predicate = spelled[t.predicate.lower()]
        subject, object_ = implied.get(predicate, ("", ""))
        return t._replace(
            predicate=predicate,
            subject_type=t.subject_type or subject,
            object_type=t.object_type or object_,
        )

    return set(map(completed, triples))


def _replace(
    store: Store, file: str, triples: set[Triple], collection: str | None, progress: Progress
) -> int:
    """Returns how many documents the file now has."""
    before = sources.having(store, "file", [file])
    kept = next((s.collection for s in before), "") if collection is None else collection
    parts = _parts(triples)
    ids = [file if len(parts) == 1 else f"{file}#{number}" for number in range(1, len(parts) + 1)]
    for done, (id_, part) in enumerate(zip(ids, parts, strict=True), 1):
        document = _document(Path(file).name, part)
        write(store, [Source(id_, file, document.id, collection=kept, kind="triples")], [document])
        progress(done, len(parts))
    for id_ in sorted({source.id for source in before} - set(ids)):
        write(store, drop=[id_])
    Moves(store, lambda b: write(store, b.sources, (), b.drop), collection is None).settle([file])
    return len(parts)


def _parts(triples: set[Triple]) -> list[list[Triple]]:
    """By a hash of the fact, so that an edit rewrites one part, and re-sorting none."""
    count = 1 << ((len(triples) - 1) // ROWS_TO_A_DOCUMENT).bit_length()
    parts = defaultdict(list)
    for triple in triples:
        ends = sorted(map(names.key, (triple.subject, triple.object)))
        parts[zlib.crc32("\t".join(ends).encode()) % count].append(triple)
    return [sorted(parts[number]) for number in sorted(parts)]


def _document(title: str, triples: list[Triple]) -> Document:
    """A line for each triple, which is its sentence."""
    lines, statements, start = [], [], 0
    for t in triples:
        line = _SEPARATOR.join(filter(None, (*t[:3], t.limited_to, *t.notes)))
        object_start = start + len(t.subject) + len(t.predicate) + 2 * len(_SEPARATOR)
        statements.append(
            Statement(
                _mention(t.subject, t.subject_type, start),
                t.predicate,
                _mention(t.object, t.object_type, object_start),
                t.confidence,
                t.assertion,
                start,
                start + len(line),
                limited_to=t.limited_to,
                symmetric=t.predicate in names.SYMMETRIC,
            )
        )
        lines.append(line)
        start += len(line) + 1
    text = "\n".join(lines)
    id_ = hashlib.sha256(ascii((text, statements)).encode()).hexdigest()[:32]
    return Document(id_, title, text, f"import of {title}", IMPORTED, tuple(statements))


def _mention(text: str, type_: str, start: int) -> Mention:
    name = names.normalise(text)
    assert name  # or its row was left out
    return Mention(name.id, name.name, type_, start, start + len(text))
