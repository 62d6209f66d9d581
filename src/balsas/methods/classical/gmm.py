"""A Gaussian mixture fitted to each speaker alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.method import Needs
from balsas.learn.mixture import FRAMES_PER_COMPONENT, Mixture, log_densities, log_mean_density
from balsas.methods.classical.base import Classical
from balsas.methods.frames.adapter import FrameScorer, fit_background
from balsas.methods.gmm_ubm import Components

_BACKGROUND_COMPONENTS = 64


@dataclass(frozen=True)
class Gmm(Classical):
    name: ClassVar[str] = "gmm"
    summary: ClassVar[str] = "A Gaussian mixture for each speaker"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "formants": {"features": "formants", "normalise": "none"},
        "pitch": {"features": "pitch", "normalise": "none", "components": 3},
    }

    components: Components = 16
    score: Literal["density", "mean-density", "ratio", "divergence"] = "density"

    @property
    def needs(self) -> Needs:
        uses_ubm = self.score in ("ratio", "divergence")
        return replace(super().needs, background_share=1 / 3 if uses_ubm else 0.0)

    def learn(self, background: Iterator[Array]) -> Arrays:
        if not self.needs.background_share:
            return {}
        return fit_background(background, _BACKGROUND_COMPONENTS).parameters()

    def enrol(self, frames: Array, learnt: Arrays) -> Arrays:
        if self.score == "divergence":
            ubm = Mixture(**learnt)
            return {"shifts": ubm.supervector(ubm.statistics(frames))}
        count = min(self.components, max(len(frames) // FRAMES_PER_COMPONENT, 1))
        rng = np.random.default_rng(0)
        return Mixture.fit(frames, count, rng=rng, iterations=8).in_logs()

    def scorer(self, voiceprints: Sequence[Arrays], learnt: Arrays) -> FrameScorer:
        if self.score == "divergence":
            # For mixtures that differ only in their means, this bounds the symmetric divergence.
            shifts = np.array([one["shifts"] for one in voiceprints])
            return lambda frames: -((shifts - self.enrol(frames, learnt)["shifts"]) ** 2).sum(1)
        mixtures = [Mixture.from_logs(one) for one in voiceprints]
        average = log_mean_density if self.score == "mean-density" else np.mean

        def score(frames: Array) -> Array:
            usual = Mixture(**learnt).log_density(frames).mean() if self.score == "ratio" else 0
            return np.array([average(found) - usual for found in log_densities(mixtures, frames)])

        return score
