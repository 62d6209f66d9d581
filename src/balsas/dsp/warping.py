"""Dynamic time warping: each test frame moves 0, 1 or 2 frames along a reference."""

from collections.abc import Iterator, Sequence

import numpy as np

from balsas.core.arrays import Array

_ROWS_AT_ONCE = 64


def warp_distance(test: Array, reference: Array) -> float:
    """The mean frame distance along the best DTW path, with both ends fixed; infinite if none."""
    rows = _distances(test, reference)
    totals = np.full(len(reference) + 2, np.inf)
    totals[2] = next(rows)[0]
    stay, step, skip, best = totals[2:], totals[1:-1], totals[:-2], np.empty(len(reference))
    for row in rows:
        np.minimum(step, skip, out=best)
        np.minimum(best, stay, out=best)
        np.add(best, row, out=stay)
    return float(totals[-1]) / len(test)


def sequence_distance(
    test: Array, slots: Sequence[Sequence[Array]], switch: float, *, loop: bool = False
) -> float:
    """The DTW distance from `test` to a sequence of slots, each with alternative references.

    The path takes the best reference of each slot in turn, and pays `switch` to enter each.

    With `loop`, the slots may be passed any number of times.
    """
    # Two cells precede each reference: a barrier, and an entry from the previous slot's best end.
    references = [reference for slot in slots for reference in slot]
    laid = np.concatenate([np.pad(reference, ((2, 0), (0, 0))) for reference in references])
    ends = np.cumsum([len(reference) + 2 for reference in references]) - 1
    doors = ends - [len(reference) for reference in references]
    sizes = [len(slot) for slot in slots]
    firsts, before = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(slots)) - 1, sizes)
    tolls = np.where((before < 0) & (not loop), np.inf, switch)
    totals = np.full(len(laid), np.inf)
    totals[doors[before < 0]] = switch
    for row in _distances(test, laid):
        totals[2:] = np.minimum(totals[2:], np.minimum(totals[1:-1], totals[:-2])) + row[2:]
        finished = np.minimum.reduceat(totals[ends], firsts)
        totals[doors], totals[doors - 1] = finished[before] + tolls, np.inf
    return float(finished[-1]) / len(test)


def _distances(test: Array, reference: Array) -> Iterator[Array]:
    """Yield each test frame's distances to the reference, so that no full matrix is held."""
    right = np.vstack([-2 * reference.T, np.vecdot(reference, reference)])
    for start in range(0, len(test), _ROWS_AT_ONCE):
        batch = test[start : start + _ROWS_AT_ONCE].astype(float)
        squares = batch @ right[:-1] + right[-1]
        squares += np.vecdot(batch, batch)[:, None]
        yield from np.sqrt(np.abs(squares, out=squares), out=squares)
