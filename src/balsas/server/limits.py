"""The server's limits on size, number and request rate."""

import time
from dataclasses import dataclass, field

from balsas.server.errors import RefusalError


@dataclass(frozen=True)
class Limits:
    upload_mb: int = 512  # a request
    minutes: float = 600  # of audio in a file, with its channels added up
    rate: float = 500  # requests a second, with one key from one address
    queue: int = 64  # requests with audio, at once
    jobs: int = 8  # waiting or running: so many cases, and as many others
    calls: int = 100  # followed live, at once
    case_days: float = 30  # for which a case that has ended is kept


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
