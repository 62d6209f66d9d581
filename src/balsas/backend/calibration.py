"""Calibration: from a score and both sides' quality measures to a log likelihood ratio."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.learn.logistic import fit_logistic
from balsas.learn.vectors import row_products

_TERMS = 4
_RIDGE = 0.003  # over the number of speakers


@dataclass(frozen=True)
class Calibration:
    """A linear calibration whose slope and offset depend on the quality measures.

    llr = Σ score · (slope · terms) + offset · terms + weight · (length − usual length).
    """

    slopes: Array  # (scores, terms)
    offset: Array
    length: Array  # its weight, and its usual value

    @classmethod
    def fit(
        cls,
        scores: Array,
        terms: Array,
        is_target: Array,
        speakers: int,
        *,
        weights: Array | float = 1.0,
        lengths: Array | None = None,
    ) -> Self:
        """Class-balanced logistic regression. `scores` is shaped (trials, scores)."""
        lengths = np.zeros(len(scores)) if lengths is None else np.nan_to_num(lengths)
        centres, scales = scores.mean(axis=0), scores.std(axis=0) + 1e-9
        sloped = [terms * column[:, None] for column in ((scores - centres) / scales).T]
        design = np.column_stack([*sloped, terms, lengths - lengths.mean()])
        penalty = np.full(design.shape[1], _RIDGE / speakers)
        found = fit_logistic(design, is_target, penalty=penalty, importance=weights)
        *slopes, offset = found[:-1].reshape(-1, _TERMS)
        unscaled = np.array(slopes) / scales[:, None]
        return cls(unscaled, offset - centres @ unscaled, np.array([found[-1], lengths.mean()]))

    @classmethod
    def line(cls, slope: float, offset: float) -> Self:
        """Make a calibration that is linear in the first score, for one pair of conditions."""
        constant = np.eye(1, _TERMS)
        return cls(slope * constant, offset * constant[0], np.zeros(2))

    def __call__(self, scores: Array, terms: Array, lengths: Array | float = np.nan) -> Array:
        """Return each trial's llr. Score columns beyond those it was fitted on are ignored."""
        llrs = row_products(terms, self.offset)
        for slope, column in zip(self.slopes, scores.T, strict=False):
            llrs += row_products(terms, slope) * column
        weight, usual = self.length
        llrs += weight * np.nan_to_num(lengths - usual)
        return llrs


def quality_terms(first: Array, second: Array) -> Array:
    """Return each pair's terms: 1, shortness, channel degradation and channel mismatch."""
    both, apart = (first + second) / 3, np.linalg.norm((first - second)[:, 1:], axis=1) / 5
    return np.column_stack([np.ones(len(both)), both[:, 0], both[:, 1:].sum(axis=1), apart])
