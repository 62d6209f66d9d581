"""Progress callbacks for long work."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

# Called with what is being done, how many steps are finished, and how many there are.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    """Report nothing."""


def tracked(items: Iterable[Item], total: int, task: str, progress: Progress) -> Iterator[Item]:
    progress(task, 0, total)
    for done, item in enumerate(items, 1):
        progress(task, done, total)
        yield item
