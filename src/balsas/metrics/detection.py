"""Error rates and costs of verification scores. Rates are shares, not percentages."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from balsas.core.arrays import Array


@dataclass(frozen=True)
class Tally:
    """The weight of genuine and of impostor trials in each bin of rising scores.

    Tied scores share a bin, and so do impostor scores with no genuine one between them:
    no threshold inside such a run changes any figure.
    """

    genuine: Array
    impostor: Array

    @classmethod
    def of(cls, genuine: Array, impostor: Array) -> Self:
        values, counts = np.unique(genuine, return_counts=True)
        ordered = np.sort(impostor)
        edges = np.column_stack([ordered.searchsorted(values, side) for side in ("left", "right")])
        spread = np.zeros(2 * len(values) + 1)
        spread[1::2] = counts
        return cls(spread, np.diff(edges.ravel(), prepend=0, append=len(ordered)).astype(float))

    @cached_property
    def rates(self) -> tuple[Array, Array]:
        """False accepts (score ≥ t) and false rejects (score < t), for rising t."""
        rejected, turned_away = (
            np.r_[0, np.cumsum(side)] for side in (self.genuine, self.impostor)
        )
        return 1 - turned_away / turned_away[-1], rejected / rejected[-1]

    def equal_error_rate(self) -> float:
        """The rate at which false accepts equal false rejects, by interpolation."""
        false_accepts, false_rejects = self.rates
        return float(np.interp(0, false_rejects - false_accepts, false_rejects))

    def min_dcf(self, prior: float) -> float:
        """The minimum detection cost at unit costs, normalised by that of the prior alone."""
        false_accepts, false_rejects = self.rates
        costs = prior * false_rejects + (1 - prior) * false_accepts
        return float(costs.min() / min(prior, 1 - prior))

    def frr_at_zero_far(self) -> float:
        false_accepts, false_rejects = self.rates
        return float(false_rejects[false_accepts == 0].min())

    def far_at_zero_frr(self) -> float:
        false_accepts, false_rejects = self.rates
        return float(false_accepts[false_rejects == 0].min())

    def min_cllr(self) -> float:
        """Cllr after the best monotonic recalibration, found by pooling adjacent violators."""
        from scipy.special import xlogy

        genuine, impostor, posterior = self.pooled()
        cost = xlogy(genuine, posterior).sum() + xlogy(impostor, (1 - posterior).clip(1e-300)).sum()
        return abs(float(cost / (2 * np.log(2))))

    def pooled(self) -> tuple[Array, Array, Array]:
        """Each bin's share of genuine and impostor trials, and its PAV posterior at even odds."""
        from scipy.optimize import isotonic_regression

        genuine, impostor = self.genuine / self.genuine.sum(), self.impostor / self.impostor.sum()
        used = genuine + impostor > 0
        genuine, impostor = genuine[used], impostor[used]
        total = genuine + impostor
        return genuine, impostor, isotonic_regression(genuine / total, weights=total).x


def bins_of(scores: Array, is_target: Array) -> tuple[Array, int]:
    """Each trial's bin in the `Tally` of these scores, and the number of bins."""
    values = np.unique(scores[is_target])
    below = values.searchsorted(scores)
    return 2 * below + (values.take(below, mode="clip") == scores), 2 * len(values) + 1


def log_losses(llrs: Array, is_target: Array | bool) -> Array:
    """The logarithmic loss of each natural-log likelihood ratio, in bits."""
    losses: Array = np.logaddexp(0, np.where(is_target, -llrs, llrs)) / np.log(2)
    return losses


def cllr(genuine: Array, impostor: Array) -> float:
    """The log-likelihood-ratio cost Cllr: 0 is perfect, and a constant ratio of 1 scores 1."""
    return float(log_losses(genuine, True).mean() + log_losses(impostor, False).mean()) / 2


def cross_entropy(llrs: Array, genuine: Array, impostor: Array, log_odds: Array) -> Array:
    """The empirical cross-entropy in bits, at each of the prior `log_odds`.

    `genuine` and `impostor` hold the share of each kind of trial that has each of `llrs`.
    """
    prior, posterior = 1 / (1 + np.exp(-log_odds)), llrs + log_odds[:, None]
    costs = log_losses(posterior, True) @ genuine, log_losses(posterior, False) @ impostor
    entropy: Array = prior * costs[0] + (1 - prior) * costs[1]
    return entropy


def equal_error_rate(genuine: Array, impostor: Array) -> float:
    return Tally.of(genuine, impostor).equal_error_rate()
