"""Long-term spectral statistics of a take, for methods that have no network to supply any."""

from collections.abc import Iterable

import numpy as np

from balsas.core.arrays import Array


def spectral_statistics(pieces: Iterable[Array]) -> Array:
    """Summarise log filterbank frames by each bin's mean and standard deviation.

    The deviations of the differences from frame to frame, and from bin to bin, are appended.
    """
    sums, count = [], 0
    for logs in pieces:
        table = np.hstack([logs, np.diff(logs, axis=0, prepend=logs[:1]), np.diff(logs, axis=1)])
        sums.append([table.sum(axis=0, dtype=float), (table**2).sum(axis=0, dtype=float)])
        count, bins = count + len(logs), logs.shape[1]
    means, squares = np.sum(sums, axis=0) / count
    return np.concatenate([means[:bins], np.sqrt(np.maximum(squares - means**2, 0))])
