"""Calibration for one pair of conditions, validated on speakers that it was not fitted on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from balsas.backend.bounds import UNBOUNDED, empirical_bounds, supported_bounds
from balsas.backend.evidence import LogRatios, any_of, conclude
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

    def company(self, voices: int) -> Array:
        """Draw groups of trials that simulate a questioned recording with several voices.

        Each row holds a trial's own index, then impostor trials of the same known take.
        """
        rng, rows = np.random.default_rng(0), np.tile(np.arange(len(self.fold))[:, None], voices)
        for take in np.unique(self.known) if voices > 1 else ():
            own = np.flatnonzero(self.known == take)
            strangers = own[~self.is_target[own]]
            rows[own, 1:] = rng.choice(strangers, (len(own), voices - 1))
        return rows


@dataclass(frozen=True)
class Calibrator:
    """Calibrates and fuses scores, for one questioned voice or for any of several."""

    lines: Array  # each member's slope and offset
    weighting: Weighting | None
    voice_bounds: Array
    joint: Array  # the slope and offset for "any of the voices"
    bounds: Array

    @classmethod
    def fit(
        cls, trials: ScoredTrials, voices: int, speakers: int, independent: tuple[int, int]
    ) -> Self:
        is_target = trials.is_target
        lines = [
            _line(feature[trust > 0], is_target[trust > 0], speakers)
            for feature, trust in zip(trials.score_features.T, trials.trust.T, strict=True)
        ]
        fitted = cls(np.array(lines), None, UNBOUNDED, np.array([1.0, 0.0]), UNBOUNDED)
        if len(lines) > 1:
            scores, importance = fitted._members(trials), np.ones(len(is_target))
            fitted = replace(
                fitted, weighting=Weighting.fit(scores, is_target, importance, speakers)
            )
        each = fitted._each(trials)
        own = supported_bounds(each.llr, is_target, independent)
        if voices == 1:
            return replace(fitted, voice_bounds=own, bounds=own)
        total = any_of(each.score[trials.company(voices)].T)
        fitted = replace(fitted, joint=_line(total, is_target, speakers))
        together = supported_bounds(
            score_together(total, fitted.joint, UNBOUNDED).llr, is_target, independent
        )
        return replace(fitted, voice_bounds=own, bounds=together)

    def score(self, trials: ScoredTrials, voices: int) -> LogRatios:
        each = self._each(trials)
        if voices == 1:
            return each
        total = any_of(each.score[trials.company(voices)].T)
        return score_together(total, self.joint, self.bounds)

    def _members(self, trials: ScoredTrials) -> Array:
        scores: Array = trials.trust * (trials.score_features * self.lines[:, 0] + self.lines[:, 1])
        return scores

    def _each(self, trials: ScoredTrials) -> LogRatios:
        if self.weighting:
            weighting = replace(self.weighting, bounds=self.voice_bounds)
            scores, none = self._members(trials), np.zeros_like(trials.trust)
            return weighting.score(LogRatios(scores, scores, trials.trust, none, none))
        unbounded = trials.score_features[:, 0] * self.lines[0, 0] + self.lines[0, 1]
        return conclude(unbounded, trials.trust[:, 0], self.voice_bounds)


@dataclass(frozen=True)
class CrossValidated:
    """A calibrator fitted on all trials, and each trial's llr from one fitted without its fold."""

    calibrator: Calibrator
    llrs: Array
    unbounded: Array
    empirical_bounds: Array  # of `unbounded`

    @classmethod
    def fit(
        cls, trials: ScoredTrials, voices: int, speakers: int, independent: tuple[int, int]
    ) -> Self:
        llrs, unbounded = np.zeros((2, len(trials.fold)))
        for fold in np.unique(trials.fold):
            own = trials.fold == fold
            found = Calibrator.fit(trials[~own], voices, speakers, independent).score(
                trials[own], voices
            )
            llrs[own], unbounded[own] = found.llr, found.score
        shown = empirical_bounds(unbounded, trials.is_target)
        final = Calibrator.fit(trials, voices, speakers, independent)
        # The bounds that count are those of ratios which were not fitted to their own trials.
        bounds = supported_bounds(unbounded, trials.is_target, independent)
        own_bounds = bounds if voices == 1 else final.voice_bounds
        return cls(replace(final, voice_bounds=own_bounds, bounds=bounds), llrs, unbounded, shown)


def score_together(total: Array, joint: Array, bounds: Array) -> LogRatios:
    """Calibrate and bound `total`, the log of several voices' mean likelihood ratio."""
    return conclude(joint[0] * total + joint[1], np.ones(len(total)), bounds)


def _line(scores: Array, is_target: Array, speakers: int) -> Array:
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
