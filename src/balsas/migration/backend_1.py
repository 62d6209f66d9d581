"""The back end of format 1, and the current stages that come closest to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from balsas.backend.backend import Backend
from balsas.backend.calibration import Calibration, quality_terms
from balsas.backend.cohort import Cohort, closest_impostors
from balsas.backend.compensation import Compensation, shift_terms
from balsas.backend.conditions import ConditionClusters
from balsas.backend.scoring import Scoring, Side
from balsas.backend.standardiser import Standardiser, condition_terms
from balsas.backend.tail import Tail
from balsas.core.arrays import Array, Arrays, single_precision, unnest, unpack
from balsas.core.method import Method

_SAMPLES = 6000  # pairs of conditions on which the new calibration follows the old
_LINEAR_SPREAD = 1000.0  # so wide that a standardiser only moves a score
_PROBES = 12  # members of each cluster that stand for its voices
# Ratios flattened toward 1/170. A bound here is nowhere more than 0.5 from that curve.
_FLOOR = -4.68
# Format 1 kept no tail. These lines are those of its shipped gmm-ubm on the worst population.
_ALONE, _BESIDE = (4.3, 2.0), (2.9, 1.6)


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
        bounds = converted_bounds(np.atleast_2d(self.arrays["bounds"])[0])
        return Backend(
            scoring, *self._converted_calibration(method), None, bounds, tail_for(bounds)
        )

    def side(self, summary: Array) -> Side:
        """From a stored voiceprint's summary. Its embedding's length and channel are not known."""
        count = len(self._clusters.centres)
        weights, impostors = summary[4 : 4 + count], summary[4 + count : 4 + 3 * count]
        impostors = impostors.reshape(2, count)[: 2 * bool(self._cohort)]
        excess, channel = summary[4 + 3 * count : -2], np.zeros(0, np.float16)
        return Side({}, summary[:4], summary[-1], np.nan, weights, impostors, excess, channel)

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
        if not (members := self.arrays["normaliser/members"]).size:
            return None
        voiceprints = unpack(unnest("normaliser/cohort", self.arrays))
        return Cohort(voiceprints, members, self.arrays["normaliser/odd_members"])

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

    def _converted_calibration(self, method: Method) -> tuple[Standardiser | None, Calibration]:
        """Least squares to the old log ratios of made-up trials, most closely where those are 0.

        The old one had many more terms. The first score's standardiser takes up what is left.
        """
        slopes, offset = self.arrays["calibration/slopes"], self.arrays["calibration/offset"]
        if not slopes.ravel()[1:].any():  # a case's
            return None, Calibration.line(slopes[0, 0], offset[0])
        rng = np.random.default_rng(0)
        known, probe = rng.choice(self._clusters.outline, (2, _SAMPLES))
        scores = self._made_up_scores(method, known, probe, rng)
        old = _old_terms(known, probe)
        llrs = old @ offset
        llrs += (old[:, : slopes.shape[1]] @ slopes.T * scores[:, : len(slopes)]).sum(axis=1)

        conditions, used = condition_terms(known, probe), len(slopes) if self._cohort else 1
        if stored := unnest("standardiser", self.arrays):
            centres, log_spreads = (
                stored[name][:used].copy() for name in ("centres", "log_spreads")
            )
        else:
            centres, log_spreads = np.zeros((2, used, conditions.shape[1]))
            log_spreads[:, 0], scores = np.log(_LINEAR_SPREAD), scores / _LINEAR_SPREAD
        both, terms = known + probe, quality_terms(known, probe)
        # Long, good pairs are few in the outline, and common in use.
        weights = 1 + 20 * np.exp(-both[:, 0] - both[:, 1:].sum(axis=1) / 2)
        roots = np.sqrt(weights) / np.cosh(llrs.clip(-8, 8) / 3)

        def solve(design: Array, values: Array) -> Array:
            found: Array = np.linalg.lstsq(design * roots[:, None], values * roots, rcond=1e-7)[0]
            return found

        def regress(*more: Array) -> tuple[Array, Array, Array]:
            sloped = np.hstack([terms * column[:, None] for column in scores.T[:used]])
            own, rest = np.split(solve(np.hstack([sloped, *more]), llrs), [sloped.shape[1]])
            return own.reshape(used, -1), rest, llrs - sloped @ own

        # One Gauss–Newton step finds how the first score's spread must change.
        part = terms @ regress(conditions)[0][0] * scores[:, 0]
        widening = -regress(conditions[:, 1:] * part[:, None], conditions)[1][: len(centres[0]) - 1]
        log_spreads[0, 1:] += widening
        scores[:, 0] /= np.exp(conditions[:, 1:] @ widening)
        slopes, _, left = regress(conditions)
        offset, pull = solve(terms, left), -terms @ slopes[0] / np.exp(conditions @ log_spreads[0])
        centres[0] += solve(conditions * pull[:, None], left - terms @ offset)
        return Standardiser(centres, log_spreads), Calibration(slopes, offset, np.zeros(2))

    def _made_up_scores(
        self, method: Method, known: Array, probe: Array, rng: np.random.Generator
    ) -> Array:
        """As the old calibration received them, for pairs in these conditions."""
        first, noise = rng.normal(2, 2.5, len(known)), rng.standard_normal((2, len(known)))
        if not self._cohort:
            return np.column_stack([first, first, 0 * first])
        if "standardiser/centres" in self.arrays:
            return np.column_stack([first, 0.6 * first + noise[0], noise[1]])
        # Members of the cohort show what S-norm's mean and deviation usually are.
        score, members = method.scorer(self._cohort.voiceprints), self._cohort.members
        voices = [self._cohort.voiceprints[row] for row in members[:, :_PROBES].ravel().tolist()]
        found = np.array([closest_impostors(score(voice), members) for voice in voices])
        usual = np.median(found.reshape(len(members), -1, 2, len(members)), axis=1)
        sides = (self._clusters.weights(quality) for quality in (known, probe))
        mean, deviation = np.einsum("nk,nl,ksl->sn", *sides, usual)
        return np.column_stack([first, mean + deviation * (first + noise[0])])


def converted_bounds(bounds: Array) -> Array:
    return np.array([max(bounds[0], _FLOOR), bounds[1]])


def tail_for(bounds: Array) -> Tail:
    """The greatest ratio was at most the number of independent pairs of strangers."""
    return Tail(*map(np.array, (_ALONE, _BESIDE, np.exp(-min(bounds[1], 20)))))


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
