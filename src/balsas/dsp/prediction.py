"""Linear prediction, x[n] ≈ Σ aₖx[n−k], with A(z) = 1 − Σ aₖz⁻ᵏ. Frames lie along the last axis."""

from functools import cache
from typing import Any

import numpy as np

from balsas.core.arrays import Array


def autocorrelation(frames: Array, order: int, *, warp: float = 0.0) -> Array:
    """Compute each frame's autocorrelation, r₀ to r_order.

    With `warp` = β, each unit delay is the all-pass (z⁻¹−β)/(1−βz⁻¹) (Strube, 1980).
    """
    length = frames.shape[-1]
    frames = frames.astype(float, copy=False)
    if not warp:
        lags = range(min(order, length - 1) + 1)
        sums = [np.vecdot(frames[..., lag:], frames[..., : length - lag]) for lag in lags]
        return np.stack(sums + [0 * sums[0]] * (order + 1 - len(sums)), axis=-1)
    # The chain's response dies out well within this many plain lags.
    reach = int(4 * order / (1 - abs(warp))) + 32
    frequencies = np.linspace(0, np.pi, 2 * reach + 1)
    delays = np.exp(-1j * np.outer(np.arange(order + 1), warp_frequency(frequencies, warp)))
    responses = np.fft.irfft(delays)[:, :reach]
    used = np.flatnonzero(np.abs(responses).max(axis=0) > 1e-10)[-1] + 1
    warped: Array = autocorrelation(frames, used - 1) @ responses[:, :used].T
    return warped


def warp_frequency(frequencies: Array, warp: float) -> Array:
    """Map frequencies, in radians, through the all-pass warping with coefficient `warp`."""
    shift = np.arctan2(warp * np.sin(frequencies), 1 - warp * np.cos(frequencies))
    warped: Array = frequencies + 2 * shift
    return warped


def levinson(correlations: Array) -> tuple[Array, Array]:
    """Solve for the predictor a₁…a_P and residual energy G² (Levinson–Durbin). Zeros if silent."""
    lags = np.moveaxis(correlations, -1, 0).astype(float, order="C")
    predictor = np.zeros_like(lags[1:])
    residual = lags[0] * (1 + 1e-12)  # keeps a pure tone's filter stable
    for m in range(len(predictor)):
        unexplained = lags[m + 1] - (predictor[:m] * lags[m:0:-1]).sum(axis=0)
        reflection = unexplained / np.where(residual > 0, residual, np.inf)
        predictor[:m] -= reflection * predictor[:m][::-1]
        predictor[m] = reflection
        residual = residual * (1 - reflection**2)
    return np.moveaxis(predictor, 0, -1), residual


def inverse_filter(predictor: Array) -> Array:
    """The coefficients of A(z)."""
    ones = np.ones((*predictor.shape[:-1], 1), predictor.dtype)
    return np.concatenate([ones, -predictor], axis=-1)


def on_unit_circle(coefficients: Array, steps: int) -> tuple[Array, Array]:
    """The real and imaginary parts of Σ bₙe^(−iωn) at ω = 0, π/steps, …, π."""
    # For so few coefficients a matrix product beats a padded FFT.
    cosines, sines = _basis(coefficients.shape[-1], steps, np.result_type(coefficients, np.float32))
    return coefficients @ cosines, coefficients @ sines


@cache
def _basis(count: int, steps: int, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    angles = np.outer(np.arange(count), np.linspace(0, np.pi, steps + 1))
    return np.cos(angles).astype(dtype), -np.sin(angles).astype(dtype)
