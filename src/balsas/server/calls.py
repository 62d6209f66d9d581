"""The limit on live calls, shared so that one key cannot shut the others out."""

from collections.abc import Iterator
from contextlib import contextmanager

from balsas.server.errors import RefusalError

_RESERVED_SHARE = 1 / 8  # of the limit, which each key may hold even when the limit is reached


class Calls:
    """The calls in progress. For the event loop only."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._keys: list[str] = []

    def __len__(self) -> int:
        return len(self._keys)

    @contextmanager
    def holding(self, key: str) -> Iterator[None]:
        if len(self._keys) >= self._most and self._keys.count(key) >= self._most * _RESERVED_SHARE:
            message = f"this server follows {self._most} calls at most; try again shortly"
            raise RefusalError(503, "busy", message, 1)
        self._keys.append(key)
        try:
            yield
        finally:
            self._keys.remove(key)
