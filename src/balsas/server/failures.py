"""Back-off for verification, which makes guessing at a name slow."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

from balsas.server.errors import RefusalError
from balsas.server.keys import Key

_FREE_FAILURES = 5
_LONGEST_WAIT_SECONDS = 300
_FORGIVEN_SECONDS = 900
# For a name, in that time. The waits hold one key to 15, so no key can close a name to the others.
_CEILING = 20


@dataclass(frozen=True)
class _Streak:
    count: int = 0
    last: float = -math.inf

    @property
    def due(self) -> float:
        """When the next attempt may be made."""
        if self.count < _FREE_FAILURES:
            return -math.inf
        return self.last + min(2.0 ** min(self.count - _FREE_FAILURES, 20), _LONGEST_WAIT_SECONDS)


@dataclass
class _Name:
    """The recent rejections of one name."""

    last: float = -math.inf
    guesses: list[tuple[float, str]] = field(default_factory=list)  # when, and by which key
    # By key, with None for all its guesses and a digest for one that it may send again.
    streaks: dict[tuple[str, str | None], _Streak] = field(default_factory=dict)

    def forget(self, before: float) -> None:
        self.guesses = [one for one in self.guesses if one[0] > before]
        self.streaks = {who: one for who, one in self.streaks.items() if one.last > before}

    def due(self, key: str, digest: str | None) -> float:
        times = [self.streaks.get((key, one), _Streak()).due for one in (None, digest)]
        if len(self.guesses) >= _CEILING:
            times.append(self.guesses[-_CEILING][0] + _FORGIVEN_SECONDS)
        return max(times)

    def reject(self, key: str, digest: str | None, now: float) -> None:
        # A repeat tells a guesser nothing new, so it slows only further repeats.
        is_repeat = digest is not None and (key, digest) in self.streaks
        for one in {digest} if is_repeat else {digest, None}:
            self.streaks[key, one] = _Streak(self.streaks.get((key, one), _Streak()).count + 1, now)
        self.guesses += [] if is_repeat else [(now, key)]
        self.last = now

    def accept(self, key: str) -> None:
        self.guesses = [one for one in self.guesses if one[1] != key]
        self.streaks.pop((key, None), None)


class Failures:
    """Rejections, counted for each key and name under a ceiling for the name.

    Only a decision that is given out counts, so an attempt that is refused takes nobody's turn.
    `digest` identifies an attempt's audio and options, where they are known beforehand.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._names: dict[str, _Name] = {}
        self._clock, self._lock = clock, Lock()

    def check(self, key: Key, name: str, digest: str | None = None) -> None:
        """Refuse with 429 if this key must wait before it tries this name. It counts nothing."""
        with self._lock:
            self._checked(key, name, digest)

    def note(self, key: Key, name: str, accepted: bool, digest: str | None = None) -> None:
        """Count a decision. Call it before giving the decision out.

        It refuses as `check` does if attempts made side by side have used up the turn meanwhile.
        The decision must then be withheld, or guessing in parallel would be fast.
        """
        with self._lock:
            known, now = self._checked(key, name, digest), self._clock()
            if accepted:
                known.accept(key.name)
                return
            known.reject(key.name, digest, now)
            self._names.pop(name, None)
            self._names[name] = known  # in the order of their last rejection
            while self._names[oldest := next(iter(self._names))].last < now - _FORGIVEN_SECONDS:
                del self._names[oldest]

    def _checked(self, key: Key, name: str, digest: str | None) -> _Name:
        known, now = self._names.get(name) or _Name(), self._clock()
        known.forget(now - _FORGIVEN_SECONDS)
        if (due := known.due(key.name, digest)) > now:
            wait = math.ceil(due - now)
            message = f"{name!r} was rejected too often; try again in {wait} s"
            raise RefusalError(429, "too_many_failures", message, wait)
        return known
