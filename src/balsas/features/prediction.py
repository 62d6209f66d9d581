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
    """Each frame's a₁…a_order and residual energy G², by the autocorrelation method."""
    return levinson(autocorrelation(frames, order, warp=warp))


def band_lpc(
    frames: Array, rate: int, order: int, *, band: tuple[float, float], warp: float = 0.0
) -> tuple[Array, Array]:
    """Like `lpc`, for a `band` in Hz that is stretched over 0 to π (Makhoul, 1975)."""
    cosines = _band_cosines(rate, fft_size(frames.shape[1]), order, band, warp)
    correlations = filtered_power(frames, np.ones(1, np.float32), cosines, dtype=float)
    correlations[:, 0] *= 1 + _NOISE_FLOOR
    return levinson(correlations)


@cache
def _band_cosines(
    rate: int, size: int, order: int, band: tuple[float, float], warp: float
) -> Array:
    """The autocorrelation is the cosine transform of the power spectrum."""
    low, high = (round(edge * size / rate) for edge in band)
    angles = warp_frequency(np.linspace(0, np.pi, high - low + 1), warp)
    cosines = np.zeros((size // 2 + 1, order + 1))
    cosines[low : high + 1] = 2 / size * np.cos(np.outer(angles, np.arange(order + 1)))
    cosines[[low, high]] /= 2
    return cosines


def lpcc(predictor: Array, count: int) -> Array:
    """c₁ to c_count: cₘ = aₘ + Σ (k/m)cₖaₘ₋ₖ. The gain's term is c₀ = ln G."""
    order = predictor.shape[-1]
    padded = np.zeros((max(count, order), *predictor.shape[:-1]))
    padded[:order] = np.moveaxis(predictor, -1, 0)
    weighted = np.zeros_like(padded[:count])  # m·cₘ
    for m in range(count):
        weighted[m] = (m + 1) * padded[m] + (weighted[:m] * padded[:m][::-1]).sum(axis=0)
    cepstrum: Array = np.moveaxis(weighted, 0, -1) / np.arange(1, count + 1)
    return cepstrum


def lpc_spectrum(predictor: Array, *, steps: int = 512) -> Array:
    """1/|A|² at ω = 0, π/steps, …, π."""
    real, imaginary = on_unit_circle(inverse_filter(predictor), steps)
    power: Array = 1 / (real**2 + imaginary**2)
    return power


def line_spectral_frequencies(predictor: Array) -> Array:
    """The P zeros inside (0, π) of A(z) ± z^−(P+1)·A(1/z), in radians and rising."""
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
