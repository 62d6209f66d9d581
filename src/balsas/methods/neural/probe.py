"""A fixed synthetic input, by which weights are recognised and rewritten graphs checked."""

import numpy as np

from balsas.core.arrays import Array
from balsas.features.filterbank import CENTRES_HZ

CHUNK_FRAMES = 200
STRIDE = 2  # input frames for each frame that the trunk puts out


def probe_chunk() -> Array:
    """Centred log energies, shaped (1, 200, 80), of a buzz with moving pitch and formants."""
    time = np.arange(CHUNK_FRAMES)[:, None] / 100
    pitch = 150 + 30 * np.sin(4 * time)
    harmonics = np.cos(2 * np.pi * CENTRES_HZ / pitch) * np.exp(-CENTRES_HZ / 2000)
    formants = np.sum(
        [
            np.exp(-((np.log(CENTRES_HZ / centre) - 0.3 * np.sin(pace * time)) ** 2) / 0.05)
            for centre, pace in ((500, 11), (1500, 7), (2600, 5), (5000, 17))
        ],
        axis=0,
    )
    logs = (1 + np.tanh(3 * np.sin(19 * time) + 1)) * (1 + 1.5 * formants + harmonics)
    chunk: Array = (logs - logs.mean(axis=0)).astype(np.float32)[None]
    return chunk
