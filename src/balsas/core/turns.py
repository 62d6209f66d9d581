"""Joining stretches of speech into speaker turns, as annotators of meetings mark them."""

import math
from bisect import bisect_left
from collections.abc import Sequence

Interval = tuple[float, float]

_PAUSE_SECONDS = 1.0
_SPELT_TURNS = 4


def bridged(intervals: Sequence[Interval], others: Sequence[float] = ()) -> list[Interval]:
    """Join intervals across short pauses, unless a pause holds one of the sorted `others`."""
    turns: list[Interval] = []
    for start, end in intervals:
        pause = turns[-1][1] if turns else -math.inf
        if start - pause <= _PAUSE_SECONDS and bisect_left(others, pause) == bisect_left(
            others, start
        ):
            start = turns.pop()[0]
        turns.append((start, end))
    return turns


def spell_times(intervals: Sequence[Interval]) -> str:
    """Format the first few turns as m:ss-m:ss, for a message."""
    turns = [
        "-".join(f"{t // 60:.0f}:{t % 60 // 1:02.0f}" for t in turn) for turn in bridged(intervals)
    ]
    return ", ".join(turns[:_SPELT_TURNS] + ["..."] * (len(turns) > _SPELT_TURNS))
