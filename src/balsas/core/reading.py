"""Options for reading files that do not state their own sample rate or encoding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypedDict, TypeVar

Options = ParamSpec("Options")
Answer = TypeVar("Answer")


class Reading(TypedDict, total=False):
    """Keywords of every function that reads recordings or tables."""

    rate: int | None  # of audio without a header, in Hz
    encoding: str | None  # of its samples
    text_encoding: str | None  # of lists, tables and label files


# It lasts for one call, and the threads that work for that call inherit it.
_current: ContextVar[Reading | None] = ContextVar("reading", default=None)


def current_reading() -> Reading:
    return _current.get() or {}


@contextmanager
def reading_as(given: Reading) -> Iterator[None]:
    """Apply these options within the block. One that is None or missing keeps its outer value."""
    merged = current_reading().copy()
    merged.update({key: value for key, value in given.items() if value is not None})  # type: ignore[typeddict-item]
    token = _current.set(merged)
    try:
        yield
    finally:
        _current.reset(token)


def takes_reading(function: Callable[Options, Answer]) -> Callable[Options, Answer]:
    """Apply a function's `Reading` keywords to every file that it opens."""

    @wraps(function)
    def run(*arguments: Options.args, **options: Options.kwargs) -> Answer:
        given = {key: options.pop(key, None) for key in Reading.__annotations__}
        if unknown := options.keys() - signature(function).parameters.keys():
            raise TypeError(f"{function.__name__}() has no option {min(unknown)!r}")
        with reading_as(given):  # type: ignore[arg-type]
            return function(*arguments, **options)

    return run
