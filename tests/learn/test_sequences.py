"""Dynamic time warping and hidden Markov models."""

import itertools
import tracemalloc

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given
from hypothesis import strategies as st

from balsas.dsp.warping import sequence_distance, warp_distance
from balsas.learn.hmm import Hmm
from balsas.methods.text.segmenting import cut_words

generators = st.integers(0, 2**32).map(np.random.default_rng)


def column(*values):
    return np.array(values, float)[:, None]


def test_published_checks():
    assert warp_distance(column(0, 2, 3, 5), column(0, 3, 4)) == pytest.approx(0.5)
    moves, emissions = np.array([[0.5, 0.5], [0, 1]]), np.array([[0.9, 0.1], [0.2, 0.8]])
    model = Hmm(np.array([1.0, 0]), moves, emissions, np.ones(2))
    assert np.exp([model.forward(np.eye(2)), model.viterbi(np.eye(2))]) == pytest.approx(
        [0.405, 0.36]
    )


@given(generators, st.integers(1, 6), st.integers(1, 12))
def test_warping_finds_the_best_of_all_paths_or_none(rng, frames, length):
    test, reference = rng.standard_normal((frames, 2)), rng.standard_normal((length, 2))
    paths = (np.cumsum([0, *steps]) for steps in itertools.product(range(3), repeat=frames - 1))
    costs = [
        np.linalg.norm(test - reference[p], axis=1).mean() for p in paths if p[-1] == length - 1
    ]
    assert warp_distance(test, reference) == pytest.approx(min(costs, default=np.inf))


def test_a_sequence_picks_from_each_slot_and_a_loop_from_all():
    low, high, other = column(0, 0, 1), column(5, 6, 6), column(9, 9, 9)
    test = np.concatenate([high, low, high])
    assert sequence_distance(test, [[other, high], [low], [high]], 3) == pytest.approx(1)
    assert sequence_distance(test, [[low, high, other]], 3, loop=True) == pytest.approx(1)
    assert sequence_distance(test, [[low], [high], [low]], 3) > 2


def test_warping_holds_no_matrix_of_all_pairs():
    test, reference = np.random.default_rng(0).standard_normal((2, 4000, 4))
    tracemalloc.start()
    warp_distance(test, reference)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(test) * len(reference)


@given(generators)
def test_the_model_agrees_with_hmmlearn_and_training_never_lowers_the_likelihood(rng):
    start, moves, emissions = (
        rng.dirichlet(np.ones(n), size) for n, size in ((3, None), (3, 3), (4, 3))
    )
    symbols = rng.integers(4, size=30)
    theirs = CategoricalHMM(3, n_features=4, n_iter=1, init_params="")
    theirs.startprob_, theirs.transmat_, theirs.emissionprob_ = start, moves, emissions
    ours, seen = Hmm(start, moves, emissions, np.ones(3)), np.eye(4)[symbols]
    assert ours.forward(seen) == pytest.approx(theirs.score(symbols[:, None]))
    assert ours.viterbi(seen) == pytest.approx(theirs.decode(symbols[:, None])[0])
    refined, theirs = ours.refine([seen]), theirs.fit(symbols[:, None])
    np.testing.assert_allclose(refined.transitions, theirs.transmat_, atol=1e-5)
    np.testing.assert_allclose(refined.emissions, theirs.emissionprob_, atol=1e-5)
    assert refined.forward(seen) >= ours.forward(seen) - 1e-6


@given(st.lists(st.integers(20, 50), min_size=1, max_size=12))
def test_words_are_cut_at_their_pauses(lengths):
    cuts, breaks = np.cumsum(lengths)[:-1], np.zeros(sum(lengths))
    breaks[cuts] = 7
    assert cut_words(breaks, np.ones(len(lengths))).tolist() == cuts.tolist()
