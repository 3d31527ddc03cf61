"""Files that have moved. Left in the graph, their old paths would keep outdated facts alive."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from graph import queries
from graph.model import Source
from graph.store import Store
from kg_builder.pipeline import Batch


@dataclass
class Moves:
    """A move shows when a document turns up in a new file, and its old file is gone."""

    store: Store
    keep_collections: bool
    _roots: set[tuple[str, str]] = field(default_factory=set)  # old and new file or folder
    _collections: dict[str, str] = field(default_factory=dict)  # by new file or folder

    def follow(self, batch: Batch) -> Batch:
        """The same batch, taking over from the old sources of its documents."""
        files = {s.document: s.file for s in batch.sources if not s.error}
        twins = [t for t in queries.sources_holding(self.store, files) if _is_gone(t.file)]
        for twin in twins:
            old, new = _renamed_part(twin.file, files[twin.document])
            self._roots.add((old, new))
            self._collections[new] = self._collections[files[twin.document]] = twin.collection
        sources = list(map(self._collected, batch.sources))
        return Batch(sources, batch.documents, batch.drop + [twin.id for twin in twins])

    def leftovers(self, ingested: Collection[str]) -> list[str]:
        """The old sources that moved along, but were edited or had failed."""
        left = []
        for old, new in self._roots:
            held = {s.file for s in queries.sources_under(self.store, new) if s.document}
            for source in queries.sources_under(self.store, old):
                file = new + source.file.removeprefix(old)
                replaced = file in held or not source.document
                if file in ingested and replaced and _is_gone(source.file):
                    left.append(source.id)
        return left

    def _collected(self, source: Source) -> Source:
        if source.collection or not (self.keep_collections and self._collections):
            return source
        places = map(str, (source.file, *PurePath(source.file).parents))
        found = (self._collections[place] for place in places if place in self._collections)
        return replace(source, collection=next(found, ""))


def _renamed_part(old: str, new: str) -> tuple[str, str]:
    """The two paths without the ending that they share."""
    a, b = PurePath(old), PurePath(new)
    while a.name == b.name and min(len(a.parts), len(b.parts)) > 2:
        a, b = a.parent, b.parent
    return str(a), str(b)


def _is_gone(file: str) -> bool:
    r"""Not if it is merely out of reach, or has \xNN for bytes of its name that are not UTF-8."""
    if re.search(r"\\x[89a-f][0-9a-f]", file):
        return False
    try:
        Path(file).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
