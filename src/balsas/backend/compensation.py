"""Channel compensation: taking a recording's condition out of its vector."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.learn.vectors import coarsen, group_means, principal_axes, unit

_RANK = 192
# A take's own scatter over the usual size of a shift, both squared. It keeps a small population,
# or one whose conditions hardly vary, from shifting unseen conditions far away.
_SHIFT_RIDGE = 30.0
_DAMPING = 0.5
# In a supervector a few directions, such as that of sex, drown all others unless damped too.
_FLATTENING, _SUPERVECTOR_DIMENSIONS = 0.065, 600
_STEADY_SHORTNESS = 1.35  # about 2.5 s; shorter takes vary with their words, not their channel
_FULL_STRENGTH_SPEAKERS = 30


@dataclass(frozen=True)
class Compensation:
    """Shifts an embedding toward studio conditions, then damps the directions of the channel."""

    shifts: Array  # (terms, dimensions)
    axes: Array  # (dimensions, rank): the subspace in which the filter acts
    filters: Array  # (1 or clusters of conditions, rank, rank), less the identity

    @classmethod
    def fit(
        cls, vectors: Array, quality: Array, sessions: Array, excerpts: Array, speakers: int
    ) -> Self:
        """Fit the shift and the filter on training embeddings.

        The shift is regressed within sessions, so that who was recorded how plays no part. The
        filter is fitted on the variation that remains between the renderings of each excerpt.
        """
        alike = np.ones(len(vectors), np.float32)
        terms = shift_terms(quality)
        changes = terms - group_means(terms, sessions, alike)
        ridge = _SHIFT_RIDGE * np.eye(terms.shape[1])
        shifts = np.linalg.solve(changes.T @ changes + ridge, changes.T @ vectors)
        degradation = np.linalg.norm(quality, axis=1)
        shifts[0] -= terms[degradation <= np.quantile(degradation, 0.1)].mean(axis=0) @ shifts

        shifted = vectors - terms @ shifts.astype(np.float32)
        is_steady = quality[:, 0] < _STEADY_SHORTNESS
        left = (shifted - group_means(shifted, excerpts, alike))[is_steady]
        damped = [_scaled(left, _DAMPING)]
        if vectors.shape[1] > _SUPERVECTOR_DIMENSIONS:
            damped.append(_scaled(shifted[is_steady], _FLATTENING))
        axes, filters = _fit_filter(np.vstack(damped), min(1, speakers / _FULL_STRENGTH_SPEAKERS))
        return cls(*(one.astype(np.float16).astype(np.float32) for one in (shifts, axes, filters)))

    def apply(self, vectors: Array, quality: Array, cluster_weights: Array) -> Array:
        shifted = vectors - shift_terms(quality) @ self.shifts
        change = np.einsum("nk,knr->nr", cluster_weights, shifted @ self.axes @ self.filters)
        return unit(shifted + change @ self.axes.T).astype(np.float32)


def shift_terms(quality: Array) -> Array:
    """Return the shift's regressors: 1, the four quality measures, and second-order terms.

    Those are the squares of the three channel measures, and two of their products.
    """
    channel = quality[:, 1:]
    columns = np.ones(len(channel)), quality, channel**2, channel[:, :-1] * channel[:, 1:]
    return np.column_stack(columns).astype(np.float32)


def _scaled(rows: Array, variance: float) -> Array:
    """Scale `rows` so that the eigenvalues of `rows.T @ rows` have the mean `variance`."""
    scaled: Array = rows * (variance * rows.shape[1] / (float(np.sum(rows**2)) + 1e-9)) ** 0.5
    return scaled


def _fit_filter(rows: Array, strength: float) -> tuple[Array, Array]:
    """Scale each eigenvector of `rows.T @ rows` by (1 + strength · its eigenvalue)^−½."""
    dimensions = rows.shape[1]
    axes = np.eye(dimensions, dtype=np.float32)
    if dimensions > _RANK:
        axes = coarsen(principal_axes(rows, _RANK), steps=16).astype(np.float32)
    inside = rows @ axes
    variances, directions = np.linalg.eigh(inside.T @ inside)
    # Directions outside the subspace stay as they are, so the gains are relative to theirs.
    outside = max(np.sum(rows**2) - variances.sum(), 0) / max(dimensions - len(variances), 1)
    gains = np.sqrt((1 + strength * outside) / (1 + strength * variances.clip(0)))
    return axes, (directions * (gains - 1) @ directions.T)[None]
