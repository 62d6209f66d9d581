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

_AHEAD = 3  # files for each worker's thread
_TICK_SECONDS = 1.0
_IDLE_SECONDS = 20


class Pool(ABC):
    """Workers that analyse files, on this machine or on a cluster."""

    death: type[Exception]  # what a job raises when its worker dies

    @abstractmethod
    def submit(self, job: FileJob) -> Future[FileAnalysis]: ...

    @abstractmethod
    def threads(self) -> int:
        """Count the threads of all workers together. Raises if the pool is lost."""

    @abstractmethod
    def close(self) -> None: ...

    def result(self, future: Future[FileAnalysis]) -> FileAnalysis:
        return future.result()

    def analyse(self, jobs: Iterable[FileJob | FileAnalysis]) -> Iterator[FileAnalysis | None]:
        """Run the jobs and yield their results as they finish, with None after every wait.

        A job that is already a result passes straight through. The files of a worker that dies are
        tried again alone, and one that kills a worker again is given up.
        """
        waiting, running, suspects = (
            iter(jobs),
            dict[Future[FileAnalysis], FileJob](),
            list[FileJob](),
        )
        is_alone = False
        while True:
            most = _AHEAD * self.threads()
            if not running and (is_alone := bool(suspects)):
                suspect = suspects.pop()
                running[self.submit(suspect)] = suspect
            while (
                not (suspects or is_alone) and len(running) < most and (job := next(waiting, None))
            ):
                if isinstance(job, FileAnalysis):
                    yield job
                else:
                    running[self.submit(job)] = job
            if not running:
                return
            for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                ended = running.pop(future)
                try:
                    yield self.result(future)
                except self.death:
                    if is_alone:
                        error = "crashed", f"{ended.path}: crashes the process that reads it"
                        yield FileAnalysis(
                            ended.path, ended.stamp, hash_of(ended.path) or "", error=error
                        )
                    else:
                        suspects.append(ended)
            yield None


class LocalPool(Pool):
    """A pool of local processes; not threads, since a decoder's crash ends its whole process."""

    death = BrokenProcessPool

    def __init__(self, setup: Setup, workers: int) -> None:
        self._setup, self._workers = setup, workers
        self._executor = self._start()

    def submit(self, job: FileJob) -> Future[FileAnalysis]:
        try:
            future: Future[FileAnalysis] = self._executor.submit(_analyse_here, job)
        except BrokenProcessPool:
            self._executor = self._start()
            future = self._executor.submit(_analyse_here, job)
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


def _analyse_here(job: FileJob) -> FileAnalysis:
    return worker.analyse(_kept[-1], job)
