import numpy as np
import pytest

from balsas.backend.any_voice import AnyVoice, HeldOut
from balsas.backend.matched import CrossValidated, ScoredTrials
from balsas.metrics.detection import cross_entropy


def gaussian_trials(count=30_000):
    """Scores are N(0, 1) or N(3, 1), so the true log ratio is 3s − 4.5."""
    rng, rows = np.random.default_rng(0), np.arange(count)
    is_target = rows % 5 == 0
    scores = rng.normal(3 * is_target)[:, None]
    return ScoredTrials(rows // 50, rows, is_target, rows // 50 % 3, scores, np.ones_like(scores))


def test_the_true_line_is_found():
    found = CrossValidated.fit(gaussian_trials(), 1000, (8000, 8000))
    assert found.calibrator.lines[0] == pytest.approx([3, -4.5], rel=0.12)


def test_a_fold_never_shapes_its_own_ratios():
    trials = gaussian_trials()
    own = trials.fold == 0
    flipped = ScoredTrials(**{**vars(trials), "is_target": trials.is_target ^ own})
    first, second = (CrossValidated.fit(one, 1000, (8000, 8000)).llrs for one in (trials, flipped))
    assert np.array_equal(first[own], second[own]) and not np.allclose(first, second)


def test_any_of_several_voices_is_a_likelihood_ratio():
    trials = gaussian_trials()
    alone = CrossValidated.fit(trials, 1000, (8000, 8000))
    any_voice, joined = AnyVoice.fit(
        [HeldOut(trials, alone.llrs, alone.unbounded)] * 4, 1000, (8000, 8000)
    )
    assert np.exp(joined.llrs[~joined.trials.is_target]).mean() == pytest.approx(1, abs=0.2)
    scores = np.random.default_rng(0).normal(0, 6, (4, 500))
    best = scores.clip(-4, 4).max(axis=0)
    assert (any_voice(scores, best).llr <= best).all()


def test_cross_entropy_at_even_odds_is_cllr():
    llrs, genuine, impostor = (
        np.array([2.0, 0, -2, 1]),
        np.r_[0.5, 0.5, 0, 0],
        np.r_[0, 0, 0.5, 0.5],
    )
    found = cross_entropy(llrs, genuine, impostor, np.zeros(1))
    assert found == pytest.approx([0.815218], abs=1e-5)
