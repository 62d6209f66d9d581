"""Group-delay peaks of a predictor, and their histograms (Bastys, Kisel and Šalna, 2010)."""

from typing import NamedTuple

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.peaks import find_peaks
from balsas.dsp.prediction import inverse_filter, on_unit_circle, warp_frequency

WIDTH_EDGES = np.array([0, 1, 2, 4, 7, 12, 20, 33, 54, 88, 143]) / 143  # Fibonacci steps
_FRAMES_AT_ONCE = 128


class Peaks(NamedTuple):
    frames: Array  # the frame that each peak belongs to
    frequencies: Array  # ω, in radians
    widths: Array  # δ = 1/(1+τ), which for a strong pole of radius r is about 1 − r


def group_delay(predictor: Array, *, steps: int = 512) -> Array:
    """Compute the group delay of the all-pole filter 1/A(z).

    With bₙ the coefficients of A(z), τ(ω) = −Re[Σ n·bₙe^(−iωn) / Σ bₙe^(−iωn)].

    Args:
        predictor: Coefficients from `lpc`, shaped (..., order).
        steps: The number of frequency steps from 0 to π.

    Returns:
        τ in samples at ω = 0, π/steps, …, π, shaped (..., steps + 1).
    """
    filters = inverse_filter(predictor)
    real, imaginary = on_unit_circle(filters, steps)
    ramp = -filters * np.arange(filters.shape[-1], dtype=filters.dtype)
    delay, rest = on_unit_circle(ramp, steps)
    delay *= real
    delay += rest * imaginary
    delay /= real**2 + imaginary**2
    return delay


def group_delay_peaks(predictor: Array, *, steps: int = 512) -> Peaks:
    """Find the maxima of each frame's group delay that are positive and inside (0, π).

    Args:
        predictor: Coefficients from `lpc`, shaped (frames, order).
        steps: The number of frequency steps searched from 0 to π.

    Returns:
        Three arrays with an entry for each peak: its frame, its frequency in radians, and its width
        1/(1+τ).
    """
    found = []
    for start in range(0, max(len(predictor), 1), _FRAMES_AT_ONCE):
        batch = predictor[start : start + _FRAMES_AT_ONCE]
        rows, places, delays = find_peaks(group_delay(batch, steps=steps))
        kept = delays > 0
        found.append((start + rows[kept], places[kept] * np.pi / steps, 1 / (1 + delays[kept])))
    return Peaks(*map(np.concatenate, zip(*found, strict=True)))


def peak_histograms(
    peaks: Peaks, frames: int, *, warp: float, bins: int = 32, second: int = 100
) -> Array:
    """Count group-delay peaks by frequency and width, in a histogram for each second.

    Args:
        peaks: From `group_delay_peaks`.
        frames: The number of frames that were analysed.
        warp: `bark_warp(rate)`, or 0 if the predictor was itself warped.
        bins: The number of frequency bins.
        second: The number of frames in a second.

    Returns:
        Counts shaped (seconds, bins, 10 width bins). A last piece counts if it has half a second.
    """
    shape = (frames + second // 2) // second, bins, len(WIDTH_EDGES) - 1
    cells = (
        peaks.frames // second,
        (warp_frequency(peaks.frequencies, warp) * bins / np.pi).astype(int).clip(0, bins - 1),
        np.searchsorted(WIDTH_EDGES[1:-1], peaks.widths, side="right"),
    )
    flat = (cells[0] * shape[1] + cells[1]) * shape[2] + cells[2]
    size = int(np.prod(shape))
    return np.bincount(flat, minlength=size)[:size].reshape(shape)
