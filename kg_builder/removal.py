"""Taking documents out: those of files that the user names, and those whose files are gone."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import closing

from graph import claims, sources
from graph.store import Store
from kg_builder import uploads
from kg_builder.batching import slices
from kg_builder.errors import KgError
from kg_builder.pipeline import Batch, Runner
from kg_builder.reading import find_files
from kg_builder.settings import Settings
from kg_builder.sharing.client import require_own
from kg_builder.sources import StrPath, as_path, file_id, id_of, is_gone

Confirm = Callable[[str], bool]


def remove(settings: Settings, store: Store, runner: Runner, paths: Sequence[StrPath]) -> int:
    with closing(runner):
        require_own(store)  # the text would stay in the file for as long as the server runs
        found = {path: _files_at(settings, store, path) for path in paths}
        if unknown := [str(path) for path, files in found.items() if not files]:
            raise KgError(f"nothing in the graph comes from {', '.join(unknown)}")
        return forget(settings, store, runner, set().union(*found.values()))


def vanished(settings: Settings, store: Store, path: StrPath, confirm: Confirm) -> set[str]:
    """The files at or under the path that are gone. Most of them needs the user's word."""
    files = _files_at(settings, store, path)
    gone = set(filter(is_gone, files))
    lost, held, unit = len(gone), len(files), "files"
    if lost <= held / 2:  # one table or archive may hold more than all the others
        lost, held, unit = sum(files[file] for file in gone), files.total(), "documents"
    loss = f"{lost:,} of the {held:,} {unit} that the graph has from {path} are gone"
    if lost > held / 2 and not confirm(loss):
        raise KgError(f"{loss}, as with an unmounted share; nothing changed. --yes removes them")
    return gone


def forget(settings: Settings, store: Store, runner: Runner, files: Collection[str]) -> int:
    """Returns how many sources that was. A file that is only queued counts as one."""
    count = 0
    for some in slices(sorted(files)):
        queued = claims.on(store, some) if settings.neo4j_uri else []
        claims.revoke(store, queued)  # first, so that no worker adds a source after the next line
        stored = sources.having(store, "file", some)
        for dropped in slices(stored):
            store.erase_on_close()
            runner.submit(Batch(drop=[source.id for source in dropped]))()
        for upload in filter(uploads.is_upload, some):
            uploads.discard(settings, upload)
        count += len(stored) + len({claim.file for claim in queued} - {s.file for s in stored})
    return count


def _files_at(settings: Settings, store: Store, path: StrPath) -> Counter[str]:
    """Those stored or queued from a file or folder, and the files elsewhere that it links to.

    Each with the number of its sources.
    """
    root = id_of(path)
    listed = set() if uploads.is_upload(path) else set(map(file_id, find_files(as_path(path))))
    stored = sources.under(store, root)
    queued = claims.under(store, root) if settings.neo4j_uri else []
    for linked in slices([file for file in listed if not f"{file}/".startswith(f"{root}/")]):
        stored += sources.having(store, "file", linked)
        queued += claims.on(store, linked) if settings.neo4j_uri else []
    return Counter(source.file for source in stored) | Counter({claim.file for claim in queued})
