"""The back end of format 1, and the current stages that come closest to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from balsas.backend.backend import Backend
from balsas.backend.calibration import Calibration, quality_terms
from balsas.backend.cohort import Cohort
from balsas.backend.compensation import Compensation, shift_terms
from balsas.backend.conditions import ConditionClusters
from balsas.backend.scoring import Scoring, Side
from balsas.backend.standardiser import Standardiser
from balsas.backend.tail import Tail
from balsas.core.arrays import Array, Arrays, single_precision, unnest, unpack
from balsas.core.method import Method

_SAMPLES = 6000  # pairs of conditions on which the new calibration follows the old
# Ratios flattened toward 1/170. A bound here is nowhere more than 0.5 from that curve.
_FLOOR = -4.68
# Format 1 kept no tail. These lines are those of its shipped gmm-ubm on the worst population.
_ALONE, _BESIDE = (6.0, 3.0), (3.5, 2.5)


@dataclass(frozen=True)
class OldBackend:
    """`arrays` are those under `BAND/backend/` of a system file."""

    arrays: Arrays

    @property
    def knows_distortions(self) -> bool:
        """Whether it was trained against distortions that both sides share."""
        return bool(self.arrays["normaliser/odd_members"].size)

    def converted(self, method: Method) -> Backend:
        scoring = Scoring(method, self._clusters, self._converted_compensation(), self._cohort)
        stored, standardiser = unnest("standardiser", self.arrays), None
        if stored:
            scores = slice(None) if self._cohort else slice(1)
            standardiser = Standardiser(**{name: rows[scores] for name, rows in stored.items()})
        bounds = converted_bounds(np.atleast_2d(self.arrays["bounds"])[0])
        calibration = self._converted_calibration(scoring, is_standardised=bool(stored))
        return Backend(scoring, standardiser, calibration, None, bounds, tail_for(bounds))

    def side(self, summary: Array) -> Side:
        """From a stored voiceprint's summary. Its embedding's length and channel are not known."""
        count = len(self._clusters.centres)
        weights, impostors = summary[4 : 4 + count], summary[4 + count : 4 + 3 * count]
        impostors = impostors.reshape(2, count)[: 2 * bool(self._cohort)]
        return Side({}, summary[:4], summary[-1], np.nan, weights, impostors, np.zeros(0, "f2"))

    def raw_vector(self, vector: Array, side: Side) -> Array:
        """Undo compensation. The result had unit length, which gives back the lost scale."""
        shifts, axes, filters = self._compensation
        shift = np.append(side.weights, side.quality[0]) @ shifts
        change = np.tensordot(side.weights, filters, axes=1)
        inside = np.linalg.solve((np.eye(len(change)) + change @ axes.T @ axes).T, vector @ axes)
        direction = vector - axes @ (inside @ change)
        scale = np.roots([direction @ direction, 2 * direction @ shift, shift @ shift - 1]).real
        raw: Array = (scale.max() * direction + shift).astype(np.float32)
        return raw

    @cached_property
    def _clusters(self) -> ConditionClusters:
        atlas = unnest("normaliser/atlas", self.arrays)
        return ConditionClusters(
            *map(atlas.__getitem__, ("anchors", "landmarks", "reach", "limits"))
        )

    @cached_property
    def _cohort(self) -> Cohort | None:
        """Without the distorted voiceprints, which follow all the others."""
        if not (members := self.arrays["normaliser/members"]).size:
            return None
        voiceprints = unpack(unnest("normaliser/cohort", self.arrays))
        return Cohort.of(voiceprints[: members.max() + 1], members)

    @cached_property
    def _compensation(self) -> tuple[Array, ...]:
        stored = single_precision(unnest("normaliser/compensation", self.arrays))
        return tuple(stored[name] for name in ("shifts", "axes", "filters") if stored)

    def _converted_compensation(self) -> Compensation | None:
        """The filters stay. The shift, a blend of clusters, becomes the nearest polynomial."""
        if not self._compensation:
            return None
        shifts, axes, filters = self._compensation
        rng = np.random.default_rng(0)
        quality = rng.choice(self._clusters.outline, _SAMPLES) + rng.normal(0, 0.1, (_SAMPLES, 4))
        blend = np.column_stack([self._clusters.weights(quality), quality[:, 0]])
        fit = np.linalg.lstsq(shift_terms(self._clusters.within_limits(quality)), blend)[0]
        return Compensation((fit @ shifts).astype(np.float32), axes, filters)

    def _converted_calibration(self, scoring: Scoring, *, is_standardised: bool) -> Calibration:
        """Least squares to the old log ratios, most closely where those are near 0."""
        rng, slopes = np.random.default_rng(0), self.arrays["calibration/slopes"]
        known, probe = rng.choice(self._clusters.outline, (2, _SAMPLES))
        first, noise = rng.normal(2, 2.5, _SAMPLES), rng.standard_normal((2, _SAMPLES))
        if not self._cohort:
            scores = np.column_stack([first, first, 0 * first])
        elif is_standardised:
            scores = np.column_stack([first, 0.6 * first + noise[0], noise[1]])
        else:
            mean, deviation = _usual_impostors(scoring, self._cohort)
            scores = np.column_stack([first, mean + deviation * (first + noise[0])])
        old = _old_terms(known, probe)
        llrs = old @ self.arrays["calibration/offset"]
        llrs += (old[:, : slopes.shape[1]] @ slopes.T * scores[:, : len(slopes)]).sum(axis=1)

        terms, used = quality_terms(known, probe), len(slopes) if self._cohort else 1
        design = np.hstack([terms, *(terms * column[:, None] for column in scores.T[:used])])
        both = known + probe
        # Long, good pairs are few in the outline, and common in use.
        weights = 1 + 50 * np.exp(-both[:, 0] - both[:, 1:].sum(axis=1) / 2)
        roots = np.sqrt(weights) / np.cosh(llrs.clip(-8, 8) / 3)
        fit = np.linalg.lstsq(design * roots[:, None], llrs * roots)[0].reshape(1 + used, -1)
        return replace(Calibration.line(0, 0), slopes=fit[1:], offset=fit[0])


def converted_bounds(bounds: Array) -> Array:
    return np.array([max(bounds[0], _FLOOR), bounds[1]])


def tail_for(bounds: Array) -> Tail:
    """The greatest ratio was at most the number of independent pairs of strangers."""
    return Tail(*map(np.array, (_ALONE, _BESIDE, np.exp(-min(bounds[1], 20)))))


def _usual_impostors(scoring: Scoring, cohort: Cohort) -> Array:
    """The mean and deviation that S-norm finds for a typical voice."""
    score = scoring.method.scorer(cohort.voiceprints)
    found = [cohort.closest_impostors(score(one)) for one in cohort.voiceprints[:40]]
    usual: Array = np.median(found, axis=(0, 2))
    return usual


def _old_terms(first: Array, second: Array) -> Array:
    both_good = np.exp(-(first + second)[:, 1:].sum(axis=1) / 2)
    alike = np.exp(-np.abs(first - second)[:, 1:].sum(axis=1))
    first, second, (i, j) = first / 3, second / 3, np.triu_indices(4)
    shortness = first[:, 0] + second[:, 0]
    columns = [
        np.ones(len(first)),
        first + second,
        *(both_good, both_good * shortness, alike, alike * shortness),
        first[:, i] * second[:, j] + first[:, j] * second[:, i],
        first[:, i] * first[:, j] + second[:, i] * second[:, j],
    ]
    return np.column_stack(columns)
