"""Spreading files over workers that may die, with a bounded number in flight."""

import os
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from loky import BrokenProcessPool, ProcessPoolExecutor

from balsas.archive import worker
from balsas.archive.worker import FileAnalysis, FileJob, Setup
from balsas.audio.source import hash_of

_AHEAD = 3  # tasks for each worker's thread
# Short files share a task, since each task costs the scheduler and the writer time.
_MOST_FILES, _MOST_BYTES = 8, 4_000_000
_LEAST_TASKS = 12  # for each thread, so that they end together
_TICK_SECONDS = 1.0
_IDLE_SECONDS = 20

Task = list[FileJob]


class Pool(ABC):
    """Workers that analyse files, on this machine or on a cluster."""

    death: type[Exception]  # what a job raises when its worker dies

    @abstractmethod
    def submit(self, task: Task) -> Future[list[FileAnalysis]]: ...

    @abstractmethod
    def threads(self) -> int:
        """Count the threads of all workers together. Raises if the pool is lost."""

    @abstractmethod
    def close(self) -> None: ...

    def result(self, future: Future[list[FileAnalysis]]) -> list[FileAnalysis]:
        return future.result()

    def analyse(
        self, jobs: Iterable[FileJob | FileAnalysis], count: int
    ) -> Iterator[FileAnalysis | None]:
        """Run `count` jobs and yield their results as they finish, with None after every wait.

        A job that is already a result passes straight through. The files of a worker that dies are
        tried again alone, and one that kills a worker again is given up.
        """
        waiting = _tasks(jobs, min(count // (_LEAST_TASKS * self.threads()), _MOST_FILES))
        running, suspects = dict[Future[list[FileAnalysis]], Task](), list[FileJob]()
        is_alone = False
        while True:
            most = _AHEAD * self.threads()
            if not running and (is_alone := bool(suspects)):
                suspect = [suspects.pop()]
                running[self.submit(suspect)] = suspect
            while (
                not (suspects or is_alone) and len(running) < most and (task := next(waiting, None))
            ):
                if isinstance(task, FileAnalysis):
                    yield task
                else:
                    running[self.submit(task)] = task
            if not running:
                return
            for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                ended = running.pop(future)
                try:
                    yield from self.result(future)
                except self.death:
                    if is_alone:
                        yield _crashed(*ended)
                    else:
                        suspects += ended
            yield None


def _tasks(jobs: Iterable[FileJob | FileAnalysis], files: int) -> Iterator[Task | FileAnalysis]:
    task: Task = []
    for job in jobs:
        if isinstance(job, FileAnalysis):
            yield job
            continue
        task.append(job)
        if len(task) >= files or sum(one.stamp[0] for one in task) > _MOST_BYTES:
            yield task
            task = []
    if task:
        yield task


def _crashed(job: FileJob) -> FileAnalysis:
    error = "crashed", f"{job.path}: crashes the process that reads it"
    return FileAnalysis(job.path, job.stamp, hash_of(job.path) or "", error=error)


class LocalPool(Pool):
    """A pool of local processes; not threads, since a decoder's crash ends its whole process."""

    death = BrokenProcessPool

    def __init__(self, setup: Setup, workers: int) -> None:
        self._setup, self._workers = setup, workers
        self._executor = self._start()

    def submit(self, task: Task) -> Future[list[FileAnalysis]]:
        try:
            future: Future[list[FileAnalysis]] = self._executor.submit(_analyse_here, task)
        except BrokenProcessPool:
            self._executor = self._start()
            future = self._executor.submit(_analyse_here, task)
        return future

    def threads(self) -> int:
        return self._workers

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)

    def _start(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            self._workers,
            timeout=_IDLE_SECONDS,
            initializer=_keep,
            initargs=(self._setup, os.getpid()),
            env={"OPENBLAS_NUM_THREADS": "1"},
        )


_kept: list[Setup] = []


def _keep(setup: Setup, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    _kept.append(setup)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """Exit this worker when its parent process dies.

    An orphan gets another parent, which shows the death. On Windows, idleness ends it instead.
    """
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(_TICK_SECONDS / 4)
    os._exit(1)


def _analyse_here(task: Task) -> list[FileAnalysis]:
    return [worker.analyse(_kept[-1], job) for job in task]
