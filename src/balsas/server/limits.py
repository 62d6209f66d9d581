"""The server's limits on size, request rate and failed verifications."""

import math
import time
from dataclasses import dataclass, field
from threading import Lock

from balsas.server.errors import RefusalError

_FREE_FAILURES = 5
_LONGEST_WAIT_SECONDS = 300
_FORGIVEN_SECONDS = 900


@dataclass(frozen=True)
class Limits:
    upload_mb: int = 512  # a request
    minutes: float = 240  # of audio in a file, with its channels added up
    rate: float = 500  # requests a second, from one address
    queue: int = 64  # requests with audio, at once
    jobs: int = 8  # waiting or running


@dataclass
class RateLimit:
    """A token-bucket rate limit for each address, which allows a burst of two seconds' worth."""

    rate: float
    _full_at: dict[str, float] = field(default_factory=dict)

    def check(self, address: str) -> None:
        now = time.monotonic()
        if len(self._full_at) > 10_000:
            self._full_at = {key: due for key, due in self._full_at.items() if due > now}
        due = max(self._full_at.get(address, now), now)
        if due - now > 2:
            raise RefusalError(429, "too_many_requests", f"the limit is {self.rate:g} a second", 1)
        self._full_at[address] = due + 1 / self.rate


@dataclass
class Failures:
    """Back-off for verification: after a few rejections of a name, each wait is twice as long."""

    _recent: dict[str, tuple[int, float]] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    def check(self, name: str) -> None:
        with self._lock:
            now, (count, last) = time.monotonic(), self._recent.get(name, (0, 0.0))
            if count < _FREE_FAILURES or now - last > _FORGIVEN_SECONDS:
                return
            delay = min(2.0 ** min(count - _FREE_FAILURES, 20), _LONGEST_WAIT_SECONDS)
            if (wait := math.ceil(last + delay - now)) > 0:
                message = f"{name!r} was rejected {count} times in a row; try again in {wait} s"
                raise RefusalError(429, "too_many_failures", message, wait)
            self._recent[name] = count, now  # this turn is taken

    def note(self, name: str, accepted: bool) -> None:
        with self._lock:
            now, (count, last) = time.monotonic(), self._recent.pop(name, (0, 0.0))
            if not accepted:
                self._recent[name] = count * (now - last < _FORGIVEN_SECONDS) + 1, now
            # In the order of their last failure.
            while self._recent and now - next(iter(self._recent.values()))[1] > _FORGIVEN_SECONDS:
                del self._recent[next(iter(self._recent))]
