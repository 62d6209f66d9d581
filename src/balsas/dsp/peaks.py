"""Local maxima of many sampled curves at once."""

import numpy as np

from balsas.core.arrays import Array


def find_peaks(curves: Array) -> tuple[Array, Array, Array]:
    """Row, position and height of each interior maximum, refined by a parabola, in order."""
    rising = curves[:, 1:] > curves[:, :-1]
    tops = rising[:, :-1] & ~rising[:, 1:]
    rows, columns = np.divmod(np.flatnonzero(tops), max(tops.shape[1], 1))  # quicker than nonzero
    before, top, after = (curves[rows, columns + step] for step in range(3))
    offsets = (before - after) / (2 * ((before - top) + (after - top)))
    return rows, columns + 1 + offsets, top - (before - after) * offsets / 4


def first_of_each(rows: Array, values: Array, shape: tuple[int, int]) -> Array:
    """Tabulate the first values of each row, padded with NaN. `rows` must be sorted."""
    table = np.full(shape, np.nan)
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    kept = places < shape[1]
    table[rows[kept], places[kept]] = values[kept]
    return table
