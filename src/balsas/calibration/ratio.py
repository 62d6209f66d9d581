"""From a normalised score and both sides' conditions to a log likelihood ratio."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from balsas.calibration.conditions import pair_harm
from balsas.core.arrays import Array
from balsas.learn.logistic import fit_logistic, soften
from balsas.learn.vectors import row_products

_AXES = 4
_PAIRS = np.triu_indices(_AXES)
_SLOPE_TERMS = 1 + _AXES + 4 + len(_PAIRS[0])
OUTLIERS = 0.006
_GOOD_PAIR_WEIGHT = 50
_RIDGE = 0.003  # over the number of speakers, on the terms that depend on the conditions


@dataclass(frozen=True)
class Calibration:
    """llr = slopes · scores + offset, all smooth functions of the two sides' condition points.

    There are several readings of a pair's score, and the conditions decide what each is worth.
    """

    slopes: Array  # (readings, terms)
    offset: Array
    # The share of occasions on which a person sounds like somebody else. Without this term, a
    # few of those would flatten the slopes for everyone.
    outliers: Array

    @classmethod
    def fit(
        cls, scores: Array, first: Array, second: Array, is_target: Array, speakers: int
    ) -> Self:
        """`scores` is shaped (trials, readings)."""
        terms = _terms(first, second)
        centres, scales = scores.mean(axis=0), scores.std(axis=0) + 1e-9
        standard = ((scores - centres) / scales).T
        design = np.column_stack([*(terms[:, :_SLOPE_TERMS] * s[:, None] for s in standard), terms])
        penalty = np.full(design.shape[1], _RIDGE / speakers)
        penalty[: len(standard) * _SLOPE_TERMS + 1 : _SLOPE_TERMS] /= 30
        importance = pair_importance(first, second)
        fit = partial(fit_logistic, design, is_target, penalty=penalty, importance=importance)
        slopes, offset = np.split(fit(outliers=OUTLIERS, start=fit()), [-terms.shape[1]])
        slopes = slopes.reshape(-1, _SLOPE_TERMS) / scales[:, None]
        offset[:_SLOPE_TERMS] -= centres @ slopes
        return cls(slopes, offset, np.array(OUTLIERS))

    @classmethod
    def line(cls, slope: float, offset: float) -> Self:
        """For one pair of conditions: a straight line in the score after S-norm."""
        slopes, offsets = np.zeros((2, _SLOPE_TERMS)), np.zeros(_SLOPE_TERMS + len(_PAIRS[0]))
        slopes[0, 0], offsets[0] = slope, offset
        return cls(slopes, offsets, np.array(OUTLIERS))

    def __call__(self, scores: Array, first: Array, second: Array) -> Array:
        terms = _terms(first, second)
        llrs = row_products(terms, self.offset)
        for slope, reading in zip(self.slopes, scores.T, strict=True):
            llrs += row_products(terms[:, :_SLOPE_TERMS], slope) * reading
        return llrs

    def soften(self, llrs: Array) -> Array:
        return soften(llrs, float(self.outliers))


def pair_importance(first: Array, second: Array) -> Array:
    """Long, good pairs make few errors, so unweighted they would hardly shape a fit."""
    weights: Array = 1 + _GOOD_PAIR_WEIGHT * np.exp(-pair_harm(first, second))
    return weights


def _terms(first: Array, second: Array) -> Array:
    """Functions of two condition points that do not change when the sides swap."""
    # Scores change fastest as both channels approach a studio's, or each other.
    both_good = np.exp(-(first + second)[:, 1:].sum(axis=1) / 2)
    alike = np.exp(-np.abs(first - second)[:, 1:].sum(axis=1))
    first, second, (i, j) = first / 3, second / 3, _PAIRS
    shortness = first[:, 0] + second[:, 0]
    columns = [
        np.ones(len(first)),
        first + second,
        *(both_good, both_good * shortness, alike, alike * shortness),
        first[:, i] * second[:, j] + first[:, j] * second[:, i],
        first[:, i] * first[:, j] + second[:, i] * second[:, j],  # for the offset alone
    ]
    return np.ascontiguousarray(np.column_stack(columns))
