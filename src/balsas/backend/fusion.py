"""One logistic regression over several systems' log ratios."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.backend.bounds import UNBOUNDED
from balsas.backend.evidence import LogRatios, conclude
from balsas.core.arrays import Array
from balsas.learn.logistic import fit_logistic
from balsas.learn.vectors import row_products

_RIDGE = 0.3  # over the number of speakers


@dataclass(frozen=True)
class Weighting:
    """The weights, offset and bounds of a linear fusion."""

    weights: Array
    offset: Array
    bounds: Array

    @classmethod
    def fit(cls, scores: Array, is_target: Array, importance: Array, speakers: int) -> Self:
        """Fit an unbounded fusion to `scores`, shaped (trials, members).

        Few speakers support few weights, so the fit is drawn toward the best member alone,
        and a member that would count against its own verdict is dropped.
        """
        margins = np.where(is_target, 1, -1)[:, None] * scores
        best = (importance @ np.logaddexp(0, -margins)).argmin()
        design = np.column_stack([scores, np.ones(len(scores))])
        penalty = np.append(np.full(scores.shape[1], _RIDGE / speakers), 0)
        penalty[best] = 0
        while True:
            found = fit_logistic(design, is_target, penalty=penalty, importance=importance)
            if found[:-1].min() >= 0:
                return cls(found[:-1], np.array(found[-1]), UNBOUNDED)
            design[:, found[:-1].argmin()] = 0

    @classmethod
    def equal(cls, members: int) -> Self:
        """Make a fusion that simply sums its members. The sum is not a calibrated ratio."""
        return cls(np.ones(members), np.array(0.0), UNBOUNDED)

    def score(self, members: LogRatios, shift: float = 0.0) -> LogRatios:
        """Fuse the members' log ratios, given with each field shaped (trials, members).

        A member's score is already multiplied by its trust.
        """
        shares = self.weights / (self.weights.sum() or 1)
        trust, shared = row_products(members.trust, shares), row_products(members.shared, shares)
        evidence = row_products(members.score, self.weights) / np.maximum(trust, 1e-9)
        return conclude(evidence + self.offset + shift, trust, self.bounds, shared)
