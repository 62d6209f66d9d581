"""Feature extraction and pooling with a fitted method, in each of its frequency bands."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from balsas.audio.detector import VoiceActivityDetector
from balsas.core.arrays import Arrays
from balsas.core.errors import InputError
from balsas.core.method import (
    LENGTH,
    STATISTICS,
    Band,
    Compute,
    Method,
    Recipe,
    suitable_bands,
)
from balsas.core.speech import Condition, Speech
from balsas.features.filterbank import log_energies
from balsas.features.statistics import spectral_statistics
from balsas.system.voiceprint import VoiceFeatures

_NARROW_TOP_HZ = 3700
_FOR_BACK_END = LENGTH, STATISTICS


@dataclass(frozen=True)
class Analyser:
    recipe: Recipe
    methods: Mapping[Band, Method]  # in the recipe's order
    detector: VoiceActivityDetector
    compute: Compute = field(default_factory=Compute)

    def analyse(self, speech: Speech) -> VoiceFeatures:
        """Extract the method's features in each band that suits the speech."""
        bands = suitable_bands(list(self.methods), speech.condition)
        features: dict[str, Arrays] = {band: self.methods[band].extract(speech) for band in bands}
        if not self.recipe.needs.text and STATISTICS not in features[bands[0]]:
            logs = (log_energies(block.filterbank[block.is_speech]) for block in speech.blocks())
            own = {STATISTICS: spectral_statistics(logs).astype(np.float16)}
            features = {band: {**found, **own} for band, found in features.items()}
        return VoiceFeatures(features, speech.condition)

    def within_band(self, condition: Condition) -> Condition:
        """Cap the bandwidth for a narrow-band method, to which a wider recording is the same."""
        if Band.WIDE in self.recipe.bands:
            return condition
        return replace(condition, bandwidth_hz=min(condition.bandwidth_hz, _NARROW_TOP_HZ))

    def pool(self, voices: Sequence[VoiceFeatures]) -> VoiceFeatures:
        """Pool the features of several takes of one voice, in the bands that they all fill."""
        if len(voices) == 1:
            return voices[0]
        seconds = [voice.condition.speech_seconds for voice in voices]
        features: dict[str, Arrays] = {
            band: _pooled(method, [voice.bands[band] for voice in voices], seconds)
            for band, method in self.methods.items()
            if all(band in voice.bands for voice in voices)
        }
        return VoiceFeatures(features, Condition.pooled([voice.condition for voice in voices]))


def _pooled(method: Method, takes: Sequence[Arrays], seconds: Sequence[float]) -> Arrays:
    """Pool takes by the method, and average the back end's inputs that every take has."""
    averaged = {
        name: np.average([take[name] for take in takes], axis=0, weights=seconds)
        for name in _FOR_BACK_END
        if all(name in take for take in takes)
    }
    own = [{name: take[name] for name in take if name not in _FOR_BACK_END} for take in takes]
    return {**method.pool(own), **averaged}


def fit_analyser(
    recipe: Recipe,
    background: Callable[[], Iterable[Speech]],
    detector: VoiceActivityDetector,
    compute: Compute,
) -> Analyser:
    methods: dict[Band, Method] = {}
    for band in recipe.bands:
        takes = (t for t in background() if band in suitable_bands(recipe.bands, t.condition))
        try:
            methods[band] = recipe.fit(takes, band, compute)
        except InputError:
            if not methods:  # a population of calls has no wide band, and needs none
                raise
    return Analyser(recipe, methods, detector, compute)


def by_common_band(
    known: Sequence[Mapping[str, object]], probe: Mapping[str, object]
) -> Iterator[tuple[Band, list[int]]]:
    """The rows of `known`, grouped by the last band that each shares with the probe."""
    rest = list(range(len(known)))
    for band in reversed(list(probe)):
        if rows := [row for row in rest if band in known[row]]:
            yield Band(band), rows
            rest = [row for row in rest if band not in known[row]]
