"""K-means, seeded by k-means++ or grown by splitting, and nearest neighbours."""

import numpy as np

from balsas.core.arrays import Array

_ROWS_AT_ONCE = 4096
_TILE = 512


def squared_distances(points: Array, centres: Array) -> Array:
    """Squared Euclidean distances, shaped (points, centres)."""
    distances: Array = points @ (-2 * centres.T) + (centres**2).sum(axis=1)
    distances += (points**2).sum(axis=1, keepdims=True)
    return np.maximum(distances, 0, out=distances)


def nearest(points: Array, centres: Array) -> Array:
    """The index of each point's nearest centre."""
    batches = (points[i : i + _ROWS_AT_ONCE] for i in range(0, len(points), _ROWS_AT_ONCE))
    return np.concatenate([squared_distances(batch, centres).argmin(axis=1) for batch in batches])


def as_rows(points: Array) -> Array:
    """Augment vectors so that `as_rows(a) @ as_columns(b)` is |a|² − 2a·b + |b|² for each pair."""
    rows = np.ones((len(points), points.shape[1] + 2), points.dtype)
    rows[:, :-2], rows[:, -2] = -2 * points, np.vecdot(points, points)
    return rows


def as_columns(points: Array) -> Array:
    columns = np.ones((points.shape[1] + 2, len(points)), points.dtype)
    columns[:-2], columns[-1] = points.T, np.vecdot(points, points)
    return columns


def nearest_distances(first: Array, second: Array) -> tuple[Array, Array]:
    """Each row's distance to the nearest row of the other set, both ways, in bounded memory."""
    forward, backward = np.full(len(first), np.inf), np.full(len(second), np.inf)
    left, right = as_rows(first), as_columns(second)
    for i in range(0, len(first), _TILE):
        for j in range(0, len(second), _TILE):
            rows, columns = slice(i, i + _TILE), slice(j, j + _TILE)
            squares = left[rows] @ right[:, columns]
            np.minimum(forward[rows], squares.min(axis=1), out=forward[rows])
            np.minimum(backward[columns], squares.min(axis=0), out=backward[columns])
    return np.sqrt(forward.clip(0)), np.sqrt(backward.clip(0))


def split_widest(points: Array, centres: Array) -> Array:
    """Add a centre by splitting the cluster of largest radius along its principal axis."""
    labels = nearest(points, centres)
    offsets = points - centres[labels]
    widest = labels[np.vecdot(offsets, offsets).argmax()]
    own = offsets[labels == widest]
    variances, axes = np.linalg.eigh(own.T @ own / len(own))
    step = axes[:, -1] * np.sqrt(variances[-1].clip(0)) / 2
    parted = np.vstack([centres, centres[widest] + step])
    parted[widest] -= step
    return settle(points, parted, iterations=5)


def kmeans(points: Array, count: int, *, rng: np.random.Generator, iterations: int = 20) -> Array:
    """Find `count` centres from k-means++ seeds; fewer if there are fewer distinct points."""
    chosen = [points[rng.integers(len(points))]]
    gaps = ((points - chosen[0]) ** 2).sum(axis=1, dtype=float)
    while len(chosen) < count and gaps.sum() > 0:
        chosen.append(points[rng.choice(len(points), p=gaps / gaps.sum())])
        gaps = np.minimum(gaps, ((points - chosen[-1]) ** 2).sum(axis=1))
    return settle(points, np.array(chosen), iterations=iterations)


def settle(points: Array, centres: Array, *, iterations: int = 20) -> Array:
    """Refine centres by Lloyd's iterations. A centre that loses all its points is dropped."""
    width, values = points.shape[1], points.astype(float).ravel()
    for _ in range(iterations):
        labels = nearest(points, centres)
        sizes = np.bincount(labels, minlength=len(centres))
        cells = (labels[:, None] * width + np.arange(width)).ravel()
        sums = np.bincount(cells, values, centres.size).reshape(centres.shape)
        moved = (sums[sizes > 0] / sizes[sizes > 0, None]).astype(points.dtype)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres
