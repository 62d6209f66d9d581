import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import balsas
from balsas.backend.thresholds import parse_rate
from balsas.core.verbal import published_strength
from balsas.gallery.closed_set import decay_rate, exponential_llrs
from balsas.learn.vectors import unit
from balsas.store.machines import Machines

CROSS = np.array(
    [[9, 0.5, 0.4, 0.3], [0.5, 9, 0.44, 0.2], [0.4, 0.44, 9, 0.36], [0.3, 0.2, 0.36, 9]]
)


def test_the_published_decay_rate():
    assert decay_rate(CROSS) == pytest.approx(20.628425, abs=1e-5)


@pytest.mark.parametrize(("same_text", "steps"), [(True, [1, -1, -2, -3]), (False, [2, 0, -1, -2])])
def test_the_published_closed_set_ratios(same_text, steps):
    llrs = exponential_llrs(np.array([0.7, 0.5, 0.4, 0.3]), decay_rate(CROSS), same_text=same_text)
    assert llrs == pytest.approx(4.125685 * np.array(steps), abs=1e-5)


@pytest.mark.parametrize("cross", [CROSS[:3, :3], np.ones((5, 5))])
def test_too_few_or_equal_references_are_refused(cross):
    with pytest.raises(balsas.InputError):
        decay_rate(cross)


@given(st.floats(0.1, 50), st.floats(-9, 9), st.integers(0, 99), st.booleans())
def test_the_closed_set_ratio_ignores_the_scale_of_scores(scale, offset, seed, same_text):
    table = np.random.default_rng(seed).normal(size=(7, 6))
    plain, moved = (
        exponential_llrs(one[0], decay_rate(one[1:]), same_text=same_text)
        for one in (table, scale * table + offset)
    )
    assert moved == pytest.approx(plain, abs=1e-6) and plain.max() >= 0


@pytest.mark.parametrize(
    ("llr", "words"),
    [
        (1.9, "inconclusive"),
        (2, "limited"),
        (3, "moderate s"),
        (-4.6, "moderately"),
        (900, "strong"),
    ],
)
def test_the_published_bands(llr, words):
    assert published_strength(llr).startswith(words)


@given(st.one_of(st.text(max_size=8), st.floats()))
def test_a_rate_is_a_small_share_or_is_refused(typed):
    try:
        assert 0 < parse_rate(typed, "--rate") <= 0.5
    except balsas.UsageError as error:
        assert "--rate" in str(error)


@pytest.mark.parametrize("typed", [0.001, "0.1%", " 0,1 %", "1e-3"])
def test_a_rate_as_people_type_it(typed):
    assert parse_rate(typed, "--rate") == 0.001


@pytest.mark.parametrize("scheme", ["one-against-all", "pairwise", "tree"])
@pytest.mark.parametrize("count", [1, 2, 25])
def test_machines_find_well_parted_speakers(scheme, count):
    rng = np.random.default_rng(0)
    takes = unit(2 * rng.normal(size=(count, 1, 200)) + rng.normal(size=(count, 4, 200)))
    machines = Machines(np.concatenate(takes[:, :3]), np.repeat(np.arange(count), 3))
    assert [machines.decide(scheme, one).argmax() for one in takes[:, 3]] == [*range(count)]
