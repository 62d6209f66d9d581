"""Features across frames: their mean, their changes and their neighbours."""

import numpy as np

from balsas.core.arrays import Array


def subtract_mean(features: Array) -> Array:
    """Subtract each feature's mean over time.

    In cepstra this cancels a fixed channel, but not additive noise.

    Args:
        features: Shaped (frames, dimensions).

    Returns:
        The centred features, of the same shape.
    """
    centred: Array = features - features.sum(axis=0) / max(len(features), 1)
    return centred


def stack_frames(features: Array, *, reach: int = 2) -> Array:
    """Concatenate each frame with its neighbours in time order, with edge frames repeated.

    Args:
        features: Shaped (frames, dimensions).
        reach: The number of neighbours on either side.

    Returns:
        An array shaped (frames, (2 · reach + 1) · dimensions).
    """
    return np.column_stack(_neighbours(features, reach))


def deltas(features: Array, *, reach: int = 2) -> Array:
    """Estimate each feature's slope over time, Δ = Σ k·c[t+k] / Σk².

    Args:
        features: Shaped (frames, dimensions). Edge frames are repeated.
        reach: k runs from −reach to reach. At least 1.

    Returns:
        The deltas, of the same shape.
    """
    lags = np.arange(-reach, reach + 1)
    return _weighted_neighbours(features, lags / (lags**2).sum())


def double_deltas(features: Array, *, reach: int = 2) -> Array:
    """Estimate each feature's curvature over time, ΔΔ = 2Σ uₖ·c[t+k] / Σuₖ².

    Args:
        features: Shaped (frames, dimensions). Edge frames are repeated.
        reach: k runs from −reach to reach, with uₖ = k² − mean(k²). At least 1.

    Returns:
        The double deltas, of the same shape.
    """
    squares = np.arange(-reach, reach + 1) ** 2
    centred = squares - squares.mean()
    return _weighted_neighbours(features, 2 * centred / (centred**2).sum())


def _weighted_neighbours(features: Array, weights: Array) -> Array:
    total = np.zeros(features.shape, np.result_type(features, np.float32))
    for weight, shifted in zip(
        weights.tolist(), _neighbours(features, len(weights) // 2), strict=True
    ):
        total += weight * shifted
    return total


def _neighbours(features: Array, reach: int) -> list[Array]:
    padded = np.concatenate([*[features[:1]] * reach, features, *[features[-1:]] * reach])
    return [padded[start : start + len(features)] for start in range(2 * reach + 1)]
