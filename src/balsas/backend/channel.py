"""Channel vectors, which describe a take's distortion rather than its speaker."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.method import STATISTICS, VECTOR
from balsas.learn.vectors import group_means, row_products, unit

_DIMENSIONS = 64


@dataclass(frozen=True)
class ChannelProjection:
    """A linear map from the statistics, and any short embedding, to the channel vector.

    It removes what the embedding predicts of the statistics, half whitens the rest by how
    ordinary takes vary, and keeps the directions in which distorting channels differ most.
    """

    centre: Array
    matrix: Array

    @classmethod
    def fit(cls, inputs: Array, statistics: int, channels: Array) -> Self:
        """Fit the projection on ordinary and distorted takes.

        The first `statistics` columns of `inputs` are pooling statistics, the rest embedding.
        `channels` numbers each take's distorting channel, or is −1 for an ordinary take.
        """
        is_ordinary = channels < 0
        centre, spread = inputs[is_ordinary].mean(axis=0), inputs[is_ordinary].std(axis=0)
        spread += 1e-3 * spread.mean() + 1e-9
        standard = (inputs - centre) / spread
        own, voice = np.hsplit(standard[is_ordinary].astype(float), [statistics])
        ridge = np.eye(voice.shape[1])
        predictor = np.linalg.solve(voice.T @ voice + ridge, voice.T @ own)
        residuals = own - voice @ predictor
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
        whitening = axes / np.sqrt(variances.clip(0) + variances.mean() + 1e-9)
        matrix = np.vstack([whitening, -predictor @ whitening])

        distorted, labels = standard[~is_ordinary] @ matrix, channels[~is_ordinary]
        means = group_means(distorted, labels, np.ones(len(labels)))
        means = means[np.unique(labels, return_index=True)[1]]
        matrix = matrix @ np.linalg.svd(means, full_matrices=False)[2][:_DIMENSIONS].T
        matrix /= np.exp(np.log(np.linalg.norm(standard @ matrix, axis=1) + 1e-9).mean())
        return cls(centre.astype(np.float32), (matrix / spread[:, None]).astype(np.float32))

    def __call__(self, features: Arrays) -> Array:
        """Return the channel vector; empty if the features lack the statistics it was fitted on."""
        inputs = channel_inputs(features)[: len(self.centre)] if STATISTICS in features else ()
        if len(inputs) < len(self.centre):
            return np.zeros(0, np.float16)
        vector: Array = ((inputs - self.centre) @ self.matrix).astype(np.float16)
        return vector


def channel_inputs(features: Arrays) -> Array:
    """Concatenate a take's pooling statistics and its embedding.

    An embedding longer than the statistics would predict all of them, and so is left out.
    """
    statistics, vector = features[STATISTICS], features.get(VECTOR, np.zeros(0))
    return np.concatenate([statistics, vector[: len(vector) * (len(vector) <= len(statistics))]])


def compare_channels(known: list[Array], probe: Array) -> Array:
    """Return each pair's cosine of channel vectors, and the log length of the shorter vector.

    Both are NaN where a side has no such vector.
    """
    found = np.full((len(known), 2), np.nan)
    if len(probe) and (rows := [row for row, one in enumerate(known) if len(one)]):
        vectors, own = np.array([known[row] for row in rows], float), probe.astype(float)
        lengths = np.minimum(np.linalg.norm(vectors, axis=1), np.linalg.norm(own))
        found[rows] = np.column_stack(
            [row_products(unit(vectors), unit(own)), np.log(lengths + 1e-9)]
        )
    return found
