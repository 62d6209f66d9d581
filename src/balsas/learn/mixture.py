"""Gaussian mixtures with diagonal covariances: densities, EM and MAP adaptation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.learn.kmeans import kmeans, nearest, split_widest

FRAMES_PER_COMPONENT = 20  # the fewest that can support one

_ROWS_AT_ONCE = 1024
_VARIANCE_FLOOR = 0.01  # of the data's variance


@dataclass(frozen=True)
class Statistics:
    """Baum–Welch statistics: each component's responsibilities γ summed as Σγ, Σγx and Σγx²."""

    counts: Array
    sums: Array
    squares: Array

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.counts + other.counts, self.sums + other.sums, self.squares + other.squares
        )


@dataclass(frozen=True)
class Mixture:
    weights: Array
    means: Array
    variances: Array

    @classmethod
    def fit(
        cls, frames: Array, components: int, *, rng: np.random.Generator, iterations: int = 20
    ) -> Self:
        """Train a mixture by EM, starting from a k-means codebook."""
        spread = frames.var(axis=0, dtype=float) + 1e-10
        sample = frames[:: max(1, len(frames) // (400 * components))]
        scale = np.sqrt(spread).astype(frames.dtype)
        means = kmeans(sample / scale, components, rng=rng) * scale
        mixture = cls(np.full(len(means), 1 / len(means)), means, np.tile(spread, (len(means), 1)))
        for _ in range(iterations):
            mixture = mixture.refine(frames, floor=_VARIANCE_FLOOR * spread)
        return mixture

    @classmethod
    def grow(cls, frames: Array, most: int, *, iterations: int = 6) -> Self:
        """Grow mixtures of up to `most` components by splitting, and keep the least ICL-BIC."""
        spread = frames.var(axis=0, dtype=float) + 1e-10
        scaled = (frames - frames.mean(axis=0)) / np.sqrt(spread).astype(frames.dtype)
        centres, candidates = np.zeros_like(scaled[:1]), []
        for size in range(most):
            centres = split_widest(scaled, centres) if size else centres
            labels = nearest(scaled, centres)
            members = (labels == np.unique(labels)[:, None]).astype(float)
            found = Statistics(members.sum(axis=1), members @ frames, members @ frames**2)
            mixture = cls._maximise(found, _VARIANCE_FLOOR * spread)
            for _ in range(iterations):
                mixture = mixture.refine(frames, floor=_VARIANCE_FLOOR * spread)
            candidates.append(mixture)
        return min(candidates, key=lambda mixture: mixture.icl_bic(frames))

    def icl_bic(self, frames: Array) -> float:
        """The ICL-BIC criterion, −2·ln L + ν·ln n − 2ΣΣ γ·ln γ, for ν free parameters."""
        fit = sum(
            density.sum(dtype=float) + (shares * np.log(shares)).sum(dtype=float)
            for _, shares, density in self._expect(frames)
        )
        free = len(self.weights) * (2 * frames.shape[1] + 1) - 1
        return float(free * np.log(len(frames)) - 2 * fit)

    def parameters(self) -> Arrays:
        return {"weights": self.weights, "means": self.means, "variances": self.variances}

    def in_logs(self) -> Arrays:
        """The parameters with log weights and log variances, which survive coarse rounding."""
        logs = {"log_weights": np.log(self.weights), "log_variances": np.log(self.variances)}
        return {"means": self.means, **logs}

    @classmethod
    def from_logs(cls, arrays: Arrays) -> Self:
        weights, variances = (
            np.exp(arrays[f"log_{n}"], dtype=float) for n in ("weights", "variances")
        )
        return cls(weights, arrays["means"].astype(float), variances)

    def refine(self, frames: Array, *, floor: Array | float) -> Self:
        """One step of EM."""
        return self._maximise(self.statistics(frames), floor)

    @classmethod
    def _maximise(cls, statistics: Statistics, floor: Array | float) -> Self:
        counts = statistics.counts[:, None] + 1e-10
        means = statistics.sums / counts
        variances = np.maximum(statistics.squares / counts - means**2, floor)
        return cls(counts[:, 0] / counts.sum(), means, variances)

    def log_density(self, frames: Array) -> Array:
        return np.concatenate([self._evaluate(batch)[2] for batch in _expand(frames)])

    def responsibilities(self, frames: Array) -> Array:
        """Each component's posterior probability in each frame, shaped (components, frames)."""
        return np.hstack([shares for _, shares, _ in self._expect(frames)])

    def statistics(self, frames: Array) -> Statistics:
        moments = np.zeros((len(self.weights), 2 * frames.shape[1] + 1))
        for expanded, responsibilities, _ in self._expect(frames):
            moments += responsibilities @ expanded
        sums, squares = np.split(moments[:, :-1], 2, axis=1)
        return Statistics(moments[:, -1], sums, squares)

    def adapted_means(self, statistics: Statistics, *, relevance: float = 16.0) -> Array:
        """The MAP-adapted means, (Σγx + relevance · μ) / (Σγ + relevance)."""
        counts = statistics.counts[:, None]
        means: Array = (statistics.sums + relevance * self.means) / (counts + relevance)
        return means

    def supervector(self, statistics: Statistics, *, relevance: float = 16.0) -> Array:
        """Stack the MAP-adapted mean shifts, √wᵢ(μ̂ᵢ − μᵢ)/σᵢ, into one vector.

        The distance between two such vectors bounds the divergence of their mixtures.
        """
        shifts = self.adapted_means(statistics, relevance=relevance) - self.means
        stacked: Array = (shifts * np.sqrt(self.weights[:, None] / self.variances)).ravel()
        return stacked

    @cached_property
    def _coefficients(self) -> Array:
        """Each weighted log density as a linear function of (x, x², 1)."""
        precisions = 1 / self.variances
        exponent = np.log(2 * np.pi * self.variances) + self.means**2 * precisions
        constants = np.log(self.weights) - exponent.sum(axis=1) / 2
        return np.column_stack([self.means * precisions, -precisions / 2, constants])

    def _expect(self, frames: Array) -> Iterator[tuple[Array, Array, Array]]:
        """E-step by batch: (x, x², 1), responsibilities (components, frames), log densities."""
        for expanded in _expand(frames):
            joint, total, density = self._evaluate(expanded)
            joint /= total
            yield expanded, joint, density

    def _evaluate(self, expanded: Array) -> tuple[Array, Array, Array]:
        """Component densities relative to the highest, their sum, and each frame's log density."""
        joint = self._coefficients.astype(expanded.dtype) @ expanded.T
        peak = joint.max(axis=0)
        joint -= peak
        # The floor keeps clear of subnormal numbers, which are very slow.
        np.exp(np.maximum(joint, -50, out=joint), out=joint)
        total = joint.sum(axis=0)
        return joint, total, peak + np.log(total)


def log_densities(mixtures: Iterable[Mixture], frames: Array) -> Iterator[Array]:
    """Yield the frames' log densities under each mixture in turn."""
    batches = list(_expand(frames))
    for mixture in mixtures:
        yield np.concatenate([mixture._evaluate(batch)[2] for batch in batches])


def log_mean_density(log_density: Array) -> float:
    """The log of the mean density, ln[(1/T)·Σ p(xₜ)]. A few frames dominate it."""
    peak = log_density.max()
    return float(peak + np.log(np.exp(np.maximum(log_density - peak, -50)).mean()))


def _expand(frames: Array) -> Iterator[Array]:
    dtype = np.result_type(frames, np.float32)
    for start in range(0, len(frames), _ROWS_AT_ONCE):
        batch = frames[start : start + _ROWS_AT_ONCE].astype(dtype, copy=False)
        yield np.column_stack([batch, batch**2, np.ones(len(batch), dtype)])
