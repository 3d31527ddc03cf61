"""What is left to do of each job, kept in Redis.

A task waits in a lane until a worker takes it under a lease, which the worker renews for as long
as it lives. Finishing a task puts its successors in its place, in one transaction, and the first
to finish it wins. So nothing is lost with a worker, and a job runs for as long as it has tasks.
"""

import json
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

import redis
from kombu.utils.url import maybe_sanitize_url

from graph.errors import UnavailableError
from kg_builder.errors import KgError
from kg_builder.outages import patiently

READ, WRITE = "read", "write"
READ_AHEAD = 256  # tasks that may wait for the later stages before reading pauses
_HEAD_START = 4  # ranks that are read all the same, or a new job would wait for a long table

_JOBS, _LEASES, _AHEAD, _WORKERS = "kg:jobs", "kg:leases", "kg:ahead", "kg:workers"
_KEPT_SECONDS = 7 * 24 * 3600  # an ended job's counts
_FAILURES_KEPT_SECONDS = 60  # for the submitter to fetch, which deletes them unless it was killed
_PACE_SAMPLES = 50

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Entry:
    lane: str
    data: bytes
    characters: int = 0
    tries: int = 0


@dataclass(frozen=True, slots=True)
class Task:
    """The lowest `rank` is taken first. Each job counts from 1, so a small one does not wait."""

    id: str
    job: str
    lane: str
    lease: float  # seconds
    rank: int = 0
    share: float = 0.0  # how many of its job's files it stands for
    characters: int = 0
    length: int = 0  # of its data
    tries: int = 0  # the present one included
    outages: int = 0


@dataclass(frozen=True, slots=True)
class Outcome:
    successors: Sequence[Entry] = ()
    counts: Mapping[str, float] = field(default_factory=dict)
    failures: bytes = b""


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    terms: str
    running: bool
    error: str  # what ended it early
    counts: Counter[str]
    seconds: float
    rate: float  # characters a second, of late
    seconds_left: float | None


