import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from balsas.features import similarity, similarity_timeline, top_half

X, Y = np.array([[3, 1, 0], [2, 2, 0]]), np.array([[1, 2, 5], [0, 2, 2], [3, 1, 0]])
counts = st.lists(st.integers(0, 500), min_size=6, max_size=6).filter(any).map(np.array)


def test_published_checks():
    assert similarity([2, 2, 0], [0, 2, 2]) == pytest.approx(0.5, abs=1e-5)
    assert similarity(X[0], Y[0]) == pytest.approx(0.544487, abs=1e-5)
    timeline = similarity_timeline(X, Y)
    assert timeline == pytest.approx([0.578739, 0.422180, 0.975603], abs=1e-5)
    assert top_half(timeline) == pytest.approx(0.777171, abs=1e-5)
    assert timeline.mean() == pytest.approx(0.658841, abs=1e-5)
    assert similarity_timeline(Y, X).mean() == pytest.approx(0.658841, abs=1e-5)
    assert similarity(X.sum(axis=0), Y.sum(axis=0)) == pytest.approx(0.751172, abs=1e-5)


@given(counts, counts)
def test_similarity_is_one_less_the_normalised_mutual_information(x, y):
    p = x.sum() / (x.sum() + y.sum())
    information = entropy(x + y) - p * entropy(x) - (1 - p) * entropy(y)
    assert 0 <= similarity(x, y) <= 1
    assert similarity(x, y) == pytest.approx(1 - information / entropy([p, 1 - p]), abs=1e-8)
    assert similarity_timeline(x[None], y[None]) == pytest.approx([similarity(y, x)], abs=1e-3)


@given(counts, counts, st.integers(1, 50))
def test_proportional_counts_give_one_and_disjoint_ones_zero(x, y, factor):
    assert similarity(x, factor * x) == pytest.approx(1)
    assert similarity(np.r_[x, 0 * y], np.r_[0 * x, y]) == pytest.approx(0, abs=1e-9)


def test_empty_histograms_are_skipped():
    padded = [np.insert(side, 1, 0, axis=0) for side in (X, Y)]
    assert similarity_timeline(*padded) == pytest.approx(similarity_timeline(X, Y))
    assert np.isnan(similarity([0, 0], [1, 2]))


def test_the_timeline_never_holds_all_pairs_of_seconds():
    seconds = np.random.default_rng(0).poisson(2, (1000, 32))
    tracemalloc.start()
    similarity_timeline(seconds, seconds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 1000 * 1000
