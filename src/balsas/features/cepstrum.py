"""Mel-frequency cepstra."""

from functools import cache
from typing import Literal

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.spectrum import fft_size, filtered_power, triangular_filters
from balsas.features.frames import Emphasis, Window, emphasized_frames, window_of
from balsas.features.scales import bark, mel

Scale = Literal["mel", "bark"]
Shape = Literal["triangular", "exponential"]

_SCALES = {"mel": mel, "bark": bark}


def cepstra(log_energies: Array, count: int) -> Array:
    """Turn log filterbank energies into c₀ to c_count by the DCT, cₙ = Σₖ Sₖ cos(πn(k+½)/K)."""
    filters = log_energies.shape[-1]
    basis = np.cos(np.pi * np.outer(np.arange(filters) + 0.5, np.arange(count + 1)) / filters)
    coefficients: Array = log_energies @ basis.astype(np.result_type(log_energies, np.float32))
    return coefficients


def mfcc(
    samples: Array,
    rate: int,
    *,
    coefficients: int = 13,
    filters: int = 26,
    band: tuple[float, float] | None = None,
    scale: Scale = "mel",
    shape: Shape = "triangular",
    window: Window = "hann",
    emphasis: Emphasis = 0.95,
    frame_seconds: float = 0.03,
    hop_seconds: float = 0.01,
    keep_c0: bool = False,
) -> Array:
    """Compute mel-frequency cepstral coefficients.

    Args:
        samples: A mono signal.
        rate: Its sample rate in Hz.
        coefficients: How many to return, from c₁ on.
        filters: The number of filters in the filterbank.
        band: The filterbank's lower and upper edge in Hz; 0 to `rate / 2` by default.
        scale: "mel" or "bark", on which the filters are evenly spaced.
        shape: The filters' shape, "triangular" or "exponential".
        window: "hann" or "hamming".
        emphasis: The pre-emphasis coefficient, or "adaptive" for each frame's own r₁/r₀.
        frame_seconds: The length of a frame.
        hop_seconds: The time from one frame's start to the next.
        keep_c0: Add c₀, the only coefficient that depends on the gain, as the first column.

    Returns:
        An array shaped (frames, coefficients), with one more column if `keep_c0`.

    Raises:
        KeyError: `scale` or `window` is unknown.
    """
    frames = emphasized_frames(samples, rate, emphasis, frame_seconds, hop_seconds)
    length = frames.shape[1]
    low, high = band or (0, rate / 2)
    bank = _filters(rate, length, filters, low, high, scale, shape)
    energies = filtered_power(frames, window_of(window, length), bank)
    return cepstra(np.log(energies + 1e-12), coefficients)[:, 0 if keep_c0 else 1 :]


@cache
def _filters(
    rate: int, length: int, count: int, low: float, high: float, scale: Scale, shape: Shape
) -> Array:
    warp = _SCALES[scale]
    positions = warp(np.fft.rfftfreq(fft_size(length), 1 / rate))
    triangles = triangular_filters(positions, float(warp(low)), float(warp(high)), count)
    if shape == "triangular":
        return triangles
    # The same feet, with a fall of 20 dB from the centre to each.
    exponentials: Array = np.where(triangles > 0, 100 ** (triangles - 1), 0)
    return exponentials
