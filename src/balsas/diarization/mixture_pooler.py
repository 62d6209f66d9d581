"""Embeddings of short stretches without the network: adapted means, in few dimensions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from balsas.core.arrays import Array
from balsas.core.method import Band
from balsas.core.pooling import CellStatistics, gather_cells
from balsas.core.speech import Speech
from balsas.learn.mixture import Mixture
from balsas.methods.frames.front_end import FrontEnd, in_pieces, usable_rows


@dataclass(frozen=True)
class MixturePooler:
    front_end: FrontEnd
    band: Band
    ubm: Mixture
    axes: Array  # (supervector's length, dimensions)

    def cell_statistics(self, speech: Speech, edges: Array) -> CellStatistics:
        return CellStatistics(
            gather_cells(self._parts(speech, edges), len(edges) - 1), lambda sums: sums
        )

    @cached_property
    def _projection(self) -> Array:
        """Maps Σγ(x − μ) to the axes, as if each component had its usual share of frames."""
        scales = 1 / np.sqrt(self.ubm.weights[:, None] * self.ubm.variances)
        projection: Array = (scales.reshape(-1, 1) * self.axes).astype(np.float32)
        return projection

    def _parts(self, speech: Speech, edges: Array) -> Iterator[tuple[int, Array]]:
        means = self.ubm.means.astype(np.float32)
        for piece in in_pieces(self._rows(speech), self.front_end.features):
            frames = self.front_end.normalised(piece[:, 1:].astype(np.float32))
            shares = self.ubm.responsibilities(frames)
            cells = np.searchsorted(edges[1:-1], piece[:, 0], side="right")
            bounds = np.searchsorted(cells, np.arange(cells[0], cells[-1] + 2)).tolist()
            shifts = [
                shares[:, a:b] @ frames[a:b] - shares[:, a:b].sum(axis=1)[:, None] * means
                for a, b in pairwise(bounds)
            ]
            yield int(cells[0]), np.reshape(shifts, (len(shifts), -1)) @ self._projection

    def _rows(self, speech: Speech) -> Iterator[Array]:
        """For each loud frame: how many frames of speech precede it, then its features."""
        for block, spoken in speech.counted_blocks():
            table = self.front_end.table(block, self.band)
            rows = usable_rows(table, block)
            yield np.column_stack([spoken[rows], table[rows]])
