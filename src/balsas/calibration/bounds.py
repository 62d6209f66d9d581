"""The least and greatest log ratios that calibration trials support."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np

from balsas.core.arrays import Array

_STRATA = (0, 0.15, 0.4, 1)  # shares of the trials, from the best conditions down


@dataclass(frozen=True)
class Bounds:
    """A row of (least, greatest) for each of `harms`, with straight lines between them."""

    limits: Array
    harms: Array = field(default_factory=lambda: np.zeros(1))

    @classmethod
    def fit(cls, llrs: Array, is_target: Array, caps: Array, harms: Array | None = None) -> Self:
        """With `harms`, poor pairs on which a method is helpless do not hold back the good ones."""
        if harms is None:
            limits = empirical_bounds(llrs[is_target], llrs[~is_target])
            return cls(limits.clip(-caps[0], caps[1])[None])
        edges = np.quantile(harms, _STRATA)
        strata = [(harms >= low) & (harms <= high) for low, high in pairwise(edges)]
        rows = np.concatenate([cls.fit(llrs[own], is_target[own], caps).limits for own in strata])
        widest = np.maximum.accumulate(np.abs(rows[::-1]))[::-1] * [-1, 1]
        return cls(widest, np.array([np.median(harms[own]) for own in strata]))

    def at(self, harms: Array) -> tuple[Array, Array]:
        least, greatest = (
            np.interp(harms, self.harms, side) for side in np.atleast_2d(self.limits).T
        )
        return least, greatest


def empirical_bounds(genuine: Array, impostor: Array) -> Array:
    """The least and greatest llr that the trials support (ELUB; Vergeer and others, 2016).

    A bound lies where acting on the ratio would stop beating a ratio of 1, had one more trial
    of each kind been badly misleading.
    """
    thresholds = np.arange(1, 3000) / 100

    def bound(supporting: Array, opposing: Array) -> float:
        missed = np.searchsorted(np.sort(supporting), thresholds) + 1
        misled = len(opposing) - np.searchsorted(np.sort(opposing), thresholds) + 1
        cost = missed / (len(supporting) + 1) + np.exp(thresholds) * misled / (len(opposing) + 1)
        return float(np.r_[0, thresholds][np.argmax(np.r_[cost >= 1, True])])

    return np.array([-bound(-impostor, -genuine), bound(genuine, impostor)])
