"""Cutting signals into frames, and streams into pieces of bounded size."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from balsas.core.arrays import Array


def frame(samples: Array, *, length: int, hop: int) -> Array:
    """Cut a signal into overlapping frames, without copying or padding.

    Args:
        samples: A mono signal.
        length: The samples in a frame.
        hop: The samples from one frame's start to the next.

    Returns:
        A read-only view of every whole frame, shaped (frames, length). A signal shorter than
        `length` has no frames.
    """
    if len(samples) < length:
        return np.empty((0, length), samples.dtype)
    return sliding_window_view(samples, length)[::hop]


def local_peaks(levels: Array, *, reach: int) -> Array:
    """The running maximum of non-negative `levels`, `reach` to either side along the last axis."""
    padded = np.pad(levels, [*[(0, 0)] * (levels.ndim - 1), (reach, reach)])
    peaks: Array = sliding_window_view(padded, 2 * reach + 1, axis=-1).max(axis=-1)
    return peaks


def pre_emphasize(samples: Array, *, coefficient: float = 0.95) -> Array:
    """Boost high frequencies: y[n] = x[n] − coefficient · x[n−1].

    Args:
        samples: A mono signal, taken to be silent before its first sample.
        coefficient: From 0, for no change, to 1, for the first difference.

    Returns:
        A new floating-point signal of the same length.
    """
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
    """Average the `length` rows (an odd number) around each row, with edge rows repeated."""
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
