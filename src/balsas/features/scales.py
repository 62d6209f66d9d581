"""Perceptual frequency scales."""

import numpy as np

from balsas.core.arrays import Array


def mel(hertz: Array | float) -> Array:
    """Convert frequencies to the mel scale, 1000·log₂(1 + f/1000).

    Args:
        hertz: One frequency or an array of them, in Hz.

    Returns:
        Mels, of the same shape.
    """
    return np.asarray(1000 * np.log2(1 + hertz / 1000))


def bark(hertz: Array | float) -> Array:
    """Convert frequencies to the Bark scale, 6·asinh(f/600).

    Args:
        hertz: One frequency or an array of them, in Hz.

    Returns:
        Barks, of the same shape.
    """
    return np.asarray(6 * np.arcsinh(hertz / 600))


def bark_warp(rate: float) -> float:
    """Find the all-pass coefficient whose frequency warping comes closest to the Bark scale.

    Args:
        rate: The sample rate in Hz.

    Returns:
        The coefficient β, for the `warp` of `lpc` or `peak_histograms`.
    """
    return float(1.0674 * np.sqrt(2 / np.pi * np.arctan(0.06583 * rate / 1000)) - 0.1916)
