"""Speech as methods receive it: at one rate, at one level, in bounded blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.core.turns import Interval as Interval

RATE = 16_000
FRAME_RATE = 100
HOP = RATE // FRAME_RATE
MIN_SPEECH_SECONDS = 0.5


@dataclass(frozen=True)
class Condition:
    """The amount of speech and its acoustic quality, estimated from the samples."""

    speech_seconds: float
    bandwidth_hz: float
    snr_db: float
    reverberation_seconds: float  # RT60
    clarity_db: float  # C50: sound within 50 ms of the direct path over all that follows

    @classmethod
    def pooled(cls, conditions: Sequence[Self]) -> Self:
        """Combine the conditions of several takes, weighted by their speech durations."""
        seconds = [condition.speech_seconds for condition in conditions]
        mean = np.average([astuple(condition) for condition in conditions], axis=0, weights=seconds)
        return replace(cls(*mean.tolist()), speech_seconds=sum(seconds))


@dataclass(frozen=True)
class Block:
    """An unbroken stretch of one channel. Frame `t` starts at sample `t * HOP`.

    Pauses are kept so that features see no splices; `is_speech` says which frames count.
    """

    samples: Array
    filterbank: Array  # Kaldi mel energies of `samples`, before the logarithm
    is_speech: Array
    is_context: Array  # the speech and, if there is little of it, the quiet around it
    start: int = 0  # its first frame within the recording


@dataclass(frozen=True)
class PooledSums:
    """The count, sums and sums of squares of a network's frames, before its pooling layer."""

    network: str  # its weights and its precision
    sums: Array


@dataclass(frozen=True)
class Speech:
    """The speech of one channel. `blocks` may be called again, and may decode again."""

    channel: int
    intervals: tuple[Interval, ...]
    condition: Condition
    blocks: Callable[[], Iterator[Block]]
    measure: Callable[[tuple[Interval, ...]], Condition]  # the condition of a part
    pooled: PooledSums | None = None  # from the diarizer's pass, which saves the network another

    def counted_blocks(self) -> Iterator[tuple[Block, Array]]:
        """Yield each block, with each speech frame's index among the channel's speech frames."""
        spoken = 0
        for block in self.blocks():
            yield block, spoken + np.cumsum(block.is_speech) - 1
            spoken += int(block.is_speech.sum())

    def times(self, spoken: Array) -> Array:
        """Convert counts of speech frames to times in the recording, in seconds."""
        starts, ends = np.array(self.intervals).T
        before = np.round(FRAME_RATE * np.r_[0, np.cumsum(ends - starts)[:-1]])
        within = np.searchsorted(before, spoken, side="right") - 1
        seconds: Array = starts[within] + (spoken - before[within]) / FRAME_RATE
        return seconds
