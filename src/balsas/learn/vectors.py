"""Small pieces of vector algebra."""

import numpy as np

from balsas.core.arrays import Array


def unit(vectors: Array) -> Array:
    """Scale each vector along the last axis to length one; zero vectors stay zero."""
    scaled: Array = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-30)
    return scaled


def cosine(first: Array, second: Array) -> float:
    return float(unit(first.ravel()) @ unit(second.ravel()))


def row_products(matrix: Array, vector: Array) -> Array:
    """`matrix @ vector`, with each row's last digits independent of the rows around it."""
    products: Array = np.einsum("ij,j->i", matrix, vector)
    return products


def group_means(vectors: Array, groups: Array, weights: Array) -> Array:
    """The weighted mean of each row's own group, for each row."""
    _, index = np.unique(groups, return_inverse=True)
    order = np.argsort(index, kind="stable")
    starts = np.flatnonzero(np.diff(index[order], prepend=-1))
    sums = np.add.reduceat((vectors * weights[:, None])[order], starts)
    means: Array = (sums / np.add.reduceat(weights[order], starts)[:, None])[index]
    return means


def sums_by_label(rows: Array, labels: Array, weights: Array | float = 1.0) -> Array:
    """Sum the weighted rows of each label. Labels count from 0, and should be few."""
    members = (labels == np.arange(labels.max() + 1)[:, None]).astype(rows.dtype)
    sums: Array = (members * weights) @ rows
    return sums


def principal_axes(rows: Array, count: int) -> Array:
    """Orthonormal columns that span most of the rows' energy, by subspace iteration."""
    count = min(count, *rows.shape)
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], count)).astype(rows.dtype)
    for _ in range(8):
        axes = np.linalg.qr(rows.T @ (rows @ axes))[0]
    return axes


def coarsen(values: Array, *, steps: float) -> Array:
    """Quantise to 16-bit floats that compress well, with a step of about RMS / `steps`."""
    step = 2.0 ** np.round(np.log2(np.sqrt(np.mean(values**2)) / steps + 1e-30))
    rounded: Array = (np.round(values / step) * step + 0.0).astype(np.float16)
    return rounded


def coarsen_direction(vectors: Array) -> Array:
    """Quantise vectors, more coarsely the more dimensions there are to average out the errors."""
    return coarsen(vectors, steps=70 / np.sqrt(vectors.shape[-1]))


def coarsen_columns(table: Array, *, steps: float) -> Array:
    """Like `coarsen`, with a grid for each column that suits the column's spread."""
    step = 2.0 ** np.round(np.log2(table.std(axis=0) / steps + 1e-6))
    rounded: Array = (np.round(table / step) * step + 0.0).astype(np.float16)
    return rounded
