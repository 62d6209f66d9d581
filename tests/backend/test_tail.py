import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from balsas.backend.tail import LEAST_STRANGERS, Strangers, Tail
from balsas.backend.thresholds import Threshold, reason_for_refusal

TAIL = Tail(np.array([3.0, 2.0]), np.array([2.5, 1.5]), np.array(1e-4))


def test_without_strangers_the_tail_is_that_of_the_worst_population():
    rng, rows = np.random.default_rng(0), np.arange(200_000)
    populations = rows // 20 % 2
    tail = Tail.fit(rng.normal(3.0 * populations - 5, 2), rows // 20, populations, 10**6)
    for rate in (0.01, 0.001):
        assert tail.threshold(rate) == pytest.approx(NormalDist(-2, 2).inv_cdf(1 - rate), abs=0.15)


@pytest.mark.parametrize("offset", [-4, 0, 1.5])
def test_other_speakers_keep_the_rate_in_a_population_that_scores_otherwise(offset):
    rng, rows = np.random.default_rng(0), np.arange(100_000)
    tail = Tail.fit(rng.normal(-3, 2, len(rows)), rows // 20, 0 * rows, 10**6)
    scores = rng.normal(offset - 3, 2, (10_000, 31))
    alarms = np.mean([row[0] >= tail.threshold(0.01, Strangers(row[1:])) for row in scores])
    assert 0.001 < alarms < 0.013


def test_the_speakers_own_other_entries_do_not_raise_the_threshold():
    scores = np.random.default_rng(0).normal(-4, 2, 60)
    plain, doubled = (TAIL.threshold(0.01, Strangers(one)) for one in (scores, np.r_[scores, 9, 9]))
    assert doubled == pytest.approx(plain, abs=0.3)


def test_too_few_strangers_show_nothing():
    assert TAIL.threshold(0.001, Strangers(np.full(LEAST_STRANGERS - 1, -9.0))) == 5


@given(st.floats(1e-10, 0.5), st.one_of(st.none(), st.floats(-8, 4)))
def test_the_rate_is_the_inverse_of_the_threshold(rate, level):
    strangers = None if level is None else Strangers(np.full(30, level))
    assert TAIL.rate(TAIL.threshold(rate, strangers), strangers) == pytest.approx(rate)


def test_past_the_data_a_threshold_is_marked_and_rises_as_the_ratio_must():
    shown, beyond = (Threshold.at(0.01, count, TAIL) for count in (100, 1000))
    assert (shown.is_extrapolated, beyond.is_extrapolated) == (False, True)
    assert beyond.score - shown.score == pytest.approx(math.log(10))


def test_evidence_against_a_person_is_never_accepted():
    assert Threshold.at(0.5, 1, TAIL, Strangers(np.full(30, -9.0))).score == 0


def test_somebody_else_differs_from_too_little_evidence():
    reasons = [reason_for_refusal(math.log(ratio)) for ratio in (1 / 11, 1 / 9, 9)]
    assert reasons == ["somebody_else", "insufficient_evidence", "insufficient_evidence"]
