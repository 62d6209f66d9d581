"""Soft-margin support vector machines with balanced classes."""

from typing import Any, Literal

import numpy as np

from balsas.core.arrays import Array
from balsas.learn.kmeans import squared_distances

Kernel = Literal["linear", "rbf"]


def kernel_matrix(first: Array, second: Array, kernel: Kernel, gamma: float) -> Array:
    matrix: Array = (
        first @ second.T
        if kernel == "linear"
        else np.exp(-gamma * squared_distances(first, second))
    )
    return matrix


def machine_for(gram: Array, labels: Array, c: float) -> Any:
    """Fit an SVM to a Gram matrix; with more than two classes, one for every pair."""
    from sklearn.svm import SVC  # a second to import

    return SVC(C=float(c), kernel="precomputed", class_weight="balanced").fit(gram, labels)


def separate(gram: Array, is_positive: Array, c: float) -> Array:
    """Fit a two-class SVM, and return a weight for each training vector and then the offset.

    The decision value is weights · (kernel, 1).
    """
    machine = machine_for(gram, is_positive, c)
    weights = np.zeros(len(gram) + 1)
    weights[machine.support_], weights[-1] = machine.dual_coef_[0], machine.intercept_[0]
    return weights
