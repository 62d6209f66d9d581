"""Cells: the short stretches of speech that diarization assigns to one speaker each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import FRAME_RATE, Interval

CELL_SECONDS = 0.25


@dataclass(frozen=True)
class Cells:
    """Speech cut into cells of about a quarter of a second. No cell reaches across a pause."""

    spans: Array  # (cells, 2), in seconds
    edges: Array  # the frames of speech before each cell, and then the total

    @classmethod
    def of(cls, intervals: Sequence[Interval]) -> Self:
        starts, ends = np.round(np.array(intervals).T * FRAME_RATE).astype(int)
        counts = np.maximum(np.round((ends - starts) / (CELL_SECONDS * FRAME_RATE)), 1).astype(int)
        owner = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
        frames = (
            starts[owner, None]
            + (places[:, None] + [0, 1]) * (ends - starts)[owner, None] // counts[owner, None]
        )
        return cls(frames / FRAME_RATE, np.r_[0, np.cumsum(np.diff(frames)[:, 0])])

    def without(self, is_gone: Array) -> "Cells":
        return Cells(self.spans[~is_gone], np.r_[0, np.cumsum(np.diff(self.edges)[~is_gone])])

    def by_frame(self, length: int) -> Array:
        """The cell of each frame, or −1."""
        cells = np.full(length, -1, np.int32)
        for cell, (start, end) in enumerate(np.round(self.spans * FRAME_RATE).astype(int).tolist()):
            cells[start:end] = cell
        return cells

    @cached_property
    def seconds(self) -> Array:
        return np.diff(self.edges) / FRAME_RATE

    @cached_property
    def after_pause(self) -> Array:
        """Whether a pause precedes each cell, from the second cell on."""
        parted: Array = self.spans[1:, 0] > self.spans[:-1, 1]
        return parted
