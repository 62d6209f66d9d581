"""Whether an exhibit lies among the population's simulated recordings, as a voice and a channel.

Where it does not, the validation says nothing about it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.case.results import Measure
from balsas.core.arrays import Array
from balsas.core.method import Band
from balsas.core.speech import Speech
from balsas.methods.frames.long_term import LongTerm
from balsas.pipeline.diarizers import network_pooler
from balsas.system.calibrated import Calibrated
from balsas.system.voice_types import shipped_voice_types, type_inputs
from balsas.system.voiceprint import VoiceFeatures

EXHIBIT_SECONDS, POPULATION_SECONDS = 120.0, 8.0  # of each recording that are measured

_SPAN = 0.05, 0.95  # the quantiles of the population's speakers that an exhibit is held against
# How far past those an exhibit may lie.
_TYPE_MARGIN = 1.5  # in the log ratio of a voice type
_OTHER_TYPE = {"sex": 0.0, "age": -1.0}  # which it must also pass; some children sound like women
_PITCH_FACTOR = 1.45
_VOICING_FACTOR = 0.5
_CHANNEL_FACTOR = 1.45


@dataclass(frozen=True)
class Profile:
    """What is measured of one voice in one recording."""

    long_term: LongTerm
    man: float  # the log ratios of `VoiceTypes`; NaN without the network
    child: float
    channel: Array
    features: VoiceFeatures

    @classmethod
    def of(
        cls, screen: Calibrated, speech: Speech, features: VoiceFeatures, band: Band, seconds: float
    ) -> Self:
        """`features` are the speech's by the shipped system `screen`."""
        long_term, types = LongTerm.of(speech, band, seconds), (math.nan, math.nan)
        if network_pooler(screen):
            types = shipped_voice_types()(type_inputs(features, long_term.median_pitch))
        first, *_ = screen.prepare(features).sides.values()  # every recording has the first band
        return cls(long_term, *types, first.channel.astype(float), features)


def measure_against(
    exhibit: str, voice: str, own: Profile, population: Sequence[Profile]
) -> list[Measure]:
    """Each trait of a voice beside the population's, and whether it lies too far outside."""
    centre = np.median([one.channel for one in population], axis=0)

    def traits(one: Profile) -> dict[str, float]:
        long_term = one.long_term
        formants = long_term.formants.mean(axis=0) if len(long_term.formants) else [math.nan] * 3
        return {
            "sex": one.man,
            "age": one.child,
            "pitch": long_term.median_pitch,
            "voicing": 100 * long_term.voiced_share,
            "channel": float(np.linalg.norm(one.channel - centre)),
            **{f"f{number}": float(value) for number, value in enumerate(formants, 1)},
        }

    others, measures = [traits(one) for one in population], []
    for trait, value in traits(own).items():
        values = [row[trait] for row in others if not math.isnan(row[trait])]
        if values and not math.isnan(value):
            low, high = np.quantile(values, _SPAN).tolist()
            figures = round(value, 2), round(low, 2), round(high, 2)
            measures.append(
                Measure(exhibit, voice, trait, *figures, _is_outside(trait, value, values))
            )
    return measures


def _is_outside(trait: str, value: float, values: Sequence[float]) -> bool:
    low, high = np.quantile(values, _SPAN).tolist()
    match trait:
        case "sex" | "age" if np.median(values) < 0:
            return bool(value > max(high + _TYPE_MARGIN, _OTHER_TYPE[trait]))
        case "sex" | "age":
            return bool(value < min(low - _TYPE_MARGIN, _OTHER_TYPE[trait]))
        case "pitch":
            return not low / _PITCH_FACTOR <= value <= high * _PITCH_FACTOR
        case "voicing":
            return not low * _VOICING_FACTOR <= value <= high / _VOICING_FACTOR
        case "channel":
            return bool(value > high * _CHANNEL_FACTOR)
    return False  # formants vary too much with the words and the line to rule a voice out
