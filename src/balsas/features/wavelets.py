"""Wavelet-packet energies."""

import numpy as np

from balsas.core.arrays import Array


def wavelet_packet_energies(frames: Array, *, depth: int = 5, wavelet: str = "db4") -> Array:
    """Compute each frame's log energy in the equal bands of a wavelet-packet decomposition.

    Args:
        frames: Shaped (frames, samples in a frame).
        depth: The number of levels, which gives 2^depth bands.
        wavelet: The name of a discrete wavelet in PyWavelets.

    Returns:
        Natural logarithms, shaped (frames, 2^depth), from the lowest band up.

    Raises:
        ValueError: `wavelet` is unknown.
    """
    import pywt

    padded = np.pad(frames, ((0, 0), (0, -frames.shape[1] % 2**depth)))
    packet = pywt.WaveletPacket(padded, wavelet, mode="periodization", maxlevel=depth)
    energies = [np.vecdot(node.data, node.data) for node in packet.get_level(depth, order="freq")]
    logs: Array = np.log(np.stack(energies, axis=1) + 1e-12)
    return logs
