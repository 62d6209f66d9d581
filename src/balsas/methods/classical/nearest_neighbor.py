"""Nearest neighbour: every frame is kept, and matched in both directions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.method import Needs
from balsas.learn.kmeans import nearest_distances
from balsas.methods.classical.base import Classical
from balsas.methods.frames.adapter import FrameScorer, compact_tables

_COHORT_FRAMES = 100


@dataclass(frozen=True)
class NearestNeighbor(Classical):
    name: ClassVar[str] = "nearest-neighbor"
    summary: ClassVar[str] = "Distances between each side's frames and the nearest of the other's"

    @property
    def needs(self) -> Needs:
        return Needs(take_share=1 / 6, cohort=60, steady=False)

    def enrol(self, frames: Array, learnt: Arrays) -> Arrays:
        return {"frames": frames}

    def compact(self, voiceprint: Arrays) -> Arrays:
        frames = voiceprint["frames"]
        rows = np.unique(np.linspace(0, len(frames) - 1, _COHORT_FRAMES).astype(int))
        return compact_tables({"frames": frames[rows]}, steps=2)

    def scorer(self, voiceprints: Sequence[Arrays], learnt: Arrays) -> FrameScorer:
        return lambda frames: -np.array([both_ways(one["frames"], frames) for one in voiceprints])


def both_ways(first: Array, second: Array) -> float:
    """Return the mean distance to the nearest row of the other set, over both directions."""
    forward, backward = nearest_distances(first, second)
    return float(forward.mean() + backward.mean()) / 2
