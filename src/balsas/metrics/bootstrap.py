"""Confidence intervals by resampling speakers, as one speaker's trials are not independent."""

from collections.abc import Iterator

import numpy as np

from balsas.core.arrays import Array

MIN_SPEAKERS = 5


def link_speakers(known: Array, questioned: Array, is_target: Array) -> tuple[Array, Array]:
    """Infer each trial's two speakers from its file numbers: a genuine trial's files share one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    files = max(known.max(), questioned.max()) + 1
    links = np.ones(is_target.sum(), bool), (known[is_target], questioned[is_target])
    speakers = connected_components(coo_array(links, shape=(files, files)), directed=False)[1]
    return speakers[known], speakers[questioned]


def resample(
    first: Array,
    second: Array,
    is_target: Array,
    values: list[tuple[Array, Array, int]],
    count: int,
) -> Iterator[list[Array]]:
    """Draw speakers with replacement `count` times, and yield weighted histograms of the trials.

    Each of `values` describes one histogram: (each trial's amount, its bin, the number of bins).

    A genuine trial counts as often as its speaker is drawn, and an impostor trial as often as
    its pair can be formed. Draws that lack either kind of trial are skipped.
    """
    from scipy.sparse import csr_array

    speakers = int(max(first.max(), second.max())) + 1
    # A genuine trial's partner is one more speaker, who is always drawn once.
    codes = first.astype(np.int64) * (speakers + 1) + np.where(is_target, speakers, second)
    pairs, pair_of = np.unique(codes, return_inverse=True)
    left, right = np.divmod(pairs, speakers + 1)
    tables = [
        csr_array((amounts.astype(float), (bins, pair_of)), shape=(size, len(pairs)))
        for amounts, bins, size in values
    ]
    rng = np.random.default_rng(0)
    for _ in range(count):
        drawn = np.r_[np.bincount(rng.integers(speakers, size=speakers), minlength=speakers), 1.0]
        weights = drawn[left] * drawn[right]
        if weights[right == speakers].any() and weights[right < speakers].any():
            yield [table @ weights for table in tables]
