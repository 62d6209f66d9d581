"""A Dask cluster as a pool. The workers read the files from shared storage."""

import logging
import time
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker, get_worker

from balsas.archive import worker
from balsas.archive.pools import Pool, Task
from balsas.archive.worker import FileAnalysis, Setup
from balsas.core.errors import BalsasError, UnavailableError

_CONNECT_SECONDS = 10
_WORKERLESS_SECONDS = 30
_ASK_EVERY_SECONDS = 2


class ClusterPool(Pool):
    death = KilledWorker

    def __init__(self, setup: Setup, address: str) -> None:
        self._address, self._count, self._asked = address, 0, 0.0
        # Its tracebacks would only repeat our message.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL + 1)
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise self._lost(f"cannot be reached ({_first_line(error)})") from error
        try:
            self.threads()
            for name, found in self._client.run(_try, setup, on_error="return").items():
                if found is not None:
                    raise self._refusal(name, found)
            # As a task it is made again, should the workers that hold it die.
            self._setup = self._client.submit(_same, setup)
            self._executor = self._client.get_executor(pure=False)
        except BaseException:
            self._client.close(timeout=_CONNECT_SECONDS)
            raise

    def submit(self, task: Task) -> Future[list[FileAnalysis]]:
        try:
            future: Future[list[FileAnalysis]] = self._executor.submit(_analyse, self._setup, task)
        except Exception as error:  # the client's own errors are plain ones
            raise self._lost("was lost; run again to go on") from error
        return future

    def result(self, future: Future[list[FileAnalysis]]) -> list[FileAnalysis]:
        try:
            return future.result()
        except KilledWorker:
            raise
        except BalsasError as error:
            raise self._refusal("that joined later", error) from error
        except (CancelledError, Exception) as error:
            raise self._lost(f"failed ({_first_line(error)}); run again to go on") from error

    def threads(self) -> int:
        start = time.monotonic()
        while not self._count or time.monotonic() > self._asked + _ASK_EVERY_SECONDS:
            try:
                if self._client.status != "running":
                    raise OSError
                self._count, self._asked = sum(self._client.nthreads().values()), time.monotonic()
            except (OSError, RuntimeError, AttributeError) as error:
                raise self._lost("was lost; run again to go on") from error
            if not self._count:
                if self._asked > start + _WORKERLESS_SECONDS:
                    raise self._lost(f"has had no worker for {_WORKERLESS_SECONDS} s")
                time.sleep(0.2)
        return self._count

    def close(self) -> None:
        with suppress(OSError, TimeoutError):
            self._client.close(timeout=2)

    def _lost(self, cause: str) -> UnavailableError:
        return UnavailableError("cluster_unavailable", f"the scheduler {self._address} {cause}")

    def _refusal(self, name: str, cause: object) -> UnavailableError:
        return UnavailableError("worker_refused", f"the worker {name} is refused: {cause}")


def _same(setup: Setup) -> Setup:
    return setup


def _try(setup: Setup, dask_worker: Any) -> None:
    """Load the system on a worker, so that an unfit worker is refused before any file is sent."""
    worker.prepare(setup, dask_worker.state.nthreads)


def _analyse(setup: Setup, task: Task) -> list[FileAnalysis]:
    return [worker.analyse(setup, job, get_worker().state.nthreads) for job in task]


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
