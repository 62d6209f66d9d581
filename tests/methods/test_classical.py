"""Each model against the published formula, or an independent library."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.svm import SVC

from balsas.learn.gaussian import mean_log_density, sphericity, whitening
from balsas.learn.svm import kernel_matrix, separate
from balsas.methods.classical.nearest_neighbor import both_ways
from balsas.methods.classical.template import mean_distance
from balsas.methods.classical.vq import distortions
from balsas.methods.registry import make_recipe

C, OFFSET = np.array([[2.0, 1], [1, 2]]), np.array([[1.0, 2]])
TEST, REFERENCE = np.array([[0.0], [2], [3], [5]]), np.array([[0.0], [3], [4]])
generators = st.integers(0, 2**32).map(np.random.default_rng)


def score(name, known, probe, **settings):
    recipe = make_recipe(name, settings)
    return recipe.scorer([recipe.enrol(known, {})], {})(probe)[0]


def test_published_checks():
    assert mean_distance(OFFSET, np.zeros(2), whitening(C)) == pytest.approx(np.sqrt(2))
    assert distortions(TEST, [{"codebook": REFERENCE}]) == pytest.approx([0.5])
    assert both_ways(TEST, REFERENCE) == pytest.approx(5 / 12)
    density = mean_log_density(np.zeros((1, 2)), whitening(C)[None], OFFSET)
    assert density == pytest.approx([-3.387183], abs=1e-5)
    assert sphericity(whitening(C)[None], np.eye(2)) == pytest.approx([np.log(4 / 3)])


@given(generators)
def test_scores_agree_with_scipy(rng):
    known, probe = (rng.standard_normal((n, 3)) @ rng.standard_normal((3, 3)) for n in (600, 30))
    known += 0.1 * rng.standard_normal(known.shape)
    mean, spread, distances = known.mean(axis=0), np.cov(known.T), cdist(probe, known)
    mahalanobis = cdist(probe, [mean], "mahalanobis", VI=np.linalg.inv(spread)).mean()
    expected = [
        (score("template", known, probe), -cdist(probe, [mean]).mean()),
        (score("template", known, probe, distance="mahalanobis"), -mahalanobis),
        (score("gaussian", known, probe), multivariate_normal(mean, spread).logpdf(probe).mean()),
        (
            score("nearest-neighbor", known, probe),
            -sum(distances.min(a).mean() for a in (0, 1)) / 2,
        ),
    ]
    for found, wanted in expected:
        assert found == pytest.approx(wanted, rel=1e-3)


@given(generators, st.floats(0.1, 10))
def test_sphericity_is_symmetric_and_ignores_scale(rng, scale):
    first, second = rng.standard_normal((2, 50, 3)) * rng.uniform(0.5, 2, (2, 1, 3))
    assert score("sphericity", first, second) == pytest.approx(score("sphericity", second, first))
    assert score("sphericity", first, second) < 0
    assert score("sphericity", first, scale * first) == pytest.approx(0, abs=1e-6)


def test_the_divergence_of_adapted_gaussians():
    recipe = make_recipe("gmm", {"score": "divergence"})
    ubm = {"weights": np.ones(1), "means": np.zeros((1, 1)), "variances": np.full((1, 1), 4.0)}
    known, probe = np.full((16, 1), 2.0), np.full((16, 1), -4.0)  # adapted means 1 and −2
    assert recipe.scorer([recipe.enrol(known, ubm)], ubm)(probe) == pytest.approx([-(3**2) / 4])


def test_a_weighted_codeword_counts_for_more():
    voiceprint = {"codebook": REFERENCE, "importance": np.array([1.0, 1, 5])}
    assert distortions(TEST, [voiceprint]) == pytest.approx([(0 + 1 + 0 + 5 * 1) / 8])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_machine_decides_as_scikit_learn_does(kernel):
    rng = np.random.default_rng(0)
    points, probes, positive = rng.normal(size=(40, 4)), rng.normal(size=(5, 4)), np.arange(40) < 5
    weights = separate(kernel_matrix(points, points, kernel, 0.3), positive, 1.0)
    theirs = SVC(kernel=kernel, gamma=0.3, class_weight="balanced").fit(points, positive)
    decisions = kernel_matrix(probes, points, kernel, 0.3) @ weights[:-1] + weights[-1]
    assert decisions == pytest.approx(theirs.decision_function(probes), abs=1e-2)


@pytest.mark.parametrize("name", ["template", "vq", "nearest-neighbor", "gaussian", "gmm"])
def test_memory_does_not_grow_with_the_product_of_the_durations(name):
    known, probe = np.random.default_rng(0).standard_normal((2, 8000, 8), np.float32)
    tracemalloc.start()
    score(name, known, probe)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(known) * len(probe) / 8
