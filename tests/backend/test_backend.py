"""The back end on synthetic vectors, where the truth about voices and channels is known."""

from dataclasses import replace

import numpy as np
import pytest

from balsas import InputError
from balsas.backend.backend import Backend
from balsas.backend.cohort import closest_impostors
from balsas.backend.fitting import fit_backend
from balsas.backend.takes import Distortion, LabelledTake
from balsas.backend.trials import deal_folds
from balsas.core.method import Needs
from balsas.core.speech import Condition
from balsas.learn.vectors import unit
from balsas.methods.embedding import EmbeddingMethod
from balsas.metrics.detection import cllr, equal_error_rate

METHOD = EmbeddingMethod(None)
STUDIO, CALL = Condition(20, 8000, 40, 0.1, 30), Condition(20, 3700, 15, 0.1, 30)
LINE = 2 * np.random.default_rng(9).standard_normal(24)


def population(speakers, seed, shuffled=False):
    rng = np.random.default_rng(seed)
    takes = []
    for speaker in range(speakers):
        voice = rng.standard_normal(24)
        for session in "ab":
            voice = rng.standard_normal(24) if shuffled else voice
            for condition in (STUDIO, CALL) * 2:
                vector = voice + 0.7 * rng.standard_normal(24) + LINE * (condition is CALL)
                features = {"vector": unit(vector).astype(np.float32)}
                takes.append(LabelledTake(features, condition, str(speaker), session, ""))
    return takes


def score(backend, known, probe):
    sides = [backend.scoring.prepare(take) for take in known]
    side = backend.scoring.prepare(probe)
    raw = METHOD.scorer([s.features for s in sides])(side.features)
    return backend.score(backend.scoring.evidence(raw, sides, side))


@pytest.fixture(scope="module")
def backend():
    return fit_backend(METHOD, Needs(), population(90, seed=0), frozenset())[0]


def test_new_speakers_get_calibrated_ratios_whatever_the_channel(backend):
    takes = population(40, seed=1)
    known, probes = ([take for take in takes if take.session == s][::3] for s in "ab")
    same = np.array([[k.speaker == p.speaker for k in known] for p in probes])
    raw = np.array([METHOD.scorer([k.features for k in known])(p.features) for p in probes])
    llrs = np.array([score(backend, known, probe)[1] for probe in probes])
    assert equal_error_rate(llrs[same], llrs[~same]) < equal_error_rate(raw[same], raw[~same]) / 2
    assert cllr(llrs[same], llrs[~same]) < 0.35


def test_bounds_respect_the_number_of_speakers(backend):
    pairs_in_folds = 3 * 30 * 29 / 2
    least, greatest = backend.bounds
    assert -np.log1p(90) <= least < 0 < greatest <= np.log1p(pairs_in_folds)


def test_the_ratio_shrinks_away_from_the_training_conditions(backend):
    known, *_, probe = population(1, seed=2)
    probes = [replace(probe, condition=replace(CALL, bandwidth_hz=hz)) for hz in (3700, 3200, 1500)]
    strengths = [abs(score(backend, [known], probe)[1][0]) for probe in probes]
    assert strengths[0] > strengths[1] > 0.01 > strengths[2]


def test_meaningless_labels_give_no_evidence():
    _, validation = fit_backend(METHOD, Needs(), population(90, seed=3, shuffled=True), frozenset())
    assert validation.cllr > 0.95


def test_a_restored_back_end_gives_the_same_ratios(backend):
    *known, probe = population(2, seed=4)
    restored = Backend.restore(METHOD, backend.parameters())
    np.testing.assert_array_equal(score(restored, known, probe), score(backend, known, probe))


def test_too_few_speakers_are_refused():
    with pytest.raises(InputError, match=r"needs 6 speakers .* has 4"):
        fit_backend(METHOD, Needs(), population(4, seed=5), frozenset())


def test_wrong_labels_are_set_aside():
    takes = population(90, seed=0)
    swapped = {("0", "b"): "1", ("1", "b"): "0"}
    takes = [replace(t, speaker=swapped.get((t.speaker, t.session), t.speaker)) for t in takes]
    assert fit_backend(METHOD, Needs(), takes, frozenset())[1].mislabelled_pairs >= 2


def test_a_small_population_is_scored_by_stages_that_never_met_it():
    takes = [
        replace(t, population="few" if int(t.speaker) < 9 else "many") for t in population(90, 0)
    ]
    folds = deal_folds(takes)
    assert len({folds[str(n)] for n in range(9)}) == 1 and len(set(folds.values())) == 3


def with_statistics(take, rng, channel=None):
    """A distortion moves the vector, and shows in the statistics."""
    vector, statistics = take.features["vector"], rng.standard_normal(40)
    if channel is not None:
        own = np.random.default_rng(channel)
        vector = unit(vector + 2 * unit(own.standard_normal(24))).astype(np.float32)
        statistics += 2 * own.standard_normal(40)
    distortion = None if channel is None else Distortion("any", channel)
    features = {"vector": vector, "statistics": statistics}
    return replace(take, features=features, distortion=distortion)


def test_strangers_who_share_a_new_distortion_get_no_support():
    rng, takes = np.random.default_rng(0), population(90, seed=0)
    distorted = [
        with_statistics(t, rng, int(t.speaker) // 18 * 10 + n)
        for t in takes[::4]
        for n in range(10)
    ]
    ordinary = [with_statistics(take, rng) for take in takes]
    backend = fit_backend(METHOD, Needs(cohort=0), ordinary + distorted, frozenset())[0]
    probe, *strangers = (with_statistics(take, rng, 99) for take in population(30, seed=1)[::8])
    found = score(backend, strangers, probe)
    unguarded = score(replace(backend, shared_channel=None), strangers, probe)
    assert np.median(unguarded.score) > np.log(20) and found.score.max() < np.log(10)
    assert found.shared.min() > 0.9
    first, *_, second = (with_statistics(take, rng) for take in population(1, seed=2))
    assert score(backend, [first], second).shared < 0.1


def test_a_speakers_own_takes_in_the_cohort_do_not_count_as_impostors():
    scores, members = np.random.default_rng(0).normal(size=300), np.arange(300)[None]
    with_own = np.r_[np.full(4, 12.0), scores[4:]]
    found, expected = (closest_impostors(one, members) for one in (with_own, scores))
    assert found == pytest.approx(expected, abs=0.03)
