"""Quality measures of a recording, and the conditions that training covered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import Condition
from balsas.learn.kmeans import kmeans, squared_distances

_TAKES_PER_CLUSTER = 200
_MOST_CLUSTERS = 8
_OUTLINE_POINTS = 128
_TOLERANCE = 0.5  # distance past the covered region over which coverage falls by √e
_ENOUGH_SECONDS = 30


def measure_quality(conditions: Sequence[Condition]) -> Array:
    """Return a row of (shortness, narrowness, noise, reverberation) for each condition.

    Each is 0 in a long studio recording. A step of 1 costs about as much accuracy on any axis.
    """
    seconds, bandwidth, snr, clarity = np.array(
        [(c.speech_seconds, c.bandwidth_hz, c.snr_db, c.clarity_db) for c in conditions], float
    ).T
    axes = [
        shortness(seconds),
        3.5 * np.log2(7000 / bandwidth),
        (40 - snr) / 10,
        (29 - clarity) / 8,
    ]
    quality: Array = np.maximum(np.column_stack(axes), 0)
    return quality


def condition_with(quality: Array) -> Condition:
    """The inverse of `measure_quality`, for one row. The measures hold no reverberation time."""
    short, narrow, noisy, reverberant = quality.tolist()
    seconds = (short / 3 + _ENOUGH_SECONDS**-0.5) ** -2
    return Condition(seconds, 7000 / 2 ** (narrow / 3.5), 40 - 10 * noisy, 0, 29 - 8 * reverberant)


def shortness(seconds: Array) -> Array:
    axis: Array = np.maximum(3 * (seconds**-0.5 - _ENOUGH_SECONDS**-0.5), 0)
    return axis


def log_shortness(quality: Array) -> Array:
    """Return shortness on a log scale, which falls by ½ for each factor of e in duration."""
    logs: Array = 1 + np.log(quality[:, 0] / 3 + _ENOUGH_SECONDS**-0.5)
    return logs


@dataclass(frozen=True)
class ConditionClusters:
    """Clusters of typical channel conditions, and the region that training covered.

    Each recording is treated as a blend of the clusters.
    """

    centres: Array  # quality measures without their shortness
    outline: Array  # k-means centres of the training data's quality measures
    reach: Array  # how far from the nearest of them the training data went
    limits: Array  # its least and greatest value of each measure

    @classmethod
    def fit(cls, quality: Array) -> Self:
        rng = np.random.default_rng(0)
        count = int(np.clip(len(quality) // _TAKES_PER_CLUSTER, 1, _MOST_CLUSTERS))
        outline = kmeans(quality, int(np.clip(len(quality) // 10, 1, _OUTLINE_POINTS)), rng=rng)
        return cls(
            centres=kmeans(quality[:, 1:], count, rng=rng),
            outline=outline,
            reach=np.array(np.quantile(_distances(quality, outline), 0.99)),
            limits=np.quantile(quality, [0.002, 0.998], axis=0),
        )

    def weights(self, quality: Array) -> Array:
        """How much each row belongs to each cluster. Rows sum to one, and vary smoothly."""
        distances = squared_distances(quality[:, 1:], self.centres)
        weights: Array = np.exp(distances.min(axis=1, keepdims=True) - distances)
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def within_limits(self, quality: Array) -> Array:
        """Clip quality measures to the training range, so that no fitted stage extrapolates."""
        clipped: Array = np.clip(quality, *self.limits)
        return clipped

    def coverage(self, quality: Array) -> Array:
        """1 where training covered the condition, falling toward 0 away from there."""
        # More speech than training ever had is no cause for doubt.
        quality = np.column_stack([np.maximum(quality[:, 0], self.limits[0, 0]), quality[:, 1:]])
        beyond = np.maximum(_distances(quality, self.outline) - self.reach, 0)
        coverage: Array = np.exp(-((beyond / _TOLERANCE) ** 2) / 2)
        return coverage


def _distances(quality: Array, outline: Array) -> Array:
    distances: Array = np.sqrt(squared_distances(quality, outline).min(axis=1))
    return distances
