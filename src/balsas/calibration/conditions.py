"""Conditions as points in a space, and the regions of it that training covered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import Condition
from balsas.learn.kmeans import kmeans, squared_distances

_TAKES_PER_ANCHOR = 200
_MAX_ANCHORS = 8
_LANDMARKS = 128
_ANCHOR_REACH = 1.0  # squared distance over which an anchor's weight falls by e
_TOLERANCE = 0.5  # distance past the covered region over which trust falls by √e
_ENOUGH_SECONDS = 30


def locate(conditions: Sequence[Condition]) -> Array:
    """Rows of (shortness, narrowness, noise, reverberation).

    Each is 0 in a long studio recording, and a step of 1 harms about as much on any axis.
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
    points: Array = np.maximum(np.column_stack(axes), 0)
    return points


def shortness(seconds: Array) -> Array:
    axis: Array = np.maximum(3 * (seconds**-0.5 - _ENOUGH_SECONDS**-0.5), 0)
    return axis


def log_shortness(points: Array) -> Array:
    """Falls by ½ for each factor of e in the duration."""
    logs: Array = 1 + np.log(points[:, 0] / 3 + _ENOUGH_SECONDS**-0.5)
    return logs


def pair_harm(first: Array, second: Array) -> Array:
    """One number for how poor a pair's conditions are; 0 for two long studio recordings."""
    both = first + second
    harm: Array = both[:, 0] + both[:, 1:].sum(axis=1) / 2
    return harm


@dataclass(frozen=True)
class Atlas:
    anchors: Array  # a few typical channels: points without their shortness
    landmarks: Array  # many points that outline the training data
    reach: Array  # how far from a landmark the training data went
    limits: Array  # its least and greatest value on each axis

    @classmethod
    def fit(cls, points: Array) -> Self:
        rng = np.random.default_rng(0)
        count = int(np.clip(len(points) // _TAKES_PER_ANCHOR, 1, _MAX_ANCHORS))
        landmarks = kmeans(points, int(np.clip(len(points) // 10, 1, _LANDMARKS)), rng=rng)
        return cls(
            anchors=kmeans(points[:, 1:], count, rng=rng),
            landmarks=landmarks,
            reach=np.array(np.quantile(_distances(points, landmarks), 0.99)),
            limits=np.quantile(points, [0.002, 0.998], axis=0),
        )

    def weights(self, points: Array) -> Array:
        """How much each point belongs to each anchor. Rows sum to one, and vary smoothly."""
        distances = squared_distances(points[:, 1:], self.anchors)
        weights: Array = np.exp((distances.min(axis=1, keepdims=True) - distances) / _ANCHOR_REACH)
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def within_limits(self, points: Array) -> Array:
        """Nothing fitted on the training data is extrapolated beyond it."""
        clipped: Array = np.clip(points, *self.limits)
        return clipped

    def trust(self, points: Array) -> Array:
        """1 where training covered the condition, falling toward 0 away from there."""
        # More speech than training ever had is no cause for doubt.
        points = np.column_stack([np.maximum(points[:, 0], self.limits[0, 0]), points[:, 1:]])
        beyond = np.maximum(_distances(points, self.landmarks) - self.reach, 0)
        trust: Array = np.exp(-((beyond / _TOLERANCE) ** 2) / 2)
        return trust


def _distances(points: Array, landmarks: Array) -> Array:
    distances: Array = np.sqrt(squared_distances(points, landmarks).min(axis=1))
    return distances
