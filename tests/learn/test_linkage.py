import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from balsas.diarization.cells import Cells
from balsas.learn.linkage import best_labels, renumbered, ward

generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators, st.integers(1, 6))
def test_ward_agrees_with_scipy(rng, count):
    points = rng.standard_normal((25, 3))
    theirs = fcluster(linkage(points, "ward"), count, "maxclust")
    assert ward(points, count).tolist() == renumbered(theirs).tolist()


@given(generators, st.integers(1, 6))
def test_the_path_is_the_best_of_all(rng, steps):
    scores, costs = rng.standard_normal((steps, 3)), rng.uniform(0, 2, steps - 1)

    def worth(path):
        return scores[np.arange(steps), path].sum() - costs[np.diff(path) != 0].sum()

    best = max(worth(np.array(path)) for path in itertools.product(range(3), repeat=steps))
    assert worth(best_labels(scores, costs)) == pytest.approx(best)


@given(st.lists(st.integers(0, 500), min_size=2, max_size=10, unique=True).map(sorted))
def test_cells_cover_the_speech_and_no_pause(steps):
    intervals = [(a * 0.04, b * 0.04) for a, b in zip(steps[::2], steps[1::2], strict=False)]
    cells = Cells.of(intervals)
    assert cells.seconds.sum() == pytest.approx(sum(b - a for a, b in intervals))
    assert cells.after_pause.sum() == len(intervals) - 1
    assert 0 < cells.seconds.min() <= cells.seconds.max() < 0.38
