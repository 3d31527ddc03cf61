"""Files that have moved. Left in the graph, their old paths would keep outdated facts alive."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from graph import sources
from graph.model import Source
from graph.store import Store
from kg_builder import uploads
from kg_builder.batching import slices
from kg_builder.pipeline import Batch
from kg_builder.sources import is_gone


@dataclass
class Moves:
    """A move shows when content turns up in a new file, and its old file is gone.

    The files beside it are taken to have moved along, even if they were edited too.
    """

    store: Store
    write: Callable[[Batch], object]
    keep_collections: bool
    _origins: dict[str, set[str]] = field(default_factory=dict)  # by new file or folder

    def follow(self, fingerprints: Mapping[str, str]) -> None:
        """Before these files are read: gives those that are new the sources of their old paths.

        So they keep their kind, which decides how they are read.
        """
        known = {source.file for source in sources.having(self.store, "file", fingerprints)}
        fresh = sorted(file for file in _paths(fingerprints) if file not in known)
        alike: dict[str, list[str]] = defaultdict(list)
        for file in reversed(fresh):
            alike[fingerprints[file]].append(file)
        moved: dict[str, str] = {}
        for twin in sources.having(self.store, "fingerprint", alike.keys() - {""}):
            if alike[twin.fingerprint] and twin.file not in moved and is_gone(twin.file):
                moved[twin.file] = alike[twin.fingerprint].pop()
                self._note(twin.file, moved[twin.file])
        moved = self._counterparts(set(fresh) - set(moved.values())) | moved
        for old in slices(sources.having(self.store, "file", moved)):
            renamed = [_renamed(source, moved[source.file]) for source in old]
            self.write(Batch(renamed, drop=[source.id for source in old]))

    def settle(self, files: Collection[str]) -> None:
        """After these files were written: drops the old paths that their documents betray.

        It goes by the graph alone, so a later ingest completes what an interrupted one left.
        """
        twins: dict[str, Source] = {}
        collections: dict[str, str] = {}  # by new file or folder
        for some in slices(_paths(files)):
            holders = {s.document: s.file for s in self._of(some) if s.document and not s.error}
            for twin in sources.having(self.store, "document", holders):
                if twin.file not in files and is_gone(twin.file):
                    twins[twin.id], file = twin, holders[twin.document]
                    collections[self._note(twin.file, file)] = collections[file] = twin.collection
        for some in slices(_paths(files) if self._origins else []):
            if self.keep_collections and (adopted := list(_adopted(self._of(some), collections))):
                self.write(Batch(adopted))
            held = {source.file for source in self._of(some) if source.document}
            moved = self._counterparts(some)
            left = (s for s in self._of(moved) if moved[s.file] in held or not s.document)
            self._drop(source.id for source in left if source.id not in twins)
        self._drop(twins)  # last, since they are the evidence

    def _of(self, files: Collection[str]) -> list[Source]:
        return sources.having(self.store, "file", files)

    def _drop(self, ids: Iterable[str]) -> None:
        for some in slices(list(ids)):
            self.write(Batch(drop=list(some)))

    def _note(self, old: str, new: str) -> str:
        """Remembers the two paths without the ending that they share, and returns the new one."""
        a, b = PurePath(old), PurePath(new)
        while a.name == b.name and min(len(a.parts), len(b.parts)) > 2:
            a, b = a.parent, b.parent
        self._origins.setdefault(str(b), set()).add(str(a))
        return str(b)

    def _counterparts(self, files: Iterable[str]) -> dict[str, str]:
        """These files, by the vanished paths that they would have had before a move."""
        found = {
            origin + file.removeprefix(place): file
            for file in (sorted(files) if self._origins else ())
            for place in _places(file)
            for origin in sorted(self._origins.get(place, ()))
        }
        return {old: file for old, file in found.items() if is_gone(old)}


def _paths(files: Iterable[str]) -> list[str]:
    return [file for file in files if not uploads.is_upload(file)]


def _places(file: str) -> list[str]:
    return [file, *map(str, PurePath(file).parents)]


def _renamed(source: Source, file: str) -> Source:
    same_reader = PurePath(file).suffix == PurePath(source.file).suffix
    return replace(
        source,
        id=file + source.id.removeprefix(source.file),
        file=file,
        fingerprint=source.fingerprint if same_reader else "",
    )


def _adopted(own: Iterable[Source], collections: Mapping[str, str]) -> Iterator[Source]:
    for source in own:
        found = (collections[place] for place in _places(source.file) if place in collections)
        if not source.collection and (collection := next(found, "")):
            yield replace(source, collection=collection)
