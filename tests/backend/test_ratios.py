import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from balsas.backend.bounds import empirical_bounds
from balsas.backend.calibration import Calibration, quality_terms
from balsas.backend.cohort import closest_impostors, normalise
from balsas.core.verbal import describe
from balsas.system.base import System

scores = st.lists(st.integers(-8, 8), min_size=1, max_size=40).map(np.array)


def test_calibration_recovers_the_true_ratio_at_each_duration():
    """For unit Gaussians at 0 and d, the true llr is d·s − d²/2."""
    rng = np.random.default_rng(0)
    is_target = rng.random(60_000) < 0.5
    first, second = np.zeros((2, 60_000, 4))
    second[:, 0] = rng.choice([0.0, 3.0], 60_000)
    distance = 3 - second[:, 0] * 2 / 3
    observed = rng.standard_normal(60_000) + distance * is_target
    terms = quality_terms(first, second)
    calibration = Calibration.fit(observed[:, None], terms, is_target, speakers=1000)
    errors = calibration(observed[:, None], terms) - (distance * observed - distance**2 / 2)
    assert np.sqrt(np.mean(errors**2)) < 0.1
    assert np.array_equal(terms, quality_terms(second, first))


@given(st.integers(3, 2000), st.integers(3, 2000))
def test_perfect_separation_supports_no_more_than_the_count_of_trials(genuine, impostor):
    is_target = np.arange(genuine + impostor) < genuine
    low, high = empirical_bounds(np.where(is_target, 40.0, -40.0), is_target)
    assert high == pytest.approx(np.log((impostor + 1) * genuine / (genuine + 1)), abs=0.011)
    assert -low == pytest.approx(np.log((genuine + 1) * impostor / (impostor + 1)), abs=0.011)


def test_ratios_that_tell_nothing_are_bounded_at_one():
    useless = np.random.default_rng(0).normal(0, 5, 1000)
    assert empirical_bounds(np.tile(useless, 2), np.arange(2000) < 1000) == pytest.approx(
        0, abs=0.02
    )


@given(st.floats(0.1, 10), st.floats(-5, 5))
def test_normalisation_removes_a_voices_own_scale_and_shift(scale, shift):
    cohort, members = np.random.default_rng(0).standard_normal(180), np.arange(180).reshape(2, 90)
    top = np.sort(cohort[90:])[-30:]
    impostors = closest_impostors(scale * cohort + shift, members)
    found = normalise(np.array([scale * 3 + shift]), impostors[None], np.array([[0.0, 1.0]]))
    assert found.item() == pytest.approx((3 - top.mean()) / top.std())


@given(scores)
def test_any_of_several_voices_is_their_mean_ratio(llrs):
    assert System.any_of(llrs.astype(float)) == pytest.approx(np.log(np.exp(llrs).mean()))


@pytest.mark.parametrize(
    ("ratio", "words"),
    [
        (1.9, "no support"),
        (1 / 1.9, "no support"),
        (7, ": weak support for the same"),
        (1 / 54.3, "about 54 times more probable if only other people"),
        (1234, "about 1,200 times more probable if the known speaker"),
        (1234, ": strong support"),
    ],
)
def test_the_verbal_scale(ratio, words):
    assert words in describe(np.log(ratio))
