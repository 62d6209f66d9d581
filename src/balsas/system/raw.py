"""A system that returns a method's raw scores, with no back end, in place of log ratios."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from balsas.backend.evidence import LogRatios
from balsas.core.arrays import Array
from balsas.core.method import Band
from balsas.system.analyser import Analyser, by_common_band
from balsas.system.base import Analysing, System
from balsas.system.voiceprint import Probe, VoiceFeatures, Voiceprint


@dataclass(frozen=True)
class Raw(Analysing):
    analyser: Analyser
    calibrated: System | None = None

    def enrol(self, voice: VoiceFeatures) -> Voiceprint:
        methods = self.analyser.methods
        return Voiceprint(
            {band: methods[Band(band)].enrol(own) for band, own in voice.bands.items()}
        )

    def prepare(self, voice: VoiceFeatures) -> Probe:
        return Probe(voice.bands)

    def score(self, known: Sequence[Voiceprint], probe: Probe, shift: float = 0.0) -> LogRatios:
        scores = np.empty(len(known))
        for band, rows in by_common_band([one.models for one in known], probe.features):
            scorer = self.analyser.methods[band].scorer([known[row].models[band] for row in rows])
            scores[rows] = scorer(probe.features[band])
        return LogRatios(scores, scores, np.ones(len(known)), *np.zeros((2, len(known))))

    @staticmethod
    def any_of(llrs: Array) -> Array:
        highest: Array = llrs.max(axis=0)
        return highest

    def agreement(self, first: VoiceFeatures, second: VoiceFeatures) -> float:
        """Return the calibrated system's llr for a pair, or 0 if there is no such system.

        A raw score cannot show that two takes hold one voice.
        """
        return self.calibrated.agreement(first, second) if self.calibrated else 0.0
