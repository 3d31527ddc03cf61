"""The files of one upload request, on disk from the site's answer until they have been ingested.

Each request has a folder of its own. So a restart takes up what was waiting, and a file that is
sent twice is read twice, each time with the collection and kind that it was sent with.
"""

import json
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from secrets import token_hex
from typing import IO

from kg_builder import uploads
from kg_builder.documents import Kind
from kg_builder.settings import Settings

_PREFIX = "waiting-"
_NOTE = "request.json"


@dataclass(frozen=True, slots=True)
class Sent:
    collection: str | None
    kind: Kind | None
    neo4j_uri: str | None  # the embedded graph and a Neo4j may have the same data folder
    ids: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Delivery:
    settings: Settings
    sent: Sent
    name: str = field(default_factory=lambda: f"{_PREFIX}{time.time_ns()}-{token_hex(4)}")

    @property
    def _folder(self) -> Path:
        return uploads.folder(self.settings) / self.name

    def add(self, name: str, stream: IO[bytes]) -> None:
        self.sent.ids.append(uploads.keep(self.settings, name, stream, self.name))

    def seal(self) -> None:
        (self._folder / _NOTE).write_text(json.dumps(asdict(self.sent)))

    def unpack(self) -> None:
        """Puts the files where an ingest looks for them, unless they were before a restart."""
        for id_ in self.sent.ids:
            kept = uploads.path(self.settings, id_)
            with suppress(FileNotFoundError):
                (self._folder / kept.name).replace(kept)

    def finish(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def abandon(self) -> None:
        """The graph may not list these files, so nobody could remove them later."""
        for id_ in self.sent.ids:
            uploads.discard(self.settings, id_)
        self.finish()


def waiting(settings: Settings) -> list[Delivery]:
    """The oldest first. Deletes those that were cut off before the site had answered."""
    found = []
    for folder in sorted(uploads.folder(settings).glob(f"{_PREFIX}*")):
        try:
            sent = Sent(**json.loads((folder / _NOTE).read_bytes()))
        except (FileNotFoundError, ValueError):
            shutil.rmtree(folder)
        else:
            found.append(Delivery(settings, sent, folder.name))
    return [delivery for delivery in found if delivery.sent.neo4j_uri == settings.neo4j_uri]
