"""The whole graph in memory, and how it keeps up with writes from any thread or process."""

import logging
import threading
import time
from dataclasses import dataclass

from graph.errors import GraphError
from graph.mirror import Mirror
from graph.store import Store
from graph.table import Table
from kg_builder.search import questions
from kg_builder.search.lexicon import Lexicon, initials
from kg_builder.search.understanding import Names

SMALL = 20_000  # rows; up to here, catching up is quick enough to do before each answer

_POLL_SECONDS = 0.5
_REST = 3  # times as long as it worked, so that the follower leaves the processor to requests
_LONGEST_REST_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Snapshot:
    table: Table
    names: Names


def names_of(mirror: Mirror, earlier: Lexicon | None = None) -> Names:
    lexicon = (earlier or Lexicon()).updated(mirror.entities, mirror.curation, mirror.touched)
    mirror.touched = set()
    predicates = {*questions.PREDICATES, *mirror.numbers.predicates}
    return Names(lexicon, dict(mirror.entities), mirror.curation, predicates)


class Index:
    def __init__(self, store: Store) -> None:
        self._mirror = Mirror(store)
        self._snapshot: Snapshot | None = None
        self._updating = threading.Lock()
        self._closed = threading.Event()
        self._follower: threading.Thread | None = None

    @property
    def is_loaded(self) -> bool:
        return self._snapshot is not None

    def snapshot(self) -> Snapshot:
        """Loads it if need be. While a large one is followed, no answer waits for the store."""
        known = self._snapshot
        return known if known and self._follower and len(known.table) > SMALL else self.refresh()

    def refresh(self) -> Snapshot:
        with self._updating:
            if self._mirror.catch_up() or not self._snapshot:
                last = self._snapshot
                names = names_of(self._mirror, last.names.lexicon if last else None)
                self._snapshot = Snapshot(self._mirror.table(), names)
            return self._snapshot

    def catch_up(self) -> None:
        """After a change that the next answer must show."""
        if self.is_loaded:
            self.refresh()

    def follow(self) -> None:
        if not self._follower:
            self._follower = threading.Thread(target=self._follow, name="index", daemon=True)
            self._follower.start()

    def _follow(self) -> None:
        rest, failure = 0.0, ""
        while not self._closed.wait(rest):
            began = time.monotonic()
            try:
                self.refresh()
                failure = ""
            except InterruptedError:
                return
            except GraphError as error:  # as while Neo4j restarts
                if failure != (failure := str(error)):
                    logging.getLogger(__name__).warning("search is out of date: %s", failure)
            initials()
            list(questions.readings(""))
            rest = max(
                _POLL_SECONDS, min(_REST * (time.monotonic() - began), _LONGEST_REST_SECONDS)
            )

    def close(self) -> None:
        self._closed.set()
        self._mirror.stopped = True
        if self._follower:
            self._follower.join()
