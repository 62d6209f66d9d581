"""Speaker clustering of cells: over-cluster each stretch, merge clusters, and resegment."""

from dataclasses import replace

import numpy as np

from balsas.backend.calibration import quality_terms
from balsas.core.arrays import Array
from balsas.diarization.calibration import ClusterCalibration
from balsas.diarization.cell_embeddings import WHOLE, CellEmbeddings, Clusters
from balsas.learn.linkage import best_labels, renumbered, ward
from balsas.learn.vectors import sums_by_label, unit

WINDOW_CELLS = 4

_PIECE_SECONDS = 3.0
_MOST_PIECES = 14
_IN_PAUSE = 0.5  # the cost of a change of voice in a pause, over that within speech
_LEAST_SECONDS = 1.0
_MINOR_SHARE, _MINOR_SECONDS = 0.025, 30.0
_MINOR_MARGIN = 2.0
_CAUTION = 1.5
_NEAR_CELLS = 4
_CELLS_AT_ONCE = 256
_ROUNDS = 2


def cluster(
    embedded: CellEmbeddings, calibrator: ClusterCalibration, count: int | None = None
) -> Array:
    """Return each cell's speaker, numbered by first appearance. `count` fixes their number."""
    least, tuning = count or 1, calibrator.tuning
    # The close decisions wait until the clusters are purer.
    cautious = replace(calibrator, tuning=replace(tuning, apart=tuning.apart + _CAUTION))
    pool = Clusters(embedded.cell_statistics.sums[:0], np.zeros(0))
    for own in embedded.stretches:
        labels = pieces(embedded, own, tuning.switch, least)
        labels = _merge(embedded, cautious, embedded.gather(labels, own), least, np.inf)[1][labels]
        labels = _if_enough(_reconsider(embedded, labels, tuning.switch, own), least, labels)
        new = embedded.gather(labels, own)
        both = Clusters(np.concatenate([pool.sums, new.sums]), np.r_[pool.seconds, new.seconds])
        pool, owners = _merge(embedded, calibrator, both, least, np.inf)
    found = owners[labels] if len(embedded.stretches) == 1 else None
    for _ in range(_ROUNDS):
        kept = _credible(embedded, calibrator, pool) | (
            pool.seconds >= np.sort(pool.seconds)[-least:][0]
        )
        if kept.sum() == 1:
            return np.zeros(len(embedded.vectors), int)
        labels = _if_enough(_follow(embedded, pool.sums[kept], tuning.switch), least, found)
        labels = _if_enough(_reconsider(embedded, labels, tuning.switch), least, labels)
        pool, owners = _merge(embedded, calibrator, embedded.gather(labels), least, count or np.inf)
        found = owners[labels]
    return renumbered(owners[labels])


def pieces(embedded: CellEmbeddings, own: slice, switch: float, least: int = 1) -> Array:
    """Over-cluster a stretch: label its cells with more clusters than it has speakers."""
    vectors = embedded.vectors[own]
    windows = unit(np.add.reduceat(vectors, np.arange(0, len(vectors), WINDOW_CELLS)))
    count = int(np.clip(embedded.cells.seconds[own].sum() // _PIECE_SECONDS, 2, _MOST_PIECES))
    labels = ward(windows, max(count, least + 1)).repeat(WINDOW_CELLS)[: len(vectors)]
    return _if_enough(
        _follow(embedded, embedded.gather(labels, own).sums, switch, own), least, labels
    )


def likeness(embedded: CellEmbeddings, calibrator: ClusterCalibration, clusters: Clusters) -> Array:
    """For each pair of clusters, the log ratio that they are one voice; −∞ on the diagonal."""
    vectors, quality = embedded.place(clusters.sums), embedded.quality(clusters)
    first, second = np.nonzero(np.tri(len(clusters), k=-1, dtype=bool))
    cosines = (vectors @ vectors.T)[first, second, None].astype(float)
    llrs = np.full((len(clusters), len(clusters)), -np.inf)
    found = calibrator.calibration(cosines, quality_terms(quality[first], quality[second]))
    llrs[first, second] = llrs[second, first] = found
    return llrs


def _credible(embedded: CellEmbeddings, calibrator: ClusterCalibration, pool: Clusters) -> Array:
    """Return a mask of the clusters that are long or distinct enough to be speakers.

    Long recordings hold many unusual moments, such as overlaps, so a minor cluster must stand well
    apart.
    """
    if len(pool) == 1:
        return np.ones(1, bool)
    is_minor = pool.seconds < min(_MINOR_SHARE * pool.seconds.sum(), _MINOR_SECONDS)
    stands_apart = (
        likeness(embedded, calibrator, pool).max(axis=1) < calibrator.tuning.apart - _MINOR_MARGIN
    )
    credible: Array = (pool.seconds >= _LEAST_SECONDS) & (stands_apart | ~is_minor)
    return credible


def _merge(
    embedded: CellEmbeddings,
    calibrator: ClusterCalibration,
    clusters: Clusters,
    least: int,
    most: float,
) -> tuple[Clusters, Array]:
    """Merge the likeliest pair of clusters, again and again, while it may be one speaker.

    Returns the merged clusters, and each old cluster's new number.
    """
    owners = np.arange(len(clusters))
    while (count := len(clusters)) > least:
        llrs = likeness(embedded, calibrator, clusters)
        kept, gone = sorted(divmod(int(llrs.argmax()), count))
        if llrs[kept, gone] < calibrator.tuning.apart and count <= most:
            break
        moves = np.arange(count) - (np.arange(count) > gone)
        moves[gone] = kept
        clusters, owners = clusters.relabelled(moves), moves[owners]
    return clusters, owners


def _follow(embedded: CellEmbeddings, voices: Array, switch: float, own: slice = WHOLE) -> Array:
    """Resegment: return each cell's speaker on the likeliest path."""
    return _best_path(embedded, embedded.vectors[own] @ embedded.place(voices).T, switch, own)


def _reconsider(
    embedded: CellEmbeddings, labels: Array, switch: float, own: slice = WHOLE
) -> Array:
    """Resegment, scoring each cell against its own cluster without the cells around it.

    Otherwise a stretch would always look like the cluster that it has helped to make.
    """
    if not labels.max():
        return labels
    vectors = embedded.vectors[own]
    sums = sums_by_label(vectors, labels)
    scores = vectors @ unit(sums).T
    for start in range(0, len(labels), _CELLS_AT_ONCE):
        rows = np.arange(start, min(start + _CELLS_AT_ONCE, len(labels)))
        around = np.arange(
            max(start - _NEAR_CELLS, 0), min(rows[-1] + _NEAR_CELLS + 1, len(labels))
        )
        near = (np.abs(rows[:, None] - around) <= _NEAR_CELLS) & (
            labels[rows, None] == labels[around]
        )
        rest = sums[labels[rows]] - near.astype(np.float32) @ vectors[around]
        lengths = np.linalg.norm(rest, axis=1) + 1e-2  # nothing may be left but rounding
        scores[rows, labels[rows]] = np.vecdot(vectors[rows], rest) / lengths
    return _best_path(embedded, scores, switch, own)


def _if_enough(labels: Array, least: int, otherwise: Array | None) -> Array:
    """Return `labels`, or `otherwise` if they have fewer speakers than the user asked for."""
    return labels if otherwise is None or labels.max() + 1 >= least else otherwise


def _best_path(embedded: CellEmbeddings, scores: Array, switch: float, own: slice) -> Array:
    after_pause = embedded.cells.after_pause[own.start :][: len(scores) - 1]
    return renumbered(best_labels(scores, switch * np.where(after_pause, _IN_PAUSE, 1)))
