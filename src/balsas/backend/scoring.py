"""The stages before calibration: channel compensation, the method's score and S-norm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from balsas.backend.channel import ChannelProjection, channel_inputs, compare_channels
from balsas.backend.cohort import Cohort, choose_members, normalise
from balsas.backend.compensation import Compensation
from balsas.backend.conditions import ConditionClusters, measure_quality
from balsas.backend.evidence import Evidence
from balsas.backend.takes import LabelledTake, TakeFeatures, numbered
from balsas.core.arrays import Array, Arrays, nest, single_precision, unnest
from balsas.core.method import LENGTH, STATISTICS, VECTOR, Method, Scorer

_COHORT_VALUES = 1_200_000  # numbers in all its voiceprints, which bounds size and time
_MIN_COHORT = 100
_HALF_TRUST = 5.0  # likeness to one distortion, over the sum of both sides' impostor deviations


@dataclass(frozen=True)
class Side:
    """All that scoring needs of one side of a trial, worked out once."""

    features: Arrays
    quality: Array  # within the limits of training
    coverage: float
    length: float  # the log length of its embedding, or NaN
    weights: Array  # of the clusters of conditions
    impostors: Array  # its scores against the cohort in each of them; empty without a cohort
    excess: Array  # over those, against the cohort's distorted voiceprints, if it has any
    channel: Array

    def summary(self) -> Array:
        """Flatten the side into one vector for storage, without its channel vector and features.

        The voiceprint takes the place of the features.
        """
        parts = (
            self.quality,
            [self.coverage, self.length],
            self.weights,
            self.impostors,
            self.excess,
        )
        return np.concatenate(parts, axis=None, dtype=float)

    @classmethod
    def from_summary(cls, values: Array, channel: Array, clusters: ConditionClusters) -> Self:
        measures, count = clusters.limits.shape[1], len(clusters.centres)
        coverage, length = values[measures : measures + 2].tolist()
        weights, rest = values[measures + 2 :][:count], values[measures + 2 + count :]
        impostors, excess = rest[: 2 * count].reshape(-1, count), rest[2 * count :]
        return cls({}, values[:measures], coverage, length, weights, impostors, excess, channel)


@dataclass(frozen=True)
class Scoring:
    """A method with the stages, fitted on other speakers, that turn its scores into evidence."""

    method: Method
    clusters: ConditionClusters
    compensation: Compensation | None = None  # for methods whose features hold a vector
    cohort: Cohort | None = None
    projection: ChannelProjection | None = None

    @classmethod
    def fit(
        cls,
        method: Method,
        takes: Sequence[LabelledTake],
        clusters: ConditionClusters,
        cohort_size: int | None,
    ) -> Self:
        """Fit the channel projection, the compensation and the cohort.

        A `cohort_size` of None makes the cohort as large as the size of its voiceprints allows.
        With 0 there is no cohort.
        """
        fitted = cls(method, clusters, projection=_fit_projection(takes))
        if not (ordinary := [take for take in takes if not take.distortion]):
            return fitted
        if VECTOR in ordinary[0].features:
            fitted = replace(fitted, compensation=_fit_compensation(ordinary, clusters))
        if cohort_size != 0:
            public = [take for take in ordinary if not take.is_private]
            fitted = replace(fitted, cohort=fitted._choose_cohort(public, cohort_size))
        return fitted

    @classmethod
    def restore(cls, method: Method, arrays: Arrays) -> Self:
        compensation, cohort, projection = (
            unnest(name, arrays) for name in ("compensation", "cohort", "projection")
        )
        return cls(
            method,
            ConditionClusters(**unnest("clusters", arrays)),
            Compensation(**single_precision(compensation)) if compensation else None,
            Cohort.restore(cohort) if cohort else None,
            ChannelProjection(**projection) if projection else None,
        )

    def parameters(self) -> Arrays:
        compensation = vars(self.compensation) if self.compensation else {}
        return {
            **nest("clusters", vars(self.clusters)),
            **nest("compensation", {k: v.astype(np.float16) for k, v in compensation.items()}),
            **nest("cohort", self.cohort.parameters() if self.cohort else {}),
            **nest("projection", vars(self.projection) if self.projection else {}),
        }

    def prepare(self, take: TakeFeatures) -> Side:
        """Compensate a take's features, and compute its quality measures and cohort statistics."""
        quality = measure_quality([take.condition])
        weights, features = self.clusters.weights(quality), self._compensated(take)
        impostors, excess = np.zeros((0, weights.shape[1])), np.zeros(0)
        if self.cohort:
            impostors, excess = self.cohort.statistics(self._score_cohort(features), weights[0])
        return Side(
            features=features,
            quality=self.clusters.within_limits(quality)[0],
            coverage=float(self.clusters.coverage(quality)[0]),
            length=float(np.log(features.get(LENGTH, np.nan))),
            weights=weights[0],
            impostors=impostors,
            excess=excess,
            channel=self.projection(take.features) if self.projection else np.zeros(0, np.float16),
        )

    def evidence(self, raw: Array, known: Sequence[Side], probe: Side) -> Evidence:
        """Normalise raw scores, and collect all else that calibration needs of each trial.

        `raw` holds the method's score of the probe against each known side's voiceprint.
        """
        scores = raw[:, None].astype(float)
        coverage = np.array([side.coverage for side in known]) * probe.coverage
        if self.cohort:
            impostors = np.array([side.impostors for side in known])
            weights = np.array([side.weights for side in known])
            if len(probe.excess):
                shared = np.minimum([side.excess for side in known], probe.excess).max(1).clip(0)
                spread = np.vecdot(impostors[:, 1], weights) + probe.impostors[1] @ probe.weights
                raw, coverage = raw - shared, coverage / (1 + (shared / spread / _HALF_TRUST) ** 2)
            halves = (
                normalise(raw, impostors, probe.weights[None]),
                normalise(raw, probe.impostors[None], weights),
            )
            scores = np.column_stack([np.mean(halves, axis=0), raw, halves[1] - halves[0]])
        quality = np.array([side.quality for side in known])
        lengths = np.array([side.length for side in known])
        return Evidence(
            scores=scores,
            known=quality,
            probe=np.broadcast_to(probe.quality, quality.shape),
            length=np.fmin(lengths, probe.length),  # where one side lacks it, the other's
            channel=compare_channels([side.channel for side in known], probe.channel),
            coverage=coverage,
        )

    def _compensated(self, take: TakeFeatures) -> Arrays:
        if self.compensation is None:
            return take.features
        quality = measure_quality([take.condition])
        vector = self.compensation.apply(
            take.features[VECTOR][None],
            self.clusters.within_limits(quality),
            self.clusters.weights(quality),
        )
        return {**take.features, VECTOR: vector[0]}

    def _choose_cohort(self, takes: Sequence[LabelledTake], most: int | None) -> Cohort:
        method = self.method
        if most is None:
            size = sum(array.size for array in method.enrol(takes[0].features).values())
            most = max(_COHORT_VALUES // size, _MIN_COHORT)
        quality = measure_quality([take.condition for take in takes])
        sessions = numbered((take.speaker, take.session) for take in takes)
        chosen, members = choose_members(quality, sessions, self.clusters, most)
        features = (self._compensated(takes[row]) for row in chosen)
        return Cohort([method.compact(method.enrol(one)) for one in features], members)

    @cached_property
    def _score_cohort(self) -> Scorer:
        return self.method.scorer(self.cohort.voiceprints if self.cohort else ())


def _fit_compensation(takes: Sequence[LabelledTake], clusters: ConditionClusters) -> Compensation:
    # Without simulated channels, a speaker's sessions are all that shows what channels do.
    is_simulated = any(take.simulated for take in takes)
    return Compensation.fit(
        np.array([take.features[VECTOR] for take in takes]),
        clusters.within_limits(measure_quality([take.condition for take in takes])),
        numbered((take.speaker, take.session) for take in takes),
        numbered((t.speaker, t.session, t.excerpt) if is_simulated else t.speaker for t in takes),
        len({take.speaker for take in takes}),
    )


def _fit_projection(takes: Sequence[LabelledTake]) -> ChannelProjection | None:
    takes = [take for take in takes if STATISTICS in take.features]
    is_distorted = np.array([bool(take.distortion) for take in takes])
    if is_distorted.all() or not is_distorted.any():
        return None
    inputs = np.array([channel_inputs(take.features) for take in takes], np.float32)
    channels = np.where(is_distorted, numbered(take.distortion for take in takes), -1)
    return ChannelProjection.fit(inputs, len(takes[0].features[STATISTICS]), channels)
