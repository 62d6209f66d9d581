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
from balsas.backend.standardiser import LINEAR_WITHIN, Standardiser, condition_terms
from balsas.backend.tail import Tail
from balsas.core.arrays import Array, Arrays, single_precision, unnest, unpack
from balsas.core.method import Method

_SAMPLES = 4000  # pairs of conditions on which the new calibration follows the old
_LINEAR_SPREAD = 1000.0  # so wide that a standardiser only moves a score
_STEPS, _LEAST_DAMPING = 8, 1e-4
_PROBES = 12  # members of each cluster that stand for its voices
# Ratios flattened toward 1/170. A bound here is nowhere more than 0.5 from that curve.
_FLOOR = -4.68
# Format 1 kept no tail. These lines are those of its shipped gmm-ubm on the worst population.
_ALONE, _BESIDE = (4.3, 2.0), (2.9, 1.6)


@dataclass(frozen=True)
class OldBackend:
    """A back end of format 1. `arrays` are those under `BAND/backend/` of a system file."""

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
        """Rebuild a side from a stored summary. Its embedding length and channel are unknown."""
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
        quality = self._conditions(np.random.default_rng(0))
        blend = np.column_stack([self._clusters.weights(quality), quality[:, 0]])
        fit = np.linalg.lstsq(shift_terms(quality), blend)[0]
        return Compensation((fit @ shifts).astype(np.float32), axes, filters)

    def _converted_calibration(self, method: Method) -> tuple[Standardiser | None, Calibration]:
        """Fit today's calibration to the old llrs of synthetic trials, most closely near 0.

        The old one had many more terms. A standardiser takes up what is left.
        """
        slopes, offset = self.arrays["calibration/slopes"], self.arrays["calibration/offset"]
        if not slopes.ravel()[1:].any():  # a case's
            return None, Calibration.line(slopes[0, 0], offset[0])
        rng = np.random.default_rng(0)
        known, probe = self._conditions(rng), self._conditions(rng)
        scores = self._made_up_scores(method, known, probe, rng)
        old = _old_terms(known, probe)
        llrs = old @ offset
        llrs += (old[:, : slopes.shape[1]] @ slopes.T * scores[:, : len(slopes)]).sum(axis=1)

        conditions, used = condition_terms(known, probe), len(slopes) if self._cohort else 1
        if stored := unnest("standardiser", self.arrays):
            centres, log_spreads = stored["centres"][:used], stored["log_spreads"][:used]
            scores = LINEAR_WITHIN * np.sinh(scores[:, :used] / LINEAR_WITHIN)
        else:
            centres, log_spreads = np.zeros((2, used, conditions.shape[1]))
            log_spreads[:, 0], scores = np.log(_LINEAR_SPREAD), scores[:, :used] / _LINEAR_SPREAD
        spreads = np.exp(conditions @ log_spreads.T)
        raw = scores * spreads + conditions @ centres.T
        both, terms = known + probe, quality_terms(known, probe)
        # Long, good pairs are few in the outline, and common in use.
        weights = 1 + 20 * np.exp(-both[:, 0] - both[:, 1:].sum(axis=1) / 2)
        weights /= np.cosh(llrs.clip(-8, 8) / 4) ** 2
        start = Standardiser(centres, log_spreads)
        return _follow(llrs, weights / weights.sum(), start, raw, terms, conditions)

    def _conditions(self, rng: np.random.Generator) -> Array:
        """Draw quality measures in and around those of training, so no fit diverges nearby."""
        near = rng.choice(self._clusters.outline, _SAMPLES) + rng.normal(0, 0.2, (_SAMPLES, 4))
        return self._clusters.within_limits(near)

    def _made_up_scores(
        self, method: Method, known: Array, probe: Array, rng: np.random.Generator
    ) -> Array:
        """Draw synthetic scores, as the old calibration received them, for these conditions."""
        first, noise = rng.normal(2.5, 3.5, len(known)), rng.standard_normal((2, len(known)))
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


def _follow(
    llrs: Array, weights: Array, start: Standardiser, raw: Array, terms: Array, conditions: Array
) -> tuple[Standardiser, Calibration]:
    """Fit a standardiser and a calibration to `llrs`, by Levenberg–Marquardt from `start`.

    The loss is the weighted squared error.
    """

    def attempt(stage: Standardiser) -> tuple[float, Array, Array, Array, Array]:
        """Fit the best calibration for this standardiser.

        Returns the error, the residuals, the calibration's weights, and the derivatives for each of
        the two stages.
        """
        spreads = np.exp((conditions @ stage.log_spreads.T).clip(-40, 40))
        plain = (raw - conditions @ stage.centres.T) / spreads
        squashed = LINEAR_WITHIN * np.arcsinh(plain / LINEAR_WITHIN)
        design = np.hstack([*(terms * column[:, None] for column in squashed.T), terms])
        lines = _solve(design, llrs, weights, 1e-9)
        misses, lines = llrs - design @ lines, lines.reshape(-1, terms.shape[1])
        pulls = -terms @ lines[:-1].T / np.hypot(1, plain / LINEAR_WITHIN)
        each = np.hstack([pulls / spreads, pulls * plain]).T
        changes = np.hstack([conditions * column[:, None] for column in each])
        return float(weights @ misses**2), misses, lines, changes, design

    best, damping = start, 0.01
    error, misses, lines, changes, design = attempt(best)
    for _ in range(_STEPS):
        step = _solve(np.hstack([changes, design]), misses, weights, damping)[: changes.shape[1]]
        centres, log_spreads = step.reshape(2, *start.centres.shape)
        stage = Standardiser(best.centres + centres, best.log_spreads + log_spreads)
        if (found := attempt(stage))[0] < error:
            best, damping = stage, max(damping / 4, _LEAST_DAMPING)
            error, misses, lines, changes, design = found
        else:
            damping *= 10
    return best, Calibration(lines[:-1], lines[-1], np.zeros(2))


def _solve(design: Array, values: Array, weights: Array, damping: float) -> Array:
    moments = (design.T * weights) @ design
    moments += np.diag(damping * np.diag(moments) + 1e-30)
    found: Array = np.linalg.solve(moments, (weights * values) @ design)
    return found


def converted_bounds(bounds: Array) -> Array:
    return np.array([max(bounds[0], _FLOOR), bounds[1]])


def tail_for(bounds: Array) -> Tail:
    """Make an impostor tail for a format 1 system, which stored none.

    Its least rate follows from the upper bound: the greatest ratio was at most the number of
    independent impostor pairs.
    """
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
