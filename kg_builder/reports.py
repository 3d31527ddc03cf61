"""How an ingest is getting on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

COUNTS = ("ingested", "unchanged", "failed", "superseded", "characters", "statements")


@dataclass(frozen=True, slots=True)
class Failure:
    source: str
    error: str
    may_quote: bool = True  # its document, so that it belongs in no log


@dataclass(slots=True)
class Report:
    """The first five count documents. One whose content the graph had already is unchanged."""

    ingested: int = 0
    unchanged: int = 0
    failed: int = 0
    superseded: int = 0  # not written, since its file was removed or ingested anew meanwhile
    removed: int = 0  # by a sync
    characters: int = 0
    statements: int = 0
    seconds: float = 0.0
    files: int = 0
    files_done: int = 0
    rate: float = 0.0  # characters a second
    seconds_left: float | None = None
    job: str = ""  # where workers do the work
    failures: list[Failure] = field(default_factory=list)

    def add(self, counts: Mapping[str, int]) -> None:
        for name, count in counts.items():
            setattr(self, name, getattr(self, name) + count)

    def fail(self, source: str, error: str, may_quote: bool = True) -> None:
        self.failed += 1
        self.failures.append(Failure(source, error, may_quote))
