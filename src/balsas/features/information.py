"""The mutual-information similarity of histograms (Bastys, Kisel and Šalna, 2010)."""

import numpy as np

from balsas.core.arrays import Array

_CELLS_AT_ONCE = 1 << 16


def similarity(first: Array, second: Array) -> Array:
    """Compute the mutual-information similarity ρ of two histograms.

    With g(n) = n·log n, ρ = Σ[g(x+y) − g(x) − g(y)] / [g(Σx+Σy) − g(Σx) − g(Σy)].

    Args:
        first: The counts x, with bins along the last axis.
        second: The counts y, in the same bins. The other axes broadcast.

    Returns:
        ρ for each pair: 0 if they are disjoint, 1 if proportional, NaN if one is empty.

    Raises:
        ValueError: The shapes do not broadcast.
    """
    first, second = np.asarray(first, float), np.asarray(second, float)
    shared = _sum_g(first + second) - _sum_g(first) - _sum_g(second)
    return _ratio(shared, first.sum(axis=-1), second.sum(axis=-1))


def similarity_timeline(reference: Array, questioned: Array) -> Array:
    """Compute the mean `similarity` of each questioned second to all reference seconds.

    Args:
        reference: Whole counts with seconds along the first axis, as from `peak_histograms`.
        questioned: The same for the other recording.

    Returns:
        A value for each second of `questioned`. Empty seconds of either side are left out.

    Raises:
        ValueError: One side has no counts, or the two have different numbers of bins.
    """
    first, second = (_filled(side.reshape(len(side), -1)) for side in (reference, questioned))
    table = _g(np.arange(first.max() + second.max() + 1, dtype=float)).astype(np.float32)
    own = [table[side].sum(axis=1, dtype=float) for side in (first, second)]
    totals = first.sum(axis=1, dtype=float), second.sum(axis=1, dtype=float)
    timeline = np.empty(len(second))
    step = max(_CELLS_AT_ONCE // first.size, 1)
    for start in range(0, len(second), step):
        rows = slice(start, start + step)
        joint = table.take(second[rows, None] + first).sum(axis=2)
        shared = joint - own[0] - own[1][rows, None]
        timeline[rows] = _ratio(shared, totals[0], totals[1][rows, None]).mean(axis=1)
    return timeline


def top_half(timeline: Array) -> float:
    """Average the larger half of a timeline, so that other speakers count for little.

    Args:
        timeline: Similarities, as from `similarity_timeline`.

    Returns:
        The recording's score; NaN if the timeline is empty.
    """
    return float(np.sort(timeline)[len(timeline) // 2 :].mean())


def _filled(seconds: Array) -> Array:
    counts: Array = seconds[seconds.any(axis=1)].astype(np.intp)
    return counts


def _ratio(shared: Array, first: Array, second: Array) -> Array:
    whole = _g(first + second) - _g(first) - _g(second)
    ratios: Array = np.clip(shared / np.where(whole > 0, whole, np.nan), 0, 1)
    return ratios


def _sum_g(counts: Array) -> Array:
    sums: Array = _g(counts).sum(axis=-1)
    return sums


def _g(counts: Array) -> Array:
    products: Array = counts * np.log(np.maximum(counts, 1e-300))
    return products
