"""The WCCN space in which a recording's clusters are compared, and their cosines' calibration."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.backend.calibration import Calibration
from balsas.core.arrays import Array, Arrays, nest, single_precision, unnest
from balsas.learn.vectors import group_means, unit

_SHRINKAGE = 1.0


@dataclass(frozen=True)
class Tuning:
    switch: float  # what a change of voice costs, in cosines summed over cells
    apart: float  # the log ratio below which two clusters are two voices
    clearly_apart: float  # and below which a known recording is refused for them


NETWORK_TUNING = Tuning(switch=0.1, apart=-1.3, clearly_apart=-3.0)
BUILT_IN_TUNING = Tuning(switch=0.2, apart=-2.5, clearly_apart=-4.5)


@dataclass(frozen=True)
class Wccn:
    """Within-class covariance normalisation of the embeddings of short windows."""

    centre: Array
    whitening: Array

    @classmethod
    def fit(cls, embeddings: Array, speakers: Array) -> Self:
        """Damp the directions in which words and channels move one speaker's short windows."""
        vectors = unit(embeddings)
        within = vectors - group_means(vectors, speakers, np.ones(len(vectors), np.float32))
        values, axes = np.linalg.eigh(within.T @ within / len(within))
        gains = (values / values.mean() + _SHRINKAGE) ** -0.5
        return cls(vectors.mean(axis=0), (axes * gains).astype(np.float16).astype(np.float32))

    def place(self, embeddings: Array) -> Array:
        """Centre, whiten and length-normalise embeddings."""
        return unit((unit(embeddings) - self.centre) @ self.whitening)


@dataclass(frozen=True)
class ClusterCalibration:
    wccn: Wccn
    calibration: Calibration  # of two clusters' cosine, toward "one voice"
    tuning: Tuning

    @classmethod
    def restore(cls, arrays: Arrays, tuning: Tuning) -> Self:
        wccn = Wccn(**single_precision(unnest("space", arrays)))
        return cls(wccn, Calibration(**unnest("calibration", arrays)), tuning)

    def parameters(self) -> Arrays:
        wccn = {"centre": self.wccn.centre, "whitening": self.wccn.whitening.astype(np.float16)}
        return {**nest("space", wccn), **nest("calibration", vars(self.calibration))}
