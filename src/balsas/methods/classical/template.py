"""The mean template: a speaker is one mean vector, scored by the frames' distance from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import UsageError
from balsas.learn.gaussian import covariance, whitening
from balsas.methods.classical.base import Classical
from balsas.methods.frames.adapter import FrameScorer, compact_tables
from balsas.methods.frames.front_end import Normalisation


@dataclass(frozen=True)
class Template(Classical):
    name: ClassVar[str] = "template"
    summary: ClassVar[str] = "Distance from the speaker's mean frame"

    normalise: Normalisation = "none"
    distance: Literal["euclidean", "mahalanobis"] = "euclidean"

    def __post_init__(self) -> None:
        if self.normalise != "none":
            raise UsageError("bad_setting", "template compares means, which normalise removes")

    def least_frames(self, dimensions: int) -> int:
        return 1 if self.distance == "euclidean" else 2 * dimensions

    def enrol(self, frames: Array, learnt: Arrays) -> Arrays:
        if self.distance == "euclidean":
            return {"mean": frames.mean(axis=0)}
        return {"mean": frames.mean(axis=0), "whitening": whitening(covariance(frames))}

    def compact(self, voiceprint: Arrays) -> Arrays:
        return compact_tables(voiceprint, steps=32)

    def scorer(self, voiceprints: Sequence[Arrays], learnt: Arrays) -> FrameScorer:
        return lambda frames: -np.array([mean_distance(frames, **one) for one in voiceprints])


def mean_distance(frames: Array, mean: Array, whitening: Array | None = None) -> float:
    """Return the mean Euclidean or Mahalanobis distance of the frames: √((f−μ)ᵀW(f−μ))."""
    offsets = frames - mean if whitening is None else (frames - mean) @ whitening
    return float(np.sqrt(np.einsum("td,td->t", offsets, offsets)).mean())
