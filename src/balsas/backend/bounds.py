"""The least and greatest log ratios that calibration trials support."""

import numpy as np

from balsas.core.arrays import Array

UNBOUNDED = np.array([-np.inf, np.inf])


def supported_bounds(
    llrs: Array, is_target: Array, independent: tuple[int, int], weights: Array | float = 1.0
) -> Array:
    """Return the empirical bounds, limited by the counts of independent pairs of each class.

    Trials that share speakers are not independent, and n observations cannot show odds over n.
    """
    least, greatest = np.log1p(independent)
    return empirical_bounds(llrs, is_target, weights).clip(-least, greatest)


def empirical_bounds(llrs: Array, is_target: Array, weights: Array | float = 1.0) -> Array:
    """The least and greatest llr that the trials support (ELUB; Vergeer and others, 2016).

    A bound lies where acting on the ratio would stop beating a ratio of 1, had one more trial
    of each kind been badly misleading.
    """
    thresholds, weights = np.arange(1, 3000) / 100, np.broadcast_to(weights, len(llrs))

    def counts_below(values: Array, own: Array) -> Array:
        order = np.argsort(values[own])
        counts = np.r_[0, np.cumsum(weights[own][order]) * own.sum() / weights[own].sum()]
        below: Array = counts[np.searchsorted(values[own][order], thresholds)]
        return below

    def bound(values: Array, supports: Array) -> float:
        supporting, opposing = supports.sum(), (~supports).sum()
        missed = (counts_below(values, supports) + 1) / (supporting + 1)
        misled = (opposing - counts_below(values, ~supports) + 1) / (opposing + 1)
        cost = missed + np.exp(thresholds) * misled
        return float(np.r_[0, thresholds][np.argmax(np.r_[cost >= 1, True])])

    return np.array([-bound(-llrs, ~is_target), bound(llrs, is_target)])
