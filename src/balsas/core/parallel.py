"""Work spread over threads, with the same result whatever their number."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from threading import Event, Lock
from typing import TypeVar

from threadpoolctl import threadpool_limits

from balsas.core.cancellation import abandoned
from balsas.core.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")


def count_threads(threads: int | None) -> int:
    """Return `threads`, or if it is None the number of cores that this process may use."""
    if threads is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if threads < 1:
        raise UsageError("bad_threads", f"threads must be at least 1, not {threads}")
    return threads


class _Limit:
    """The process-wide BLAS thread limit: the first user sets it, and the last restores it."""

    lock, users, held = Lock(), 0, ExitStack()


@contextmanager
def serial_algebra() -> Iterator[None]:
    """Keep BLAS on the calling thread: how it splits a sum changes the last digits."""
    with _Limit.lock:
        if not _Limit.users:
            _Limit.held.enter_context(threadpool_limits(1, user_api="blas"))
        _Limit.users += 1
    try:
        yield
    finally:
        with _Limit.lock:
            _Limit.users -= 1
            if not _Limit.users:
                _Limit.held.close()


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int | None,
    *,
    ahead: int = 64,
) -> Iterator[Result]:
    """Like `map`, on a thread pool, at most `ahead` items per thread ahead of the consumer."""
    workers = count_threads(threads)
    pending: deque[Future[Result]] = deque()
    over = Event()
    context, pool = copy_context(), ThreadPoolExecutor(workers)
    context.run(abandoned.set, (*abandoned.get(), over))
    try:
        for item in items:
            pending.append(pool.submit(context.copy().run, function, item))
            if len(pending) > ahead * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        over.set()
        pool.shutdown(cancel_futures=True)
