"""The score and its estimates, against the formulas that they stand for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import nbinom

from balsas.words.estimation import fit_model
from balsas.words.model import Counts, WordModel
from balsas.words.population import Session
from balsas.words.terms import Spelling

COUNT, LENGTH = st.integers(0, 30), st.integers(100, 3000)


def text(words, *counts):
    return Counts(np.array(counts, float), np.array([float(words)]))


def model_of(*terms):
    ones = np.ones(len(terms))
    return WordModel(Spelling(True), np.array(terms), 0.01 * ones, 0.25 * ones, ones)


@given(COUNT, LENGTH, COUNT, LENGTH)
def test_a_term_weighs_its_predictive_ratio(x, m, y, n):
    a, b, shape = 0.01 * m, 0.01 * n, 4
    same = nbinom.logpmf(y, shape + x, (shape + a) / (shape + a + b))
    other = nbinom.logpmf(y, shape, shape / (shape + b))
    expected = np.clip(same - other, -1.5, 1.5) / np.sqrt(a / (shape + a) * b / (shape + b))
    model = model_of("so")
    assert model.score(text(m, x), text(n, y)) == pytest.approx(expected, abs=1e-8)
    assert model.score(text(n, y), text(m, x)) == pytest.approx(expected, abs=1e-8)


@given(COUNT, COUNT, COUNT)
def test_hesitations_count_for_nothing_if_one_side_was_edited(x, y, hesitations):
    found = model_of("so", "um").score(text(900, x, hesitations), text(300, y, 0))
    assert found == pytest.approx(model_of("so").score(text(900, x), text(300, y)))


def test_a_habit_is_told_from_a_topic():
    rng, spelling, sessions = np.random.default_rng(0), Spelling(False), []
    names = ["habit", "topic", *(f"w{number}" for number in range(98))]
    for speaker, habit in enumerate([0.2, 1.8] * 20):
        for session in range(4):
            odds = np.r_[habit, rng.choice([0.2, 1.8]), np.ones(98)]
            words = rng.choice(names, 500, p=odds / odds.sum()).tolist()
            sessions.append(Session(str(speaker), str(session), "", words, spelling))
    model = fit_model(sessions, spelling)
    habit, topic = ([*model.terms].index(name) for name in names[:2])
    # Both have a variance of 0.64. It is drawn halfway to 0.4; the dispersion is 1 + 5 × 0.64.
    assert model.variances[[habit, topic]] == pytest.approx([0.52, 0.2], abs=0.1)
    assert model.dispersions[[habit, topic]] == pytest.approx([1, 4.2], rel=0.3)
