"""Background jobs, run one at a time, with progress and a way to cancel."""

import logging
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import Any, Literal

from balsas.core.cancellation import abandoned, checkpoint
from balsas.core.errors import BalsasError
from balsas.server.errors import RefusalError
from balsas.server.keys import Key

_KEPT_SECONDS, _MOST_KEPT = 3600, 100  # the most for each key
_STOPPING_SECONDS = 10

State = Literal["waiting", "running", "done", "failed", "cancelled"]


@dataclass
class Status:
    id: str
    state: State = "waiting"
    task: str = ""
    done: int = 0
    total: int = 0  # 0 where it is not known
    result: dict[str, Any] | None = None
    error: dict[str, str] | None = None


@dataclass
class Job:
    status: Status
    output: Path  # for any files that it leaves
    owner: str  # the name of the key that started it
    cancelled: Event = field(default_factory=Event)
    ended: float | None = None
    future: Future[None] | None = None

    def progress(self, task: str, done: int, total: int) -> None:
        checkpoint()
        self.status.task, self.status.done, self.status.total = task, done, total


class Jobs:
    def __init__(self, scratch: Path, most: int) -> None:
        self._scratch, self._most = scratch, most
        self._jobs: dict[str, Job] = {}
        self._pool, self._lock = ThreadPoolExecutor(1), Lock()

    def start(self, key: Key, work: Callable[[Job], Any], finish: Callable[[], object]) -> Status:
        """Queue a job, and return its status. `finish` is called whatever becomes of the job."""
        self.sweep()
        job = Job(Status(id := secrets.token_hex(12)), self._scratch / id, key.name)
        with self._lock:
            owners = [one.owner for one in self._jobs.values() if one.ended is None]
            if len(owners) >= self._most and key.name in owners:  # every key may have one
                finish()
                raise RefusalError(
                    503, "busy", f"{len(owners)} jobs are waiting; try again later", 5
                )
            self._jobs[id] = job
        job.future = self._pool.submit(self._run, job, work, finish)
        job.future.add_done_callback(lambda done: _end(job, finish) if done.cancelled() else None)
        return job.status

    def get(self, key: Key, id: str) -> Job:
        """Find a job. Another key's is as good as unknown, unless this one may administer."""
        job = self._jobs.get(id)
        if not job or (job.owner != key.name and "administer" not in key.scopes):
            raise RefusalError(404, "unknown_job", "no such job; one is kept for an hour")
        return job

    def cancel(self, key: Key, id: str) -> Status:
        """Stop a job at its next step. One that got to its end stays done, but loses its result."""
        job = self.get(key, id)
        job.cancelled.set()
        if job.future and not job.future.cancel():
            wait([job.future], _STOPPING_SECONDS)
        if job.ended:
            _erase(job)
        return job.status

    def sweep(self) -> None:
        """Forget the jobs that ended long ago, or beyond the most that are kept."""
        with self._lock:
            ended = [(job.ended, id) for id, job in self._jobs.items() if job.ended]
            kept: Counter[str] = Counter()
            for when, id in sorted(ended, reverse=True):
                kept[owner := self._jobs[id].owner] += 1
                if kept[owner] > _MOST_KEPT or when < time.monotonic() - _KEPT_SECONDS:
                    shutil.rmtree(self._jobs.pop(id).output, ignore_errors=True)

    def close(self) -> None:
        for job in [*self._jobs.values()]:
            job.cancelled.set()
        self._pool.shutdown()

    def _run(self, job: Job, work: Callable[[Job], Any], finish: Callable[[], object]) -> None:
        abandoned.set((job.cancelled,))
        status = job.status
        try:
            checkpoint()
            status.state = "running"
            status.result = work(job).to_dict()
        except BalsasError as error:
            status.error = error.to_dict()["error"]
        except CancelledError:
            pass
        except Exception:
            logging.getLogger(__name__).exception("a job failed")
            status.error = {"code": "internal", "message": "the job failed; see the server's log"}
        finally:
            _end(job, finish)


def _end(job: Job, finish: Callable[[], object]) -> None:
    finish()
    status, job.ended = job.status, time.monotonic()
    status.state = "done" if status.result else "failed" if status.error else "cancelled"
    if job.cancelled.is_set():
        _erase(job)


def _erase(job: Job) -> None:
    job.status.result = None
    shutil.rmtree(job.output, ignore_errors=True)
