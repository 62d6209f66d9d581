"""One method with its back end in each band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from balsas.backend.backend import Backend
from balsas.backend.evidence import LogRatios
from balsas.backend.scoring import Side
from balsas.backend.tail import Tail
from balsas.backend.takes import TakeFeatures
from balsas.core.arrays import Arrays, nest_all, unnest
from balsas.core.method import Band, Timed
from balsas.system.analyser import Analyser, by_common_band
from balsas.system.base import Analysing
from balsas.system.voiceprint import Probe, VoiceFeatures, Voiceprint


def packed(known: Voiceprint) -> Arrays:
    """Flatten a voiceprint into named arrays for storage."""
    arrays = nest_all(known.models.items())
    for band, side in known.sides.items():
        arrays |= {f"{band}": side.summary(), f"{band} channel": side.channel}
    return arrays


@dataclass(frozen=True)
class Calibrated(Analysing):
    analyser: Analyser
    backends: Mapping[Band, Backend]
    fingerprint: str = ""
    shared_words: float | None = None

    def prepare(self, voice: VoiceFeatures) -> Probe:
        condition = self.analyser.within_band(voice.condition)
        sides = {
            band.value: backend.scoring.prepare(TakeFeatures(voice.bands[band], condition))
            for band, backend in self.backends.items()
            if band in voice.bands
        }
        return Probe({band: side.features for band, side in sides.items()}, sides)

    def enrol(self, voice: VoiceFeatures) -> Voiceprint:
        own, methods = self.prepare(voice), self.analyser.methods
        return Voiceprint(
            {b: methods[Band(b)].enrol(own.features[b]) for b in own.sides}, own.sides
        )

    def score(self, known: Sequence[Voiceprint], probe: Probe, shift: float = 0.0) -> LogRatios:
        columns = np.empty((len(LogRatios._fields), len(known)))
        for band, rows in by_common_band([one.sides for one in known], probe.sides):
            scorer = self.analyser.methods[band].scorer([known[i].models[band] for i in rows])
            sides = [known[row].sides[band] for row in rows]
            raw, backend = scorer(probe.features[band]), self.backends[band]
            evidence = backend.scoring.evidence(raw, sides, probe.sides[band])
            columns[:, rows] = backend.score(evidence, shift)
        return LogRatios(*columns)

    def pack(self, known: Voiceprint) -> Arrays:
        return packed(known)

    def unpack(self, arrays: Arrays) -> Voiceprint:
        sides: Mapping[str, Side] = {
            band: Side.from_summary(
                arrays[band], arrays[f"{band} channel"], backend.scoring.clusters
            )
            for band, backend in self.backends.items()
            if band in arrays
        }
        return Voiceprint({band: unnest(band, arrays) for band in sides}, sides)

    @property
    def tail(self) -> Tail:
        """The impostor tail of the band in which impostors score highest."""
        return max((one.tail for one in self.backends.values()), key=lambda one: one.alone.sum())

    def details(self, known: Voiceprint, probe: Probe) -> dict[str, Any]:
        ((band, _),) = by_common_band([known.sides], probe.sides)
        if not isinstance(method := self.analyser.methods[band], Timed):
            return {}
        rows = method.timeline(known.models[band], probe.features[band])
        return {"timeline": [(round(start, 2), round(value, 4)) for start, value in rows.tolist()]}
