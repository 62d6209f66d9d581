"""The ways to compare two recordings' histograms by their mutual information."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.method import VECTOR, Band, Compute, Method, Needs, Recipe, Scorer
from balsas.core.refusals import attempt
from balsas.core.speech import Speech
from balsas.features.information import similarity, similarity_timeline, top_half
from balsas.learn.vectors import coarsen_direction, unit
from balsas.methods.frames.adapter import concatenated, gather
from balsas.methods.group_delay.histograms import Counter, HistogramSettings

Average = Literal["pooled", "top-half", "symmetric"]

_BACKGROUND_TAKES = 600
_COHORT_SECONDS = 8
_RADIUS = 0.15  # between the square roots of a speaker's histogram and of everybody's


@dataclass(frozen=True)
class GroupDelay(HistogramSettings, Recipe):
    name: ClassVar[str] = "group-delay"
    summary: ClassVar[str] = "Histograms of group-delay peaks, compared by mutual information"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "published": {
            "score": "top-half",
            "narrow_band": "whole",
            "warp": "axis",
            "bins": 32,
            "strata": 1,
        }
    }

    score: Literal["compensated"] | Average = "compensated"

    @property
    def needs(self) -> Needs:
        if self.score == "compensated":
            return Needs(
                1 / 3,
                background_takes=_BACKGROUND_TAKES,
                take_share=1 / 2,
                cohort=160,
                steady=False,
            )
        if self.score == "pooled":
            return Needs(take_share=1 / 4, cohort=120, steady=False)
        # A mean over single seconds keeps its scale, however many there are.
        return Needs(take_share=1 / 4, cohort=60, one_voice=self.score != "top-half")

    def fit(self, background: Iterable[Speech], band: Band, compute: Compute) -> Method:
        if self.score != "compensated":
            return self.restore({}, band, compute)
        takes = (attempt(Counter(self, band).extract, speech) for speech in background)
        roots = gather((_roots(take["seconds"])[None] for take in takes if take), 1)
        return self.restore({"centre": roots.mean(axis=0)}, band, compute)

    def restore(self, parameters: Arrays, band: Band, compute: Compute) -> Method:
        if self.score == "compensated":
            return Compensated(Counter(self, band), "pooled", parameters["centre"])
        return Published(Counter(self, band), self.score)


@dataclass(frozen=True)
class Published:
    """The method as published: histograms compared by mutual information, uncompensated."""

    counter: Counter
    average: Average

    def extract(self, speech: Speech) -> Arrays:
        return self.counter.extract(speech)

    def pool(self, takes: Sequence[Arrays]) -> Arrays:
        return concatenated(takes)

    def enrol(self, features: Arrays) -> Arrays:
        seconds = features["seconds"]
        if self.average == "pooled":
            return {"seconds": seconds.sum(axis=0, keepdims=True, dtype=np.int32)}
        return {"seconds": seconds}

    def compact(self, voiceprint: Arrays) -> Arrays:
        seconds = voiceprint["seconds"][:_COHORT_SECONDS]
        return {"seconds": seconds.astype(np.min_scalar_type(seconds.max()))}

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        if self.average == "pooled":
            known = np.concatenate([voiceprint["seconds"] for voiceprint in voiceprints])
            return lambda probe: similarity(known, probe["seconds"].sum(axis=0))
        average = top_half if self.average == "top-half" else np.mean
        return lambda probe: np.array(
            [average(similarity_timeline(one["seconds"], probe["seconds"])) for one in voiceprints]
        )

    def timeline(self, voiceprint: Arrays, probe: Arrays) -> Array:
        values = similarity_timeline(voiceprint["seconds"], probe["seconds"])
        return np.column_stack([probe["starts"], values])

    def parameters(self) -> Arrays:
        return {}


@dataclass(frozen=True)
class Compensated(Published):
    """The group-delay method with channel compensation.

    In the space of square roots, the pooled histogram is reduced to its direction from the
    background's mean, and the back end compensates that direction. The distance says more about a
    take's length than about its speaker, so every histogram is rebuilt at one fixed distance.
    """

    centre: Array

    def extract(self, speech: Speech) -> Arrays:
        return self._with_direction(self.counter.extract(speech))

    def pool(self, takes: Sequence[Arrays]) -> Arrays:
        return self._with_direction(concatenated(takes))

    def enrol(self, features: Arrays) -> Arrays:
        return {**super().enrol(features), VECTOR: features[VECTOR]}

    def compact(self, voiceprint: Arrays) -> Arrays:
        return {VECTOR: coarsen_direction(voiceprint[VECTOR])}

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        known = self._rebuilt(np.array([voiceprint[VECTOR] for voiceprint in voiceprints], float))
        return lambda probe: similarity(known, self._rebuilt(probe[VECTOR].astype(float)))

    def parameters(self) -> Arrays:
        return {"centre": self.centre}

    def _with_direction(self, features: Arrays) -> Arrays:
        return {**features, VECTOR: unit(_roots(features["seconds"]) - self.centre)}

    def _rebuilt(self, directions: Array) -> Array:
        histograms: Array = np.maximum(self.centre + _RADIUS * directions, 0) ** 2
        return histograms


def _roots(seconds: Array) -> Array:
    counts = seconds.sum(axis=0)
    roots: Array = np.sqrt(counts / counts.sum(), dtype=np.float32)
    return roots
