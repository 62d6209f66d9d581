"""Runs of true values in a boolean sequence."""

import numpy as np

from balsas.core.arrays import Array


def find_runs(mask: Array) -> Array:
    """Start and end (exclusive) of each run, shaped (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def mask_of(runs: Array, length: int) -> Array:
    """Turn (start, end) runs into a boolean mask. They may overlap and reach outside it."""
    mask = np.zeros(length, bool)
    for start, end in np.clip(runs, 0, length):
        mask[start:end] = True
    return mask


def bridge(mask: Array, *, gap: int) -> Array:
    """Fill the holes of at most `gap` between runs."""
    holes = find_runs(mask).ravel()[1:-1].reshape(-1, 2)
    bridged: Array = mask | mask_of(holes[holes[:, 1] - holes[:, 0] <= gap], len(mask))
    return bridged
