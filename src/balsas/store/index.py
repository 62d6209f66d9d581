"""What the indexes have in common. Each is derived data, kept in the store's own file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from balsas.core.arrays import Array
from balsas.store.database import Transaction

Routes = tuple[Array, Array]  # voiceprints' ids, and their vectors


class StaleIndexError(Exception):
    """An index is missing or damaged, or does not match the store's voiceprints."""


class Index(ABC):
    name: ClassVar[str]

    @abstractmethod
    def build(self, transaction: Transaction, routes: Callable[[], Iterable[Routes]]) -> None:
        """Build the index, after `clear`. Each call of `routes` is a pass over the store."""

    @abstractmethod
    def add(self, transaction: Transaction, routes: Routes) -> None: ...

    @abstractmethod
    def remove(self, transaction: Transaction, keys: Sequence[int]) -> None: ...

    @abstractmethod
    def clear(self, transaction: Transaction) -> None: ...

    @abstractmethod
    def keys(self, transaction: Transaction) -> Array:
        """Return the ids of all indexed voiceprints, reading and checking the whole index."""

    def is_due(self, transaction: Transaction) -> bool:
        """Whether it has grown enough to be built again."""
        return False
