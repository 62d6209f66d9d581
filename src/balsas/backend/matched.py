"""Calibration for one pair of conditions, validated on speakers that it was not fitted on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from balsas.backend.bounds import UNBOUNDED, empirical_bounds, supported_bounds
from balsas.backend.evidence import LogRatios, conclude
from balsas.backend.fusion import Weighting
from balsas.backend.trials import Trials
from balsas.core.arrays import Array
from balsas.learn.logistic import fit_logistic

# Over the number of speakers. A few of them may well be parted without error, and the slope
# would then have no end.
_RIDGE = 0.05


@dataclass(frozen=True)
class ScoredTrials(Trials):
    """Trials with their scores. Each pairs a known-condition take with a questioned one."""

    score_features: Array  # after S-norm, shaped (trials, members); a fusion has several
    trust: Array  # 0 where a member has no opinion


@dataclass(frozen=True)
class Calibrator:
    """Maps normalised scores to bounded log ratios: a line for each member, then their fusion."""

    lines: Array  # each member's slope and offset
    weighting: Weighting | None
    bounds: Array

    @classmethod
    def fit(cls, trials: ScoredTrials, speakers: int, independent: tuple[int, int]) -> Self:
        is_target = trials.is_target
        lines = [
            fit_line(feature[trust > 0], is_target[trust > 0], speakers)
            for feature, trust in zip(trials.score_features.T, trials.trust.T, strict=True)
        ]
        fitted = cls(np.array(lines), None, UNBOUNDED)
        if len(lines) > 1:
            weighting = Weighting.fit(
                fitted._members(trials), is_target, np.ones(len(is_target)), speakers
            )
            fitted = replace(fitted, weighting=weighting)
        return replace(
            fitted, bounds=supported_bounds(fitted.score(trials).llr, is_target, independent)
        )

    def score(self, trials: ScoredTrials) -> LogRatios:
        if self.weighting:
            weighting = replace(self.weighting, bounds=self.bounds)
            scores, none = self._members(trials), np.zeros_like(trials.trust)
            return weighting.score(LogRatios(scores, scores, trials.trust, none, none))
        unbounded = trials.score_features[:, 0] * self.lines[0, 0] + self.lines[0, 1]
        return conclude(unbounded, trials.trust[:, 0], self.bounds)

    def _members(self, trials: ScoredTrials) -> Array:
        scores: Array = trials.trust * (trials.score_features * self.lines[:, 0] + self.lines[:, 1])
        return scores


@dataclass(frozen=True)
class CrossValidated:
    """The calibrator of all trials, and each trial's ratio from one that never met its fold."""

    calibrator: Calibrator
    llrs: Array
    unbounded: Array
    empirical_bounds: Array  # of `unbounded`

    @classmethod
    def fit(cls, trials: ScoredTrials, speakers: int, independent: tuple[int, int]) -> Self:
        llrs, unbounded = np.zeros((2, len(trials.fold)))
        for fold in np.unique(trials.fold):
            own = trials.fold == fold
            found = Calibrator.fit(trials[~own], speakers, independent).score(trials[own])
            llrs[own], unbounded[own] = found.llr, found.score
        # The bounds that count are those of ratios which were not fitted to their own trials.
        bounds = supported_bounds(unbounded, trials.is_target, independent)
        final = replace(Calibrator.fit(trials, speakers, independent), bounds=bounds)
        return cls(final, llrs, unbounded, empirical_bounds(unbounded, trials.is_target))


def fit_line(scores: Array, is_target: Array, speakers: int) -> Array:
    """Fit a slope and an offset by logistic regression; both are 0 unless the slope is positive.

    Where similarity is no evidence for the same speaker, it is none against either.
    """
    if len(np.unique(is_target)) < 2:
        return np.zeros(2)
    centre, scale = scores[~is_target].mean(), scores[~is_target].std() + 1e-9
    design = np.column_stack([(scores - centre) / scale, np.ones(len(scores))])
    penalty = np.array([_RIDGE / speakers, 0])
    slope, offset = fit_logistic(design, is_target, penalty=penalty)
    return np.array([slope / scale, offset - slope * centre / scale] if slope > 0 else [0.0, 0.0])
