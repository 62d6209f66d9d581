"""The queue of uploads, shared so that neither a slow client nor a greedy key shuts others out."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from balsas.server.errors import RefusalError

_SILENCE_SECONDS = 30
_GRACE_SECONDS = 1  # before an upload's speed is judged
_TRICKLE_BYTES_A_SECOND = 64_000
_RESERVED_SHARE = 1 / 8  # of the queue, which each key may hold even when the queue is full


class Arrival:
    """A request's body as it arrives. One that stalls counts as dropped."""

    def __init__(self, receive: Receive, clock: Callable[[], float] = time.monotonic) -> None:
        self._receive, self._clock, self._start = receive, clock, clock()
        self._bytes, self._is_sending, self._is_ousted = 0, True, False
        self._waiting: asyncio.Timeout | None = None

    async def receive(self) -> Message:
        if not self._is_sending:
            return await self._receive()
        message: Message = {"type": "http.disconnect"}
        try:
            if not self._is_ousted:
                async with asyncio.timeout(_SILENCE_SECONDS) as self._waiting:
                    message = await self._receive()
        except TimeoutError:
            pass
        finally:
            self._waiting = None
        if self._is_ousted:
            raise HTTPException(408, "the upload was too slow for a full queue; send it again")
        self._bytes += len(message.get("body", b""))
        self._is_sending = bool(message.get("more_body"))
        return message

    @property
    def speed(self) -> float:
        """Its bytes a second, or infinity unless the server has been waiting for it."""
        seconds = self._clock() - self._start
        return self._bytes / seconds if self._waiting and seconds > _GRACE_SECONDS else float("inf")

    def oust(self) -> None:
        self._is_ousted = True
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)


class UploadQueue:
    """The uploads in hand, from their first byte to their answer. For the event loop only."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._held: dict[Arrival, str] = {}  # with its key's name

    def __len__(self) -> int:
        return len(self._held)

    @property
    def is_full(self) -> bool:
        """Whether every place is held by an upload that would not give way."""
        return sum(one.speed >= _TRICKLE_BYTES_A_SECOND for one in self._held) >= self._most

    def enter(self, arrival: Arrival, key: str) -> None:
        """Give an upload a place: a free one, a trickling upload's, or one of its key's reserve."""
        if len(self._held) >= self._most:
            shares = Counter(self._held.values())
            rivals = [one for one, owner in self._held.items() if shares[owner] >= shares[key]]
            slowest = min(rivals, key=lambda one: one.speed)
            if slowest.speed < _TRICKLE_BYTES_A_SECOND:
                slowest.oust()
                self.leave(slowest)
            elif shares[key] >= self._most * _RESERVED_SHARE:
                raise RefusalError(503, "busy", "the queue is full; try again shortly", 1)
        self._held[arrival] = key

    def leave(self, arrival: Arrival) -> None:
        self._held.pop(arrival, None)
