"""The voice activity detector: a small network that also estimates noise and reverberation."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.words import Words
from balsas.dsp.framing import local_peaks
from balsas.features.filterbank import BINS
from balsas.formats.npz import read_npz, write_npz
from balsas.learn.tdnn import Tdnn
from balsas.parameters import parameter_file

FRAMES_PER_STEP = 4
INPUTS = 2 * BINS
# Outputs after the speech log-odds: SNR in dB, RT60 in seconds and C50 in dB, as
# (value − centre) / scale.
QUALITY_CENTRES = np.array([20.0, 0.4, 18.0], np.float32)
QUALITY_SCALES = np.array([10.0, 0.4, 10.0], np.float32)

_REFERENCE_STEPS = 25  # levels count from the loudest step within a second
_EXPECTED_WORDS_BIAS = 2.5
_KIND = "detector"


@dataclass(frozen=True)
class VoiceActivityDetector:
    network: Tdnn
    bias: float = 0.0  # added to the log-odds

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.restore(read_npz(path, _KIND)[1])

    @classmethod
    def restore(cls, parameters: Arrays) -> Self:
        return cls(Tdnn({name: array.astype(np.float32) for name, array in parameters.items()}))

    def parameters(self) -> Arrays:
        return {name: array.astype(np.float16) for name, array in self.network.weights.items()}

    def save(self, path: Path) -> None:
        write_npz(path, _KIND, {}, self.parameters())

    def expecting(self, words: Words) -> Self:
        """Return a detector biased toward speech if `words` were prompted.

        Single words between silences sound little like running speech, and would be missed.
        """
        return replace(self, bias=_EXPECTED_WORDS_BIAS) if words else self

    def detect(self, energies: Array) -> tuple[Array, Array]:
        """Estimate the log-odds of speech, and (SNR, RT60, C50), for each step of mel energies."""
        outputs = self.network(detector_inputs(energies)[None])[0]
        return outputs[:, 0] + self.bias, outputs[:, 1:] * QUALITY_SCALES + QUALITY_CENTRES


@cache
def shipped_detector() -> VoiceActivityDetector:
    return VoiceActivityDetector.load(parameter_file(_KIND))


def by_step(frames: Array) -> Array:
    """Rows grouped as (steps, frames per step, ...); a last partial step is dropped."""
    steps = len(frames) // FRAMES_PER_STEP
    return frames[: steps * FRAMES_PER_STEP].reshape(steps, FRAMES_PER_STEP, *frames.shape[1:])


def detector_inputs(energies: Array) -> Array:
    """Log energies relative to the local peak, so that neither gain nor far-off sounds matter."""
    frames = by_step(energies)
    halves = (frames[:, 0::2] + frames[:, 1::2]).reshape(len(frames), INPUTS)
    peak = local_peaks(halves.mean(axis=1), reach=_REFERENCE_STEPS)
    inputs: Array = np.log(halves / (peak[:, None] + 1e-30) + 1e-6) / 4 + 1.5
    return inputs