class Ledger:
    """`patience` is how many seconds a call keeps trying while Redis is away."""

    def __init__(self, url: str, patience: float = 0) -> None:
        self._place, self.patience = maybe_sanitize_url(url), 0.0
        try:
            self._redis: Any = redis.Redis.from_url(
                url, socket_timeout=60, socket_connect_timeout=5, socket_keepalive=True
            )
        except ValueError as error:
            raise KgError(f"cannot use Redis at {self._place}: {error}") from error
        self._ask(self._redis.ping)
        self.patience = patience

    def close(self) -> None:
        self._redis.close()

    def is_persistent(self) -> bool:
        return bool(self._ask(lambda: self._redis.info("persistence").get("aof_enabled", True)))

    def open(self, job: str, terms: str, lease: float) -> Task:
        """Returns the submitter's own task, which keeps the job open. It has no data."""
        own = Task(f"{job}:submitter", job, WRITE, lease)

        def change(pipe: Any) -> None:
            now = self._now()
            pipe.multi()
            pipe.hset(_job(job), mapping={"terms": terms, "began": now})
            pipe.lpush(_job(job, "pace"), json.dumps([now, 0, 0]))
            pipe.rpush(_job(job, "failures"), b"")  # they are collected while this list exists
            pipe.zadd(_JOBS, {job: now})
            _put(pipe, own, b"")
            pipe.zadd(_LEASES, {own.id: now + lease})

        self._change(change)
        return own

    def extend(self, own: Task, entry: Entry | None, share: int, counts: Mapping[str, int]) -> bool:
        """Adds the job's task of `own.rank`, and sets the submitter's counts.

        False if the job has ended, or Redis has lost some of it.
        """

        def change(pipe: Any) -> bool:
            stored = self._task(own.id)
            if not stored or stored.rank != own.rank - 1:
                return bool(stored and stored.rank == own.rank)  # only the reply was lost
            pipe.multi()
            _save(pipe, own)
            pipe.hset(_job(own.job), mapping=counts)
            if entry:
                _add(pipe, own, entry, share)
            return True

        return self._change(change, _task(own.id))

    def take(self, lane: str, characters: int = 0) -> list[Task]:
        """The next task, and others of its job until they have so many characters.

        One that has been tried before comes alone, so that it can harm no other.
        """

        def change(pipe: Any) -> list[Task]:
            taken: list[Task] = []
            for id_ in pipe.zrange(_lane(lane), 0, 63) if self._available(lane) else ():
                if not (task := self._task(id_.decode())):
                    continue
                if taken and (task.tries or task.job != taken[0].job):
                    break
                taken.append(replace(task, tries=task.tries + 1))
                if task.tries or sum(task.characters for task in taken) >= characters:
                    break
            now = self._now()
            pipe.multi()
            for task in taken:
                _save(pipe, task)
                _lease(pipe, task, now)
            return taken

        return self._change(change, _lane(lane))

    def data(self, task: Task) -> tuple[bytes | None, bytes]:
        """None if it is gone; and the note on its last try."""
        data, note = self._ask(lambda: self._redis.hmget(_task(task.id), "data", "note"))
        return data, note or b""

    @contextmanager
    def holding(self, tasks: Sequence[Task]) -> Iterator[None]:
        """Renews their leases until the block ends."""
        ended = threading.Event()

        def renew() -> None:
            while not ended.wait(tasks[0].lease / 6):
                with suppress(redis.RedisError), self._redis.pipeline() as pipe:
                    for task in tasks:
                        if self._redis.exists(_task(task.id)):
                            _lease(pipe, task, self._now())
                    pipe.execute()

        thread = threading.Thread(target=renew, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def finish(self, task: Task, outcome: Outcome) -> bool:
        """False, and no change, if it was finished or cancelled meanwhile."""

        def change(pipe: Any) -> bool:
            stored, now = self._task(task.id), self._now()
            if not stored or stored.rank != task.rank:
                return False
            pipe.multi()
            _delete(pipe, stored)
            for rank, entry in enumerate(outcome.successors, task.rank):
                _add(pipe, replace(task, rank=rank), entry, task.share / len(outcome.successors))
            done = 0 if outcome.successors else task.share
            for name, count in {**outcome.counts, "files_worked": done}.items():
                pipe.hincrbyfloat(_job(task.job), name, count)
            if done:
                sample = [now, done, outcome.counts.get("characters", 0)]
                pipe.lpush(_job(task.job, "pace"), json.dumps(sample))
                pipe.ltrim(_job(task.job, "pace"), 0, _PACE_SAMPLES)
            if outcome.failures:
                pipe.rpushx(_job(task.job, "failures"), outcome.failures)
            return True

        return self._change(change, _task(task.id))

    def postpone(self, task: Task, seconds: float, note: bytes | None) -> None:
        """Without a note on what went wrong it was an outage, which does not count as a try."""

        def change(pipe: Any) -> None:
            if self._task(task.id):
                now = self._now()
                pipe.multi()
                if note:
                    pipe.hset(_task(task.id), "note", note)
                else:
                    _save(pipe, replace(task, tries=task.tries - 1, outages=task.outages + 1))
                pipe.zrem(_lane(task.lane), task.id)
                pipe.zadd(_LEASES, {task.id: now + seconds})

        self._change(change, _task(task.id))

    def sweep(self) -> None:
        """Puts the tasks whose leases have run out back into their lanes."""
        for id_ in self._ask(lambda: self._redis.zrangebyscore(_LEASES, 0, self._now())):

            def change(pipe: Any, id_: str = id_.decode()) -> None:
                task, deadline = self._task(id_), pipe.zscore(_LEASES, id_)
                if deadline and deadline <= self._now():
                    pipe.multi()
                    pipe.zrem(_LEASES, id_)
                    if task:
                        pipe.zadd(_lane(task.lane), {id_: task.rank})

            self._change(change, _task(id_.decode()))

    def stop(self, job: str, error: str) -> None:
        """Ends a job early, without its remaining tasks."""

        def delete_some(pipe: Any) -> bool:
            ids = [id_.decode() for id_ in self._redis.srandmember(_job(job, "tasks"), 200)]
            if ids:
                pipe.watch(*map(_task, ids))
            tasks = list(filter(None, map(self._task, ids)))
            pipe.multi()
            for task in tasks:
                _delete(pipe, task)
            if ids:
                pipe.srem(_job(job, "tasks"), *ids)
                pipe.hsetnx(_job(job), "error", error)
            return bool(ids)

        while self._change(delete_some):
            pass
        self.job(job)

    def blame(self, job: str, error: str) -> None:
        """Says why a job will end incomplete."""
        self._ask(lambda: self._redis.hsetnx(_job(job), "error", error))

    def job(self, id_: str) -> Job | None:
        """Whoever first sees that a job has ended sets its keys to expire."""

        def ask() -> Job | None:
            with self._redis.pipeline() as pipe:
                pipe.hgetall(_job(id_)).exists(_job(id_, "tasks")).lrange(_job(id_, "pace"), 0, -1)
                (found, running, pace), now = pipe.execute(), self._now()
                stored = {name.decode(): value.decode() for name, value in found.items()}
                if "terms" not in stored:
                    pipe.zrem(_JOBS, id_).execute()
                    return None
                if not running and "ended" not in stored:
                    pipe.hset(_job(id_), "ended", now).expire(_job(id_), _KEPT_SECONDS)
                    pipe.expire(_job(id_, "failures"), _FAILURES_KEPT_SECONDS)
                    pipe.delete(_job(id_, "pace")).execute()
            return _described(id_, stored, bool(running), list(map(json.loads, pace)), now)

        return self._ask(ask)

    def jobs(self) -> list[Job]:
        """The oldest first."""
        ids = self._ask(lambda: self._redis.zrange(_JOBS, 0, -1))
        return list(filter(None, (self.job(id_.decode()) for id_ in ids)))

    def failures(self, job: str, start: int) -> list[bytes]:
        return list(self._ask(lambda: self._redis.lrange(_job(job, "failures"), start + 1, -1)))

    def forget_failures(self, job: str) -> None:
        """Also those to come. A reason may quote a row, and the graph has it too."""
        self._ask(lambda: self._redis.delete(_job(job, "failures")))

    def waiting(self, lane: str) -> int:
        return int(self._ask(lambda: self._redis.zcard(_lane(lane))))

    def unannounced(self, lane: str, queue: str, most: int) -> int:
        """By how many the tasks that can be taken outnumber the messages in a Celery queue."""
        return int(self._ask(lambda: min(self._available(lane), most) - self._redis.llen(queue)))

    def report_for_work(self, worker: str, lanes: Sequence[str], seconds: float) -> None:
        def ask() -> None:
            now = self._now()
            self._redis.zadd(_WORKERS, {f"{lane} {worker}": now + seconds for lane in lanes})
            self._redis.zremrangebyscore(_WORKERS, 0, now)

        self._ask(ask)

    def workers(self, lane: str = "") -> set[str]:
        listed = self._ask(lambda: self._redis.zrangebyscore(_WORKERS, self._now(), "+inf"))
        pairs = (entry.decode().split(" ", 1) for entry in listed)
        return {worker for served, worker in pairs if lane in ("", served)}

    def _available(self, lane: str) -> int:
        waiting = int(self._redis.zcard(_lane(lane)))
        if lane != READ or not waiting:
            return waiting
        first = self._redis.zcount(_lane(lane), 0, _HEAD_START)
        return min(waiting, int(max(first, READ_AHEAD - self._redis.scard(_AHEAD))))

    def _task(self, id_: str) -> Task | None:
        stored = self._redis.hget(_task(id_), "task")
        return Task(**json.loads(stored)) if stored else None

    def _now(self) -> float:
        """By Redis's clock, since the machines' own may differ."""
        seconds, microseconds = self._redis.time()
        return float(seconds + microseconds / 1e6)

    def _change(self, change: Callable[[Any], Result], *watched: str) -> Result:
        result: Result = self._ask(
            lambda: self._redis.transaction(change, *watched, value_from_callable=True)
        )
        return result

    def _ask(self, call: Callable[[], Result]) -> Result:
        def once() -> Result:
            try:
                return call()
            except redis.RedisError as error:
                # What a failed transaction says before this would quote the task's data.
                cause = " ".join(str(error).rpartition("caused error:")[2].split())
                raise UnavailableError(f"cannot use Redis at {self._place}: {cause}") from None

        return patiently(once, self.patience)


def _job(id_: str, part: str = "") -> str:
    return f"kg:job:{id_}:{part}" if part else f"kg:job:{id_}"


def _task(id_: str) -> str:
    return f"kg:task:{id_}"


def _lane(lane: str) -> str:
    return f"kg:lane:{lane}"


def _save(pipe: Any, task: Task) -> None:
    pipe.hset(_task(task.id), "task", json.dumps(asdict(task)))


def _put(pipe: Any, task: Task, data: bytes) -> None:
    _save(pipe, task)
    pipe.hset(_task(task.id), "data", data)
    pipe.sadd(_job(task.job, "tasks"), task.id)
    pipe.hincrbyfloat(_job(task.job), "bytes", task.length)


def _add(pipe: Any, parent: Task, entry: Entry, share: float) -> None:
    id_ = f"{parent.job}:{secrets.token_hex(8)}"
    size = entry.characters, len(entry.data)
    task = Task(id_, parent.job, entry.lane, parent.lease, parent.rank, share, *size, entry.tries)
    _put(pipe, task, entry.data)
    pipe.zadd(_lane(task.lane), {task.id: task.rank})
    if task.lane != READ:
        pipe.sadd(_AHEAD, task.id)


def _lease(pipe: Any, task: Task, now: float) -> None:
    pipe.zrem(_lane(task.lane), task.id)
    pipe.zadd(_LEASES, {task.id: now + task.lease})


def _delete(pipe: Any, task: Task) -> None:
    pipe.delete(_task(task.id)).srem(_job(task.job, "tasks"), task.id).srem(_AHEAD, task.id)
    pipe.zrem(_LEASES, task.id).zrem(_lane(task.lane), task.id)
    pipe.hincrbyfloat(_job(task.job), "bytes", -task.length)


def _described(
    id_: str, stored: dict[str, str], running: bool, pace: list[list[float]], now: float
) -> Job:
    """`pace` has the time, files and characters of the latest tasks, the newest first."""
    terms, error = stored.pop("terms"), stored.pop("error", "")
    seconds = float(stored.pop("ended", now)) - float(stored.pop("began"))
    counts = Counter({name: round(float(value)) for name, value in stored.items()})
    worked = float(stored.get("files_worked", 0))  # a table is done a share at a time
    counts["files_worked"] = int(worked + 1e-6)
    counts["files_done"] = counts["files_skipped"] + counts["files_worked"]
    rate, left = counts["characters"] / max(seconds, 1e-3), None
    if running and len(pace) > 1:
        _, files, characters = map(sum, zip(*pace[:-1], strict=True))
        window = max(now - pace[-1][0], 1e-3)
        undone = max(counts["files"] - counts["files_skipped"] - worked, 0)
        rate, left = characters / window, undone * window / files
    return Job(id_, terms, running, error, counts, seconds, rate, left)
