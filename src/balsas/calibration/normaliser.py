"""Compensation and cohort normalisation: the stages that are fitted on other speakers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from balsas.calibration.cohort import choose_cohort, choose_odd_cohort, closest_impostors, normalise
from balsas.calibration.compensation import Compensation
from balsas.calibration.conditions import Atlas, locate
from balsas.calibration.takes import LabelledTake, Take
from balsas.core.arrays import Array, Arrays, nest, pack, single_precision, unnest, unpack
from balsas.core.method import VECTOR, Method, Scorer

_COHORT_VALUES = 1_200_000  # numbers in all its voiceprints, which bounds size and time
_MIN_COHORT = 100
_LEAST_OF_EACH_ODDITY = 5
_HALF_TRUST_ODDNESS = 10.0  # in deviations of the cohort's scores


@dataclass(frozen=True)
class Side:
    """All that scoring needs of one side of a trial, worked out once."""

    features: Arrays
    point: Array  # its condition, within the limits of training
    weights: Array  # of the anchors
    impostors: Array
    # How much higher it scores against each rare distortion's cohort than against its own.
    oddness: Array
    spread: float  # of the scores against its own
    trust: float

    def summary(self) -> Array:
        """All but the features, for which a known side has its voiceprint."""
        parts = self.point, self.weights, self.impostors, self.oddness, [self.spread, self.trust]
        return np.concatenate(parts, axis=None, dtype=float)

    @classmethod
    def from_summary(cls, values: Array, atlas: Atlas) -> Self:
        axes, anchors = atlas.limits.shape[1], len(atlas.anchors)
        impostors = values[axes + anchors : axes + 3 * anchors].reshape(2, anchors)
        oddness = values[axes + 3 * anchors : -2]
        weights = values[axes : axes + anchors]
        return cls({}, values[:axes], weights, impostors, oddness, values[-2], values[-1])


@dataclass(frozen=True)
class Normaliser:
    method: Method
    atlas: Atlas
    compensation: Compensation | None  # for methods whose features hold a vector
    cohort: Sequence[Arrays]
    members: Array  # positions in the cohort, a row for each anchor
    odd_members: Array  # a row for each rare distortion

    @classmethod
    def fit(
        cls, method: Method, every_take: Sequence[LabelledTake], atlas: Atlas, most: int | None
    ) -> Self:
        """`most` limits the cohort's size. With 0 there is none, and no take is needed."""
        if most == 0:
            return cls(
                method,
                atlas,
                None,
                (),
                np.zeros((len(atlas.anchors), 0), int),
                np.zeros((0, 0), int),
            )
        takes = [take for take in every_take if not take.oddity]
        points = locate([take.condition for take in takes])
        speakers = np.array([take.speaker for take in takes])
        sessions = np.array([f"{take.speaker}/{take.session}" for take in takes])
        compensation = None
        if VECTOR in takes[0].features:
            vectors = np.array([take.features[VECTOR] for take in takes])
            compensation = Compensation.fit(vectors, points, speakers, sessions, atlas)
            compensation = Compensation(**single_precision(vars(compensation)))
        bare = cls(method, atlas, compensation, (), np.zeros(0), np.zeros(0))

        if most is None:
            size = sum(array.size for array in method.enrol(takes[0].features).values())
            most = max(_COHORT_VALUES // size, _MIN_COHORT)
        chosen, members = choose_cohort(points, sessions, atlas, most)
        each = max(most // 16, _LEAST_OF_EACH_ODDITY)
        odd = choose_odd_cohort(np.array([take.oddity for take in every_take]), each)
        cohort = [
            method.compact(method.enrol(bare._compensate(take, locate([take.condition]))))
            for take in [*(takes[i] for i in chosen), *(every_take[i] for i in odd.ravel())]
        ]
        odd_members = len(chosen) + np.arange(odd.size).reshape(odd.shape)
        return replace(bare, cohort=cohort, members=members, odd_members=odd_members)

    @classmethod
    def restore(cls, method: Method, arrays: Arrays) -> Self:
        stored = single_precision(unnest("compensation", arrays))
        compensation = Compensation(**stored) if stored else None
        atlas = Atlas(**unnest("atlas", arrays))
        cohort = unpack(unnest("cohort", arrays))
        return cls(method, atlas, compensation, cohort, arrays["members"], arrays["odd_members"])

    def parameters(self) -> Arrays:
        compensation = vars(self.compensation) if self.compensation else {}
        return {
            **nest("atlas", vars(self.atlas)),
            **nest("compensation", {k: v.astype(np.float16) for k, v in compensation.items()}),
            **nest("cohort", pack(self.cohort)),
            "members": self.members.astype(np.int16),
            "odd_members": self.odd_members.astype(np.int16),
        }

    def prepare(self, take: Take) -> Side:
        point = locate([take.condition])
        features = self._compensate(take, point)
        scores, weights = self._score_cohort(features), self.atlas.weights(point)[0]
        impostors = closest_impostors(scores, self.members)
        usual, spread = impostors @ weights
        return Side(
            features=features,
            point=self.atlas.within_limits(point)[0],
            weights=weights,
            impostors=impostors,
            oddness=closest_impostors(scores, self.odd_members)[0] - usual,
            spread=float(spread),
            trust=float(self.atlas.trust(point)[0]),
        )

    def _compensate(self, take: Take, point: Array) -> Arrays:
        if self.compensation is None:
            return take.features
        vector = self.compensation.apply(take.features[VECTOR][None], point, self.atlas)[0]
        return {**take.features, VECTOR: vector}

    @cached_property
    def _score_cohort(self) -> Scorer:
        return self.method.scorer(self.cohort)


def shared_oddness(known: Sequence[Side], probe: Side) -> Array:
    """The part of a raw score that a rare distortion on both sides would give to any pair."""
    both = np.minimum([side.oddness for side in known], probe.oddness)
    shared: Array = both.max(axis=1, initial=0)
    return shared


def oddness_in_deviations(known: Sequence[Side], probe: Side) -> Array:
    spreads = np.array([side.spread for side in known])
    deviations: Array = shared_oddness(known, probe) / ((spreads + probe.spread) / 2)
    return deviations


def trust(known: Sequence[Side], probe: Side) -> Array:
    """From 1, for pairs like those that calibration saw, down to 0."""
    covered, oddness = np.array([side.trust for side in known]), oddness_in_deviations(known, probe)
    factors: Array = covered * probe.trust / (1 + (oddness / _HALF_TRUST_ODDNESS) ** 2)
    return factors


def readings(raw: Array, known: Sequence[Side], probe: Side) -> Array:
    """Shaped (trials, 3): each score after S-norm, before it, and the gap between its halves.

    Poor conditions need the first. The last matters only where the sides play different parts.
    """
    raw = raw - shared_oddness(known, probe)
    impostors = np.array([side.impostors for side in known])
    weights = np.array([side.weights for side in known])
    halves = (
        normalise(raw, impostors, probe.weights[None]),
        normalise(raw, probe.impostors[None], weights),
    )
    return np.column_stack([np.mean(halves, axis=0), raw, halves[1] - halves[0]])
