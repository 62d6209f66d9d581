"""One method with its back end in each band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from balsas.backend.backend import Backend
from balsas.backend.evidence import Weighed
from balsas.backend.scoring import Side
from balsas.backend.tail import Tail
from balsas.backend.takes import Take
from balsas.core.arrays import Arrays, nest_all, unnest
from balsas.core.method import Band, Timed
from balsas.system.analyser import Analyser, Voice, by_common_band
from balsas.system.base import Analysing

Sides = Mapping[str, Side]


@dataclass(frozen=True)
class Enrolled:
    sides: Sides
    voiceprints: Mapping[str, Arrays]


def packed(known: Enrolled) -> Arrays:
    arrays = nest_all(known.voiceprints.items())
    for band, side in known.sides.items():
        arrays |= {f"{band}": side.summary(), f"{band} channel": side.channel}
    return arrays


@dataclass(frozen=True)
class Calibrated(Analysing):
    analyser: Analyser
    backends: Mapping[Band, Backend]
    fingerprint: str = ""
    shared_words: float | None = None

    def prepare(self, voice: Voice) -> Sides:
        condition = self.analyser.heard(voice.condition)
        return {
            band: backend.scoring.prepare(Take(voice.features[band], condition))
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
            raw, backend = scorer(probe[band].features), self.backends[band]
            evidence = backend.scoring.evidence(raw, sides, probe[band])
            columns[:, rows] = backend.weigh(evidence, shift)
        return Weighed(*columns)

    def pack(self, known: Enrolled) -> Arrays:
        return packed(known)

    def unpack(self, arrays: Arrays) -> Enrolled:
        sides: Sides = {
            band: Side.from_summary(
                arrays[band], arrays[f"{band} channel"], backend.scoring.clusters
            )
            for band, backend in self.backends.items()
            if band in arrays
        }
        return Enrolled(sides, {band: unnest(band, arrays) for band in sides})

    @property
    def tail(self) -> Tail:
        """That of the band in which strangers score highest."""
        return max((one.tail for one in self.backends.values()), key=lambda one: one.alone.sum())

    def details(self, known: Enrolled, probe: Sides) -> dict[str, Any]:
        ((band, _),) = by_common_band([known.sides], probe)
        if not isinstance(method := self.analyser.methods[band], Timed):
            return {}
        rows = method.timeline(known.voiceprints[band], probe[band].features)
        return {"timeline": [(round(start, 2), round(value, 4)) for start, value in rows.tolist()]}
