"""Whether a voice sounds like a man's, a woman's or a child's.

Two logistic regressions read the default network's pooled statistics and the median pitch.
They only check that a case's exhibits resemble its population, and give no part of a ratio.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.core.method import STATISTICS, Band
from balsas.formats.npz import read_npz, write_npz
from balsas.learn.logistic import fit_logistic
from balsas.parameters import parameter_file
from balsas.system.voiceprint import VoiceFeatures

NAME = "voice-types"

_RIDGE = 0.03
_PITCH_RIDGE = 1e-3  # one number must not be drowned by a thousand


def type_inputs(features: VoiceFeatures, pitch_hz: float) -> Array:
    """The row that `VoiceTypes` reads. The pitch may be NaN."""
    return np.append(features.bands[Band.WIDE][STATISTICS].astype(float), np.log(pitch_hz))


@dataclass(frozen=True)
class VoiceTypes:
    centre: Array
    weights: Array  # a row for "man" and one for "child", each with its offset last

    @classmethod
    def fit(cls, inputs: Array, is_man: Array, is_child: Array) -> Self:
        centre, spread = np.nanmean(inputs, axis=0), np.nanstd(inputs, axis=0) + 1e-3
        design = np.column_stack([np.nan_to_num((inputs - centre) / spread), np.ones(len(inputs))])
        penalty = np.r_[np.full(len(centre) - 1, _RIDGE), _PITCH_RIDGE, 0]
        weights = [
            fit_logistic(design, is_man, penalty=penalty),
            fit_logistic(design[~is_man], is_child[~is_man], penalty=penalty),
        ]
        return cls(centre.astype(np.float32), (weights / np.r_[spread, 1]).astype(np.float32))

    def __call__(self, inputs: Array) -> tuple[float, float]:
        """The log ratios of a man to a woman or child, and of a child to an adult."""
        man, child = (self.weights @ np.r_[np.nan_to_num(inputs - self.centre), 1]).tolist()
        return man, min(child, -man)

    def save(self, path: Path) -> None:
        write_npz(path, NAME, {}, vars(self))


@cache
def shipped_voice_types() -> VoiceTypes:
    return VoiceTypes(**read_npz(parameter_file(NAME), NAME)[1])
