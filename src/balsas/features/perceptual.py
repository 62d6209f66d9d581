"""Perceptual linear prediction (Hermansky, 1990)."""

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.prediction import levinson
from balsas.dsp.spectrum import fft_size, filtered_power
from balsas.features.prediction import lpcc
from balsas.features.scales import bark


def plp(frames: Array, rate: int, *, order: int = 12, top: float | None = None) -> Array:
    """Compute perceptual linear prediction cepstra.

    Args:
        frames: Windowed frames without pre-emphasis, shaped (frames, samples in a frame).
        rate: The sample rate in Hz.
        order: The order of the all-pole model, and the number of coefficients.
        top: The centre of the highest critical band in Hz; `rate / 2` by default.

    Returns:
        c₁ to c_order, shaped (frames, order).
    """
    last = float(bark(top or rate / 2))
    centres = np.linspace(0, last, max(int(np.ceil(last)) + 1, order + 2))
    distance = bark(np.fft.rfftfreq(fft_size(frames.shape[1]), 1 / rate))[:, None] - centres
    # A critical band is flat for one Bark, and falls by 10 dB a Bark below and 25 dB above.
    bands = 10 ** np.minimum(0, np.minimum(distance + 0.5, -2.5 * (distance - 0.5)))
    bands *= (distance > -2.5) & (distance < 1.3)
    square = (2 * np.pi * 600 * np.sinh(centres / 6)) ** 2
    equal_loudness = (square + 56.8e6) * square**2 / ((square + 6.3e6) ** 2 * (square + 0.38e9))
    energies = filtered_power(frames, np.ones(1, np.float32), bands * equal_loudness)
    loudness = np.cbrt(energies, dtype=float)
    loudness[:, [0, -1]] = loudness[:, [1, -2]]  # the outermost bands reach past the spectrum
    return lpcc(levinson(np.fft.irfft(loudness)[:, : order + 1])[0], order)
