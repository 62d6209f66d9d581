"""Cutting signals into frames, and streams into pieces of bounded size."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from balsas.core.arrays import Array


def frame(samples: Array, *, length: int, hop: int) -> Array:
    """A read-only view of every whole frame, shaped (frames, length)."""
    if len(samples) < length:
        return np.empty((0, length), samples.dtype)
    return sliding_window_view(samples, length)[::hop]


def local_peaks(levels: Array, *, reach: int) -> Array:
    """The highest of non-negative `levels` within `reach` on either side, along the last axis."""
    padded = np.pad(levels, [*[(0, 0)] * (levels.ndim - 1), (reach, reach)])
    peaks: Array = sliding_window_view(padded, 2 * reach + 1, axis=-1).max(axis=-1)
    return peaks


def pre_emphasize(samples: Array, *, coefficient: float = 0.95) -> Array:
    """y[n] = x[n] − coefficient · x[n−1], with silence before the first sample."""
    emphasized = samples.astype(np.result_type(samples, np.float32))
    emphasized[1:] -= coefficient * emphasized[:-1]
    return emphasized


def regroup(parts: Iterable[Array], *, size: int, overlap: int = 0) -> Iterator[Array]:
    """Join a stream along its first axis and cut it every `size` rows.

    Each piece runs `overlap` rows into the next. The last piece takes the remainder, up to
    twice the size, so none is too short to analyse unless the whole stream is.
    """
    held: list[Array] = []
    count = 0
    for part in parts:
        held.append(part)
        count += len(part)
        if count >= 2 * size + overlap:
            rest = np.concatenate(held)
            while len(rest) >= 2 * size + overlap:
                yield rest[: size + overlap]
                rest = rest[size:]
            held, count = [rest], len(rest)
    if count:
        yield np.concatenate(held)


def moving_mean(values: Array, length: int) -> Array:
    """Of an odd number of rows around each, with the first and the last row repeated beyond."""
    reach = length // 2
    sums = values.take(np.arange(-reach, len(values) + reach), axis=0, mode="clip").astype(
        np.float32
    )
    # Sums of 1, 2, 4, … rows, which is several times as quick as a running sum down the columns.
    total, start, width = sums[: len(values)].copy(), 1, 1
    while (width := 2 * width) <= length:
        sums = sums[: -width // 2] + sums[width // 2 :]
        if length & width:
            total += sums[start : start + len(values)]
            start += width
    means: Array = total / length
    return means
