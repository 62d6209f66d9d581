import numpy as np
import pytest

import balsas
from balsas.backend.fusion import Weighting
from balsas.backend.standardiser import Standardiser
from support import CALL, INTERVIEW

IS_TARGET = np.arange(40_000) % 2 == 0


def ratios(rng, separation):
    """Those of two Gaussians of one variance, which are calibrated by construction."""
    return rng.normal(np.where(IS_TARGET, 1, -1) * separation**2 / 2, separation)


def test_independent_evidence_adds_and_repeated_or_contrary_evidence_does_not():
    rng = np.random.default_rng(0)
    first, second = ratios(rng, 2), ratios(rng, 1)
    scores = np.column_stack([first, second, first + rng.normal(0, 2, len(first)), -ratios(rng, 1)])
    fitted = Weighting.fit(scores, IS_TARGET, np.ones(len(scores)), speakers=1000)
    assert fitted.weights == pytest.approx([1, 1, 0, 0], abs=0.12)


def test_the_standardiser_undoes_a_scale_that_depends_on_one_side():
    rng = np.random.default_rng(0)
    first, second = rng.uniform(0, 3, (2, 20_000, 4))
    noise = rng.standard_normal(len(first))
    scores = (noise * np.exp(first[:, 1]) - 7 * second[:, 2])[:, None]
    standard = Standardiser.fit(scores, first, second, np.ones(len(first)))(scores, first, second)
    before, after = (np.corrcoef(found[:, 0], noise)[0, 1] for found in (scores, standard))
    assert before < 0.7 and after > 0.95


def test_the_default_fusion_reports_its_members_own_scores(network):
    (speaker,) = balsas.compare(INTERVIEW, CALL, method="fusion").questioned.speakers
    assert list(speaker.members) == [
        "neural",
        "gmm-ubm",
        "group-delay",
        "gmm:formants",
        "gmm:pitch",
    ]
    for member, score in speaker.members.items():
        assert score == pytest.approx(balsas.compare(INTERVIEW, CALL, method=member).score)
