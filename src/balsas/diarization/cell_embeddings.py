"""Embeddings of one channel's cells, and of any groups of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from balsas.backend.conditions import measure_quality, shortness
from balsas.core.arrays import Array
from balsas.core.pooling import CellStatistics
from balsas.core.speech import Condition
from balsas.diarization.calibration import Wccn
from balsas.diarization.cells import Cells
from balsas.learn.vectors import sums_by_label

WHOLE = slice(None)

_STRETCH_CELLS = 400
# More speech does not make one voice more alike: over minutes, people move and change their tone.
_SURE_SECONDS = 15.0
_ACROSS_PAUSE = 0.3  # how much a neighbour counts, if a pause parts it from the cell
_AT_CHANGE = 0.05  # how much a cell counts beside a change of voice, where it holds both


@dataclass(frozen=True)
class Clusters:
    sums: Array
    seconds: Array

    def __len__(self) -> int:
        return len(self.seconds)

    def relabelled(self, labels: Array) -> "Clusters":
        return Clusters(sums_by_label(self.sums, labels), np.bincount(labels, self.seconds))


@dataclass(frozen=True)
class CellEmbeddings:
    cells: Cells
    cell_statistics: CellStatistics
    condition: Condition
    wccn: Wccn

    @cached_property
    def stretches(self) -> list[slice]:
        """Runs of cells, each short enough to compare all of its windows with each other."""
        total = len(self.cells.spans)
        borders = np.linspace(0, total, -(-total // _STRETCH_CELLS) + 1).astype(int)
        return [slice(*pair) for pair in pairwise(borders.tolist())]

    @cached_property
    def vectors(self) -> Array:
        """The embedding of each cell, pooled with its two neighbours."""
        shares = np.where(self.cells.after_pause, _ACROSS_PAUSE, 1).astype(np.float32)[:, None]
        parts = []
        for own in self.stretches:
            first = max(own.start - 1, 0)
            sums = self.cell_statistics.sums[first : own.stop + 1]
            windows = sums.copy()
            windows[1:] += shares[first : own.stop] * sums[:-1]
            windows[:-1] += shares[first : own.stop] * sums[1:]
            parts.append(self.place(windows[own.start - first : own.stop - first]))
        return np.concatenate(parts)

    def without(self, is_gone: Array) -> "CellEmbeddings":
        if not is_gone.any():
            return self
        cell_statistics = replace(self.cell_statistics, sums=self.cell_statistics.sums[~is_gone])
        return replace(self, cells=self.cells.without(is_gone), cell_statistics=cell_statistics)

    def place(self, sums: Array) -> Array:
        """Turn rows of summed pooling statistics into WCCN-normalised embeddings."""
        return self.wccn.place(self.cell_statistics.embed(sums))

    def quality(self, clusters: Clusters) -> Array:
        """Return each cluster's quality measures: the channel's, with its own duration."""
        quality = np.repeat(self._quality, len(clusters), axis=0)
        quality[:, 0] = shortness(np.minimum(clusters.seconds, _SURE_SECONDS))
        return quality

    def gather(self, labels: Array, own: slice = WHOLE) -> Clusters:
        """Sum the cells' pooling statistics by label, discounting cells at a change of speaker."""
        changes, weights = np.flatnonzero(np.diff(labels)), np.ones(len(labels), np.float32)
        weights[changes] = weights[changes + 1] = _AT_CHANGE
        sums = sums_by_label(self.cell_statistics.sums[own], labels, weights)
        return Clusters(sums, np.bincount(labels, weights * self.cells.seconds[own]))

    @cached_property
    def _quality(self) -> Array:
        return measure_quality([self.condition])
