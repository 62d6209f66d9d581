"""The queues of background jobs: one for cases, which last, and one for quick work."""

import logging
import secrets
import shutil
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from threading import Event, Lock
from typing import Any

from filelock import FileLock, Timeout

from balsas.core.cancellation import abandoned, checkpoint
from balsas.core.errors import BalsasError, UnavailableError
from balsas.formats.drafts import drafting, publish, sweep
from balsas.server.errors import RefusalError
from balsas.server.job import Job, Status, time_in
from balsas.server.keys import Key
from balsas.server.limits import Limits

Work = Callable[[Job], Any]

_QUICK_KEPT, _MOST_QUICK_KEPT = timedelta(hours=1), 100  # the most for each key
_QUICK_WORKERS = 3  # so that one long recording does not hold up the short ones
_STOPPING_SECONDS = 10
_MOST_ATTEMPTS = 3  # or a case that kills the server would do so at every start
_LOG = logging.getLogger(__name__)


class Jobs:
    """A server's jobs. `run_case` does the work of a case from its job's `inputs`."""

    def __init__(self, folder: Path, limits: Limits, run_case: Work) -> None:
        self._folder, self._limits, self._run_case = folder, limits, run_case
        self._jobs: dict[str, Job] = {}
        self._quick, self._cases = ThreadPoolExecutor(_QUICK_WORKERS), ThreadPoolExecutor(1)
        self._lock, self._closing = Lock(), Event()
        sweep(folder)
        for record in sorted(folder.glob("[0-9a-f]*/job.json"), key=lambda f: f.stat().st_mtime):
            self._resume(record.parent)

    def start(self, key: Key, kind: str, title: str, work: Work, held: ExitStack) -> Status:
        """Queue a quick job, and return its status. `held` is closed whatever becomes of it."""
        job = Job(Status(secrets.token_hex(12), kind=kind, title=title), key.name)
        try:
            self._admit(job)
        except RefusalError:
            held.close()
            raise
        return self._queue(job, work, held)

    def start_case(self, key: Key, title: str, write: Callable[[Path], None]) -> Status:
        """Queue a case, once `write` has put its case file and exhibits in the given folder."""
        status = Status(secrets.token_hex(12), kind="case", title=title)
        self._admit(job := Job(status, key.name, folder := self._folder / status.id))
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with drafting(folder) as draft:  # so that a crash leaves no exhibit behind
                unsent = replace(job, folder=draft)
                unsent.inputs.mkdir(parents=True)
                write(unsent.inputs)
                unsent.save(status)
                publish(draft, folder)
            return self._queue(job, self._run_case, _claim(folder))
        except BaseException:
            del self._jobs[status.id]
            job.erase()
            raise

    def visible_to(self, key: Key) -> list[Job]:
        """List the jobs that a key may see and that were not erased, the newest first."""
        jobs = [job for job in [*self._jobs.values()] if _may_see(key, job)]
        kept = (job for job in jobs if not job.cancelled.is_set())
        return sorted(kept, key=lambda job: job.status.started, reverse=True)

    def get(self, key: Key, id: str) -> Job:
        """Find a job. Another key's is as good as unknown, unless this one may administer."""
        if not (job := self._jobs.get(id)) or not _may_see(key, job):
            raise RefusalError(404, "unknown_job", "no such job; it was erased, or has expired")
        return job

    def cancel(self, key: Key, id: str) -> Status:
        """Stop a job at its next step. One that got to its end stays done, but loses its result."""
        job = self.get(key, id)
        job.cancelled.set()
        if job.future and not job.future.cancel():
            wait([job.future], _STOPPING_SECONDS)
        if job.has_ended:
            job.erase()
        return job.status

    def sweep(self) -> None:
        """Erase the jobs that have expired, and the quick ones beyond the most that are kept."""
        now, quick = time_in(timedelta()), Counter[str]()
        with self._lock:
            ended = [(job.status.expires, id) for id, job in self._jobs.items() if job.has_ended]
            for expires, id in sorted(ended, reverse=True):
                job = self._jobs[id]
                quick[job.owner] += not job.folder
                if str(expires) < now or (not job.folder and quick[job.owner] > _MOST_QUICK_KEPT):
                    self._jobs.pop(id).erase()

    def close(self) -> None:
        """Stop every job. An unfinished case stays in its folder, for the next server."""
        self._closing.set()
        for pool in (self._quick, self._cases):
            pool.shutdown()

    def _admit(self, job: Job) -> None:
        self.sweep()
        with self._lock:
            rivals = (one for one in self._jobs.values() if bool(one.folder) == bool(job.folder))
            owners = [one.owner for one in rivals if not one.has_ended]
            if len(owners) >= self._limits.jobs and job.owner in owners:  # every key may have one
                message = f"{len(owners)} jobs are waiting; try again later"
                raise RefusalError(503, "busy", message, 5)
            self._jobs[job.status.id] = job

    def _resume(self, folder: Path) -> None:
        try:
            job = Job.read(folder)
        except (OSError, ValueError, KeyError, TypeError) as error:
            _LOG.warning("%s: this job cannot be read, and is left as it is: %s", folder, error)
            return
        if job.has_ended:
            shutil.rmtree(job.inputs, ignore_errors=True)
        else:
            try:
                held = _claim(folder)
            except Timeout:  # another server of this gallery is running it
                return
            shutil.rmtree(job.output, ignore_errors=True)
            self._queue(job, self._run_case if job.attempts < _MOST_ATTEMPTS else _give_up, held)
        self._jobs[job.status.id] = job

    def _queue(self, job: Job, work: Work, held: ExitStack) -> Status:
        end = partial(self._end, job, held)
        job.future = (self._cases if job.folder else self._quick).submit(self._run, job, work, end)
        job.future.add_done_callback(lambda done: end() if done.cancelled() else None)
        return job.status

    def _run(self, job: Job, work: Work, end: Callable[[], None]) -> None:
        abandoned.set((job.cancelled, self._closing))
        status = job.status
        try:
            checkpoint()
            job.attempts += 1
            job.save(status)
            status.state = "running"
            status.result = work(job).to_dict()
        except BalsasError as error:
            status.error = error.to_dict()["error"]
        except CancelledError:
            job.attempts = 0  # a clean stop is no crash
        except Exception:
            _LOG.exception("a job failed")
            status.error = {"code": "internal", "message": "the job failed; see the server's log"}
        finally:
            end()

    def _end(self, job: Job, held: ExitStack) -> None:
        status = job.status
        with held, suppress(OSError):  # with a full disk, the answer is at least held in memory
            if status.result or status.error or job.cancelled.is_set():
                kept = timedelta(self._limits.case_days) if job.folder else _QUICK_KEPT
                status = replace(status, expires=time_in(kept))
                status.state = (
                    "done" if status.result else "failed" if status.error else "cancelled"
                )
            else:
                status = replace(status, state="waiting", task="")
            job.save(status)
        if job.folder and status.expires:
            shutil.rmtree(job.inputs, ignore_errors=True)
        job.status = status  # only now, so that a job that has ended holds no audio
        if job.cancelled.is_set():
            job.erase()


def _claim(folder: Path) -> ExitStack:
    (held := ExitStack()).enter_context(FileLock(folder / "lock", timeout=0, thread_local=False))
    return held


def _may_see(key: Key, job: Job) -> bool:
    return job.owner == key.name or "administer" in key.scopes


def _give_up(_: Job) -> None:
    raise UnavailableError("internal", f"the server died {_MOST_ATTEMPTS} times during this case")
