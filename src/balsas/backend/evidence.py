"""The scores and quality measures of trials, and the log ratios made from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from balsas.core.arrays import Array


@dataclass(frozen=True)
class Evidence:
    """The input to calibration: scores and quality measures, with a row for each trial."""

    scores: Array  # the method's score; with a cohort, S-norm's, then it, then its halves' gap
    known: Array  # each side's quality measures
    probe: Array
    length: Array  # the log length of the shorter embedding; NaN if neither has one
    channel: Array  # see `compare_channels`
    coverage: Array  # of both conditions by the training data

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(one).values() for one in parts), strict=True)))

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


class LogRatios(NamedTuple):
    """The output of a back end: log likelihood ratios, with a value per trial in each field."""

    score: Array  # the log ratio without bounds, for ranking
    llr: Array
    trust: Array  # the factor by which conditions outside training drew both toward 0
    at_bound: Array
    shared: Array  # the probability that both sides went through one distortion


def conclude(unbounded: Array, trust: Array, bounds: Array, shared: Array | float = 0) -> LogRatios:
    """Clip log ratios to `bounds` (least, greatest), and shrink them toward 0 by `trust`."""
    llrs = np.clip(unbounded, *bounds)
    return LogRatios(trust * unbounded, trust * llrs, trust, llrs != unbounded, shared + 0 * llrs)


def any_of(llrs: Array) -> Array:
    """Return the log ratio that any one of the voices along the first axis is the known speaker."""
    combined: Array = np.logaddexp.reduce(llrs, axis=0) - np.log(len(llrs))
    return combined
