import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture

from balsas.learn.kmeans import kmeans
from balsas.learn.logistic import fit_logistic
from balsas.learn.mixture import Mixture
from balsas.learn.tdnn import Tdnn
from balsas.learn.vectors import group_means, principal_axes, row_products

generators = st.integers(0, 2**32).map(np.random.default_rng)


def test_map_adaptation():
    ubm = Mixture(np.ones(1), np.zeros((1, 1)), np.ones((1, 1)))
    statistics = ubm.statistics(np.array([[1.0], [2], [3], [2]]))
    assert ubm.adapted_means(statistics).item() == pytest.approx(0.4)


def test_mixture_density_agrees_with_scikit_learn():
    frames = np.random.default_rng(0).standard_normal((3000, 5)) ** 3
    theirs = GaussianMixture(4, covariance_type="diag", random_state=0).fit(frames)
    ours = Mixture(theirs.weights_, theirs.means_, theirs.covariances_)
    np.testing.assert_allclose(ours.log_density(frames), theirs.score_samples(frames), atol=1e-8)


@given(generators, st.integers(1, 5))
def test_em_never_lowers_the_likelihood(rng, components):
    frames = rng.standard_normal((80, 3)) + rng.integers(3, size=(80, 1))
    mixture = Mixture.fit(frames, components, rng=rng, iterations=1)
    for _ in range(5):
        refined = mixture.refine(frames, floor=0.01 * frames.var(axis=0))
        assert refined.log_density(frames).sum() >= mixture.log_density(frames).sum() - 1e-6
        mixture = refined


def test_kmeans_finds_planted_centres_and_no_more_than_exist():
    rng = np.random.default_rng(0)
    points = np.repeat([[0.0], [10], [30]], 50, axis=0)
    assert sorted(kmeans(points, 5, rng=rng).ravel()) == [0, 10, 30]
    blurred = kmeans(points + rng.normal(0, 0.3, points.shape), 3, rng=rng)
    assert sorted(blurred.ravel()) == pytest.approx([0, 10, 30], abs=0.2)


def test_logistic_regression_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    is_target = rng.random(2000) < 0.1
    scores = rng.standard_normal((2000, 2)) + is_target[:, None]
    theirs = LogisticRegression(C=np.inf, class_weight="balanced", tol=1e-9).fit(scores, is_target)
    ours = fit_logistic(np.column_stack([scores, np.ones(2000)]), is_target)
    assert ours == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-3)


def test_logistic_regression_finds_the_true_log_ratio():
    """For unit Gaussians at 0 and 3, the true llr is 3s − 4.5."""
    rng = np.random.default_rng(0)
    is_target = rng.random(200_000) < 0.2
    design = np.column_stack([rng.standard_normal(200_000) + 3 * is_target, np.ones(200_000)])
    assert fit_logistic(design, is_target) == pytest.approx([3, -4.5], rel=0.03)


def test_network_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    weights = {
        k: v + rng.normal(0, 0.1, v.shape) for k, v in Tdnn.random(3, 4, 2, rng).weights.items()
    }
    inputs = rng.standard_normal((2, 30, 3))
    gradients = Tdnn(weights).gradients(inputs, lambda outputs: outputs)
    for name, array in weights.items():
        step = 1e-7 * rng.standard_normal(array.shape)
        up, down = (
            (Tdnn({**weights, name: array + s})(inputs) ** 2).sum() / 2 for s in (step, -step)
        )
        assert (gradients[name] * step).sum() == pytest.approx((up - down) / 2, rel=1e-4)


@given(generators)
def test_group_means(rng):
    vectors, groups, weights = rng.random((20, 3)), rng.integers(4, size=20), rng.random(20) + 0.1
    expected = [np.average(vectors[groups == g], 0, weights[groups == g]) for g in groups]
    np.testing.assert_allclose(group_means(vectors, groups, weights), expected)


def test_principal_axes_span_the_leading_singular_vectors():
    rows = np.random.default_rng(0).standard_normal((200, 30)) * np.r_[9, 7, 5, np.ones(27)]
    leading = np.linalg.svd(rows)[2][:3]
    assert np.linalg.norm(leading @ principal_axes(rows, 3), axis=1) == pytest.approx(1, abs=1e-6)


@given(generators, st.integers(1, 300))
def test_a_rows_product_ignores_the_other_rows(rng, size):
    matrix, vector = rng.random((17, size), np.float32), rng.random(size, np.float32)
    alone = [row_products(row[None].copy(), vector)[0] for row in matrix]
    assert row_products(matrix, vector).tolist() == alone
