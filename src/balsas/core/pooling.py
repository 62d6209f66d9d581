"""Pooling statistics of short cells of speech, which add up to an embedding of any part."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import Speech


@dataclass(frozen=True)
class CellStatistics:
    sums: Array  # a row for each cell
    embed: Callable[[Array], Array]  # from rows of added-up sums to rows of embeddings
    network: str = ""  # that made them, if one did


@runtime_checkable
class Pooler(Protocol):
    def cell_statistics(self, speech: Speech, edges: Array) -> CellStatistics:
        """Compute the pooling statistics of each cell.

        `edges` count frames of speech: the first of each cell, and then the total.
        """


def cell_members(positions: Array, edges: Array) -> tuple[int, Array]:
    """Assign rising frame positions to cells.

    Returns the first cell's number, and a 0/1 matrix (cells from that one on, positions).
    """
    cells = np.searchsorted(edges[1:-1], positions, side="right")
    return int(cells[0]), (cells == np.arange(cells[0], cells[-1] + 1)[:, None]).astype(np.float32)


def gather_cells(parts: Iterable[tuple[int, Array]], count: int) -> Array:
    """Sum (first cell's number, rows) parts into one table with a row for each of `count` cells."""
    sums = np.zeros((0, 0), np.float32)
    for first, rows in parts:
        if not sums.size:
            sums = np.zeros((count, rows.shape[1]), np.float32)
        sums[first : first + len(rows)] += rows
    return sums
