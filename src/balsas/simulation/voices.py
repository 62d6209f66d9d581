"""One speaker's speech at another pitch, or as it sounds in distress."""

import numpy as np
import soxr

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.simulation import spectra
from balsas.simulation.effects import filtered
from balsas.simulation.sounds import wander

_SIZE = 512
_ENVELOPE_COEFFICIENTS = 26
_MOST_CORRECTION = 3.0  # in nepers; more would raise the noise between formants


def shift_voice(samples: Array, pitch: float, formants: float, tempo: float = 1.0) -> Array:
    """Multiply the pitch, the formants' frequencies and the tempo, each by its own factor."""
    half = f"tempo={np.sqrt(tempo / pitch)}"  # one pass stretches by at most two
    stretched = filtered(filtered(samples, "atempo", half), "atempo", half)
    moved: Array = soxr.resample(stretched, RATE * pitch, RATE, "MQ")
    if formants == pitch:
        return moved
    stft = spectra.analyse(moved, _SIZE)
    envelope = spectra.log_envelope(stft, _ENVELOPE_COEFFICIENTS)
    sources = np.round(np.arange(stft.shape[1]) * pitch / formants).astype(int)
    change = envelope[:, sources.clip(max=stft.shape[1] - 1)] - envelope
    gains = np.exp(change.clip(-_MOST_CORRECTION, _MOST_CORRECTION))
    return spectra.synthesise(stft * gains, len(moved))


def distressed(samples: Array, rng: np.random.Generator) -> Array:
    """Make speech sound tearful or panicked: high, unsteady, breathy and often drawn out."""
    pitch, formants = 2 ** rng.uniform(0.3, 1.25), rng.uniform(1, 1.25)
    raised = shift_voice(samples, pitch, formants, rng.uniform(0.6, 1.15))
    time = np.arange(len(raised))
    tremor = np.sin(2 * np.pi * rng.uniform(4, 9) * time / RATE) * rng.random()
    pace = np.exp(0.06 * tremor + rng.uniform(0, 0.12) * wander(len(raised), 2.5, rng))
    unsteady = np.interp(np.cumsum(pace / pace.mean()), time, raised) * (1 + 0.4 * tremor)
    stft = spectra.analyse(unsteady, _SIZE)
    breath = np.exp(spectra.log_envelope(stft, _ENVELOPE_COEFFICIENTS)) * rng.uniform(0, 1.5)
    return spectra.synthesise(stft + breath * rng.standard_normal(stft.shape), len(raised))
