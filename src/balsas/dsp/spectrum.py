"""Power spectra, and triangular filters over them."""

import numpy as np
from numpy.typing import DTypeLike

from balsas.core.arrays import Array

# Few enough frames that every intermediate array stays in the processor's cache.
_FRAMES_AT_ONCE = 128


def fft_size(length: int) -> int:
    return 1 << (length - 1).bit_length()


def filtered_power(
    frames: Array,
    window: Array,
    filters: Array,
    *,
    offsets: Array | None = None,
    dtype: DTypeLike = np.float32,
) -> Array:
    """Each windowed frame's power spectrum, summed under `filters` (FFT bins, filters).

    `offsets` holds a constant to subtract from each frame first. `dtype` is that of the sums.
    """
    count, length = frames.shape
    size = fft_size(length)
    padded = np.zeros((min(count, _FRAMES_AT_ONCE), size), np.float32)
    # NumPy transforms in 32 bits only when it also normalises; the filters undo that.
    scaled = (filters * size**2).astype(dtype)
    energies = np.empty((count, filters.shape[1]), dtype)
    for start in range(0, count, _FRAMES_AT_ONCE):
        rows = slice(start, min(start + _FRAMES_AT_ONCE, count))
        batch = padded[: rows.stop - start]
        centred = frames[rows] if offsets is None else frames[rows] - offsets[rows, None]
        np.multiply(centred, window, out=batch[:, :length])
        spectrum = np.fft.rfft(batch, norm="forward")
        np.matmul(spectrum.real**2 + spectrum.imag**2, scaled, out=energies[rows])
    return energies


def triangular_filters(positions: Array, low: float, high: float, count: int) -> Array:
    """Weights (positions, count) of triangles evenly spaced from `low` to `high`."""
    edges, step = np.linspace(low, high, count + 2, retstep=True)
    weights: Array = np.maximum(0, 1 - np.abs(positions[:, None] - edges[1:-1]) / step)
    return weights
