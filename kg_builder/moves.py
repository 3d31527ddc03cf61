"""Files that have moved. Left in the graph, their old paths would keep outdated facts alive."""

from collections import Counter, defaultdict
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
class _Evidence:
    """The old files that speak for a folder's move, and all that have a namesake in the new one."""

    unchanged: set[str] = field(default_factory=set)
    namesakes: set[str] = field(default_factory=set)

    def suffices(self) -> bool:
        return len(self.namesakes) <= 2 * len(self.unchanged)


@dataclass
class Moves:
    """A move shows when at least half of a vanished file's documents turn up in other files.

    Edited files beside it have moved along, unless they outnumber the unchanged ones: two
    deliveries may share a README and their files' names, and nothing else.
    """

    store: Store
    write: Callable[[Batch], object]
    keep_collections: bool
    _origins: dict[str, dict[str, _Evidence]] = field(default_factory=dict)  # by new and old place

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
        twins = self._twins(files)
        collections: dict[str, str] = {}  # by new file or folder
        for twin, file in twins.values():
            collections[self._note(twin.file, file)] = collections[file] = twin.collection
        for some in slices(_paths(files) if self._origins else []):
            if self.keep_collections and (adopted := list(_adopted(self._of(some), collections))):
                self.write(Batch(adopted))
            held = {source.file for source in self._of(some) if source.document}
            moved = self._counterparts(some)
            left = (s for s in self._of(moved) if moved[s.file] in held or not s.document)
            self._drop(source.id for source in left if source.id not in twins)
        self._drop(twins)  # last, since they are the evidence

    def _twins(self, files: Collection[str]) -> dict[str, tuple[Source, str]]:
        """By id, the sources of moved files, each with the one of these that has its document."""
        found: dict[str, tuple[Source, str]] = {}
        for some in slices(_paths(files)):
            holders = {s.document: s.file for s in self._of(some) if s.document and not s.error}
            for twin in sources.having(self.store, "document", holders):
                if twin.file not in files and is_gone(twin.file):
                    found[twin.id] = twin, holders[twin.document]
        shared = Counter(twin.file for twin, _ in found.values())
        held = Counter(s.file for old in slices(list(shared)) for s in self._of(old) if s.document)
        moved = {file for file, count in shared.items() if held[file] <= 2 * count}
        return {id_: pair for id_, pair in found.items() if pair[0].file in moved}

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
        evidence = self._origins.setdefault(str(b), {}).setdefault(str(a), _Evidence())
        evidence.unchanged.add(old)
        evidence.namesakes.add(old)
        return str(b)

    def _counterparts(self, files: Iterable[str]) -> dict[str, str]:
        """These files, by the vanished paths that they would have had before a move."""
        found = [
            (old, file, evidence)
            for file in (sorted(files) if self._origins else ())
            for place in _places(file)
            for origin, evidence in sorted(self._origins.get(place, {}).items())
            if is_gone(old := origin + file.removeprefix(place))
        ]
        held = {s.file for s in self._of({old for old, _, _ in found}) if s.document}
        for old, _, evidence in found:
            evidence.namesakes |= held & {old}
        return {old: file for old, file, evidence in found if evidence.suffices()}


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
