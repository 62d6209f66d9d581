"""Class-balanced logistic regression, whose output is a log likelihood ratio."""

import numpy as np

from balsas.core.arrays import Array


def fit_logistic(
    design: Array,
    is_target: Array,
    *,
    penalty: Array | float = 0.0,
    importance: Array | float = 1.0,
) -> Array:
    """Fit the weights that minimise the class-balanced cross-entropy plus ½·Σ penalty·w².

    `design` must include the constant column. Uses Newton's method, with step halving.
    """
    sign = np.where(is_target, 1.0, -1.0)
    share = np.broadcast_to(importance, len(sign))
    share = share / np.where(is_target, share[is_target].sum(), share[~is_target].sum()) / 2
    ridge = np.broadcast_to(penalty, design.shape[1]) + 1e-9

    def loss(weights: Array) -> float:
        margins = sign * (design @ weights)
        return float(share @ np.logaddexp(0, -margins) + ridge @ weights**2 / 2)

    weights = np.zeros(design.shape[1])
    current = loss(weights)
    for _ in range(100):
        wrong = (1 - np.tanh(sign * (design @ weights) / 2)) / 2
        gradient = ridge * weights - (share * sign * wrong) @ design
        scaled = design * np.sqrt(share * wrong * (1 - wrong))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(ridge), gradient)
        if gradient @ step < 1e-8:
            break
        while (lower := loss(weights - step)) > current:
            step /= 2
        weights, current = weights - step, lower
    return weights
