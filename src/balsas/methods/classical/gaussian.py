"""One Gaussian for a speaker, scored by its density or by the likeness of two covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import UsageError
from balsas.learn.gaussian import covariance, mean_log_density, sphericity, whitening
from balsas.methods.classical.base import Classical
from balsas.methods.frames.adapter import FrameScorer, compact_tables


@dataclass(frozen=True)
class Gaussian(Classical):
    name: ClassVar[str] = "gaussian"
    summary: ClassVar[str] = "One Gaussian with a full covariance"

    def least_frames(self, dimensions: int) -> int:
        return 2 * dimensions

    def enrol(self, frames: Array, learnt: Arrays) -> Arrays:
        return {"mean": frames.mean(axis=0), "whitening": whitening(covariance(frames))}

    def compact(self, voiceprint: Arrays) -> Arrays:
        return compact_tables(voiceprint, steps=16)

    def scorer(self, voiceprints: Sequence[Arrays], learnt: Arrays) -> FrameScorer:
        means, whitenings = _stack(voiceprints, "mean"), _stack(voiceprints, "whitening")
        return lambda frames: mean_log_density(means, whitenings, frames)


@dataclass(frozen=True)
class Sphericity(Gaussian):
    name: ClassVar[str] = "sphericity"
    summary: ClassVar[str] = "Harmonic sphericity of two covariances"

    def __post_init__(self) -> None:
        single = len(self.features) == 1 and (self.features == ("pitch",) or self.coefficients == 1)
        if single and not (self.energy or self.deltas or self.stack):
            raise UsageError("bad_setting", "sphericity needs two or more features in a frame")

    def scorer(self, voiceprints: Sequence[Arrays], learnt: Arrays) -> FrameScorer:
        whitenings = _stack(voiceprints, "whitening")
        return lambda frames: -sphericity(whitenings, covariance(frames))


def _stack(voiceprints: Sequence[Arrays], name: str) -> Array:
    return np.array([voiceprint[name] for voiceprint in voiceprints], float)
