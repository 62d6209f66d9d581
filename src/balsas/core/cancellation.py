"""Stopping a worker thread whose result is not wanted any more, as after Ctrl-C."""

from concurrent.futures import CancelledError
from contextvars import ContextVar
from threading import Event

# One for each piece of work that this thread is a part of.
abandoned: ContextVar[tuple[Event, ...]] = ContextVar("abandoned", default=())


def checkpoint() -> None:
    """Raise CancelledError if this work was abandoned. Long loops call it between blocks."""
    if any(event.is_set() for event in abandoned.get()):
        raise CancelledError
