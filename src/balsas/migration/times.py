"""Correcting the times of format 1, which ignored a track's late start and gaps of over 30 s."""

from collections.abc import Sequence

from balsas.audio.recording import Recording
from balsas.audio.tracks import Cause
from balsas.core.turns import Interval

_LONGEST_GAP_SECONDS = 30.0


def as_played(recording: Recording, channel: int, intervals: Sequence[Interval]) -> list[Interval]:
    """Move intervals that format 1 stored to the times that a player shows."""
    moved = [(start, end) for start, end in intervals]
    for cause, (first, last) in recording.holes_in(channel):
        is_long = cause in (Cause.GAP, Cause.PAUSE) and last - first > _LONGEST_GAP_SECONDS
        if cause is Cause.LATE_START or is_long:
            shift = last - first
            moved = [(a + shift * (a >= first), b + shift * (b > first)) for a, b in moved]
    return moved
