"""Linear prediction and the features derived from it. Predictors lie along the last axis."""

from functools import cache

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.prediction import (
    autocorrelation,
    inverse_filter,
    levinson,
    on_unit_circle,
    warp_frequency,
)
from balsas.dsp.spectrum import fft_size, filtered_power

_NOISE_FLOOR = 1e-7  # keeps the filter of a nearly pure tone stable in 32 bits


def lpc(frames: Array, order: int, *, warp: float = 0.0) -> tuple[Array, Array]:
    """Fit a linear predictor to each frame, by the autocorrelation method.

    Args:
        frames: Windowed frames, shaped (..., samples in a frame).
        order: The number of coefficients.
        warp: The all-pass coefficient of a warped frequency axis, such as `bark_warp(rate)`.

    Returns:
        The predictor a₁…a_order, with x[n] ≈ Σ aₖx[n−k], shaped (..., order); and each frame's
        residual energy G². Silence gives zeros.
    """
    return levinson(autocorrelation(frames, order, warp=warp))


def band_lpc(
    frames: Array, rate: int, order: int, *, band: tuple[float, float], warp: float = 0.0
) -> tuple[Array, Array]:
    """Fit a linear predictor to one frequency band, stretched over 0 to π (Makhoul, 1975).

    Args:
        frames: Windowed frames, shaped (frames, samples in a frame).
        rate: The sample rate in Hz.
        order: The number of coefficients.
        band: The lower and upper edge in Hz, within 0 to `rate / 2`.
        warp: The all-pass coefficient that warps the stretched band; 0 for none.

    Returns:
        The predictor and the residual energy, as `lpc` does.

    Raises:
        ValueError: The band reaches above `rate / 2`.
    """
    cosines = _band_cosines(rate, fft_size(frames.shape[1]), order, band, warp)
    correlations = filtered_power(frames, np.ones(1, np.float32), cosines, dtype=float)
    correlations[:, 0] *= 1 + _NOISE_FLOOR
    return levinson(correlations)


@cache
def _band_cosines(
    rate: int, size: int, order: int, band: tuple[float, float], warp: float
) -> Array:
    """The cosine transform that turns a band of the power spectrum into an autocorrelation."""
    low, high = (round(edge * size / rate) for edge in band)
    angles = warp_frequency(np.linspace(0, np.pi, high - low + 1), warp)
    cosines = np.zeros((size // 2 + 1, order + 1))
    cosines[low : high + 1] = 2 / size * np.cos(np.outer(angles, np.arange(order + 1)))
    cosines[[low, high]] /= 2
    return cosines


def lpcc(predictor: Array, count: int) -> Array:
    """Convert a predictor to cepstral coefficients, by cₘ = aₘ + Σ (k/m)cₖaₘ₋ₖ.

    Args:
        predictor: Coefficients from `lpc`, shaped (..., order).
        count: How many to return; it may exceed the order.

    Returns:
        c₁ to c_count, shaped (..., count). The gain's term, c₀ = ln G, is left out.
    """
    order = predictor.shape[-1]
    padded = np.zeros((max(count, order), *predictor.shape[:-1]))
    padded[:order] = np.moveaxis(predictor, -1, 0)
    weighted = np.zeros_like(padded[:count])  # m·cₘ
    for m in range(count):
        weighted[m] = (m + 1) * padded[m] + (weighted[:m] * padded[:m][::-1]).sum(axis=0)
    cepstrum: Array = np.moveaxis(weighted, 0, -1) / np.arange(1, count + 1)
    return cepstrum


def lpc_spectrum(predictor: Array, *, steps: int = 512) -> Array:
    """Compute the power spectrum 1/|A|² of the all-pole model, without its gain.

    Args:
        predictor: Coefficients from `lpc`, shaped (..., order).
        steps: The number of frequency steps from 0 to π.

    Returns:
        The power at ω = 0, π/steps, …, π, shaped (..., steps + 1).
    """
    real, imaginary = on_unit_circle(inverse_filter(predictor), steps)
    power: Array = 1 / (real**2 + imaginary**2)
    return power


def line_spectral_frequencies(predictor: Array) -> Array:
    """Convert a predictor to line spectral frequencies.

    They are the P zeros inside (0, π) of A(z) ± z^−(P+1)·A(1/z).

    Args:
        predictor: Coefficients from `lpc`, shaped (..., P).

    Returns:
        Rising frequencies in radians, of the same shape.
    """
    order = predictor.shape[-1]
    filters = inverse_filter(predictor).reshape(-1, order + 1)
    forward, backward = (
        np.pad(filters, ((0, 0), (0, 1))),
        np.pad(filters[:, ::-1], ((0, 0), (1, 0))),
    )
    even, odd = forward + backward, forward - backward
    # Divide out the zeros that always lie at z = 1 and z = −1.
    odd = np.cumsum(odd, axis=1)[:, :-1]
    odd, even = (_without_minus_one(odd), even) if order % 2 else (odd, _without_minus_one(even))
    cosines = np.concatenate([_zero_cosines(even), _zero_cosines(odd)], axis=1)
    return np.sort(np.arccos(cosines.clip(-1, 1)), axis=1).reshape(predictor.shape)


def _without_minus_one(polynomials: Array) -> Array:
    signs = (-1.0) ** np.arange(polynomials.shape[1])
    quotients: Array = (np.cumsum(polynomials * signs, axis=1) * signs)[:, :-1]
    return quotients


def _zero_cosines(polynomials: Array) -> Array:
    """cos ω at the zeros of symmetric, monic polynomials, as eigenvalues of a colleague matrix."""
    half = polynomials.shape[1] // 2
    matrices = np.tile((np.eye(half, k=1) + np.eye(half, k=-1)) / 2, (len(polynomials), 1, 1))
    if half == 0:
        return matrices.reshape(len(polynomials), 0)
    series = polynomials[:, half:0:-1] * np.r_[0.5, np.ones(half - 1)]  # of T₀ … T_half−1
    if half > 1:
        matrices[:, 0, 1] = 1
    matrices[:, -1] -= series / min(half, 2)
    cosines: Array = np.linalg.eigvals(matrices).real
    return cosines
