"""What submitters and workers share: the work that a task holds, and Celery's queues.

A Celery message only calls a worker to a lane of the ledger. It holds nothing, so losing one or
delivering it twice does no harm.
"""

import hashlib
import secrets
import zlib
from contextlib import suppress
from dataclasses import dataclass, field

from celery import Celery
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from kombu.exceptions import OperationalError
from pydantic import ConfigDict, TypeAdapter, with_config
from redis import RedisError

from graph import model
from kg_builder.documents import Columns, Document
from kg_builder.ledger import READ, WRITE, Entry, Ledger
from kg_builder.pipeline import RULES, Pipeline
from kg_builder.reports import Failure
from kg_builder.settings import Settings
from kg_builder.sources import File

EXTRACT = "extract"
STAGES = (READ, EXTRACT, WRITE)
_MESSAGES = 64  # in a queue at most; each finished task has it filled up again
_NONCE_BYTES = 12


@dataclass(frozen=True, slots=True)
class Terms:
    """What the submitter has settled for all of a job's tasks."""

    paths: list[str]
    version: str
    threshold: float
    chinese: bool
    columns: Columns
    characters: int  # of a batch
    extract_lane: str


@dataclass(frozen=True, slots=True)
class Sent:
    file: File
    data: bytes = b""
    error: str = ""


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True, slots=True)
class Work:
    """Files to read; or a batch with documents to extract; or else a batch to write."""

    files: list[Sent] = field(default_factory=list)
    sources: list[model.Source] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    spare: list[Document] = field(default_factory=list)  # the graph had them, but may lose them
    extracted: list[model.Document] = field(default_factory=list)


TERMS, WORK, FAILURES = TypeAdapter(Terms), TypeAdapter(Work), TypeAdapter(list[Failure])


class Broker:
    def __init__(self, settings: Settings, patience: float = 0) -> None:
        url = settings.queue_url
        self.ledger = Ledger(url, patience)
        self.app = Celery("kg-builder", broker=url, set_as_current=False)
        self.app.conf.update(
            task_acks_late=True,  # with the next, a busy worker leaves the messages to others
            worker_prefetch_multiplier=1,
            task_ignore_result=True,
            task_publish_retry=False,
            broker_connection_max_retries=None,
            broker_transport_options={"socket_timeout": 60, "socket_keepalive": True},
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
        )
        # Files are not yet masked, and Redis writes to disk. All who need them know the password.
        password = settings.neo4j_password.get_secret_value().encode()
        self._key = hashlib.scrypt(password, salt=b"kg-builder", n=1 << 14, r=8, p=1, dklen=32)

    def close(self) -> None:
        self.app.close()
        self.ledger.close()

    def extract_lane(self, pipeline: Pipeline) -> str:
        """A worker with another model, release or password never meets the job's tasks."""
        digest = hashlib.sha256(f"{pipeline.config.id} {RULES}".encode() + self._key)
        return f"{EXTRACT}.{digest.hexdigest()[:8]}"

    def entry(self, work: Work, terms: Terms, tries: int = 0) -> Entry:
        lane = READ if work.files else terms.extract_lane if work.documents else WRITE
        characters = sum(len(document.text) for document in work.documents)
        return Entry(lane, self.seal(WORK.dump_json(work)), characters, tries)

    def seal(self, data: bytes) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + AESGCM(self._key).encrypt(nonce, zlib.compress(data, 1), None)

    def unseal(self, sealed: bytes) -> bytes:
        nonce, data = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        return zlib.decompress(AESGCM(self._key).decrypt(nonce, data, None))

    def call_workers(self, *lanes: str) -> None:
        """Sends the messages that these lanes lack. If that fails, a later call does."""
        for lane in lanes:
            missing = self.ledger.unannounced(lane, queue(lane), _MESSAGES)
            with suppress(OperationalError, RedisError):
                for _ in range(missing):
                    self.app.send_task(queue(stage(lane)), queue=queue(lane))


def stage(lane: str) -> str:
    return lane.partition(".")[0]


def queue(lane: str) -> str:
    """Celery's name for a lane, and for the task of a stage."""
    return f"kg.{lane}"
