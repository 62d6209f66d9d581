"""One method with its back end in each band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from balsas.calibration.backend import Backend, Weighed
from balsas.calibration.normaliser import Side
from balsas.calibration.takes import Take
from balsas.core.arrays import Arrays, nest, unnest
from balsas.core.method import Band, Timed
from balsas.system.analyser import Analyser, Voice, by_common_band
from balsas.system.base import Analysing

Sides = Mapping[str, Side]


@dataclass(frozen=True)
class Enrolled:
    sides: Sides
    voiceprints: Mapping[str, Arrays]


@dataclass(frozen=True)
class Calibrated(Analysing):
    analyser: Analyser
    backends: Mapping[Band, Backend]
    fingerprint: str = ""

    def prepare(self, voice: Voice) -> Sides:
        condition = self.analyser.heard(voice.condition)
        return {
            band: backend.normaliser.prepare(Take(voice.features[band], condition))
            for band, backend in self.backends.items()
            if band in voice.features
        }

    def enrol(self, voice: Voice) -> Enrolled:
        sides, methods = self.prepare(voice), self.analyser.methods
        return Enrolled(sides, {b: methods[Band(b)].enrol(sides[b].features) for b in sides})

    def weigh(self, known: Sequence[Enrolled], probe: Sides, shift: float = 0.0) -> Weighed:
        columns = np.empty((len(Weighed._fields), len(known)))
        for band, rows in by_common_band([one.sides for one in known], probe):
            scorer = self.analyser.methods[band].scorer([known[i].voiceprints[band] for i in rows])
            sides = [known[row].sides[band] for row in rows]
            raw = scorer(probe[band].features)
            columns[:, rows] = self.backends[band].weigh(raw, sides, probe[band], shift)
        return Weighed(*columns)

    def score_at(self, deviations: float, known: Enrolled, probe: Sides) -> float:
        """Infinite where S-norm alone does not put different speakers on one scale."""
        ((band, _),) = by_common_band([known.sides], probe)
        backend = self.backends[band]
        if backend.standardiser or not backend.normaliser.cohort:
            return np.inf
        return backend.score_at(deviations, known.sides[band], probe[band])

    def pack(self, known: Enrolled) -> Arrays:
        arrays = {band: side.summary() for band, side in known.sides.items()}
        for band, voiceprint in known.voiceprints.items():
            arrays |= nest(band, voiceprint)
        return arrays

    def unpack(self, arrays: Arrays) -> Enrolled:
        sides: Sides = {
            band: Side.from_summary(arrays[band], backend.normaliser.atlas)
            for band, backend in self.backends.items()
            if band in arrays
        }
        return Enrolled(sides, {band: unnest(band, arrays) for band in sides})

    @property
    def greatest_llr(self) -> float:
        return max(float(backend.bounds.limits.max()) for backend in self.backends.values())

    def details(self, known: Enrolled, probe: Sides) -> dict[str, Any]:
        ((band, _),) = by_common_band([known.sides], probe)
        if not isinstance(method := self.analyser.methods[band], Timed):
            return {}
        rows = method.timeline(known.voiceprints[band], probe[band].features)
        return {"timeline": [(round(start, 2), round(value, 4)) for start, value in rows.tolist()]}
