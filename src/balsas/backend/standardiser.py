"""Score standardisation, for methods whose score scale varies with each side's condition."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.backend.conditions import log_shortness
from balsas.core.arrays import Array
from balsas.learn.vectors import row_products

_ROUNDS = 3
_RIDGE = 1e-5
LINEAR_WITHIN = 5.0  # deviations; a density's tails are far heavier than a Gaussian's


@dataclass(frozen=True)
class Standardiser:
    """The impostor scores' centre and log spread, as polynomials in the quality measures."""

    centres: Array  # (score features, terms)
    log_spreads: Array

    @classmethod
    def fit(cls, scores: Array, first: Array, second: Array, importance: Array) -> Self:
        """Fit on different-speaker trials, by least squares that discounts outliers."""
        terms = condition_terms(first, second)

        def solve(values: Array, weights: Array) -> Array:
            weighted = terms.T * (weights / weights.sum())
            return np.linalg.solve(
                weighted @ terms + _RIDGE * np.eye(len(weighted)), weighted @ values
            )

        fits = []
        for feature in scores.T:
            weights, middle = importance, np.median(feature)
            for _ in range(_ROUNDS):
                centre = solve(feature - middle, weights)
                centre[0] += middle
                misses = np.abs(feature - terms @ centre)
                log_spread = solve(np.log(misses + 0.3 * np.median(misses) + 1e-9), importance)
                spread = np.exp(terms @ log_spread)
                weights = importance / spread**2 / np.maximum(misses / spread / 2, 1)
            fits.append((centre, log_spread))
        return cls(*np.swapaxes(fits, 0, 1))

    def __call__(self, scores: Array, first: Array, second: Array) -> Array:
        terms = condition_terms(first, second)
        standard = [
            (feature - row_products(terms, centre)) / np.exp(row_products(terms, log_spread))
            for feature, centre, log_spread in zip(
                scores.T[: len(self.centres)], self.centres, self.log_spreads, strict=True
            )
        ]
        squashed: Array = LINEAR_WITHIN * np.arcsinh(np.column_stack(standard) / LINEAR_WITHIN)
        return squashed


def condition_terms(first: Array, second: Array) -> Array:
    """Return polynomial terms of both sides' quality measures, for the standardiser.

    Unlike the calibration's terms, these tell the known side from the questioned.
    """
    known, probe = log_shortness(first), log_shortness(second)
    axes = np.column_stack([known, probe, first[:, 1:] / 3, second[:, 1:] / 3])
    i, j = np.triu_indices(axes.shape[1])
    columns = [np.ones(len(axes)), axes, axes[:, i] * axes[:, j], known**3, probe**3]
    return np.ascontiguousarray(np.column_stack(columns))
