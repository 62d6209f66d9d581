"""Suppression of steady noise before analysis."""

import numpy as np

from balsas.core.arrays import Array


def suppress_noise(
    samples: Array, rate: int, *, strength: float = 3.0, floor: float = 0.1
) -> Array:
    """Reduce steady noise by spectral subtraction.

    Args:
        samples: A mono signal.
        rate: Its sample rate in Hz.
        strength: The noise at each frequency is taken as this times its 20th-percentile power.
        floor: The least gain that is applied, as an amplitude ratio.

    Returns:
        The cleaned signal, of the same length.
    """
    from scipy import ndimage, signal

    size = round(0.032 * rate)
    spectrum = signal.stft(np.pad(samples, (0, max(0, size - len(samples)))), nperseg=size)[2]
    power = ndimage.uniform_filter1d(np.abs(spectrum) ** 2, 3, axis=1) + 1e-20
    noise = strength * np.quantile(power, 0.2, axis=1, keepdims=True)
    gains = np.maximum(1 - noise / power, floor)
    cleaned: Array = signal.istft(spectrum * gains, nperseg=size)[1][: len(samples)]
    return cleaned
