"""Clustering vectors into a few groups that are far apart and of similar size."""

import numpy as np

from balsas.core.arrays import Array
from balsas.learn.kmeans import kmeans, nearest, squared_distances

_WARD_ROWS = 1000  # its time and memory grow with the square


def part_into(vectors: Array, count: int) -> list[Array]:
    """Cluster at least `count` vectors into two to `count` groups, and return each one's rows."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(vectors) <= _WARD_ROWS:
        distances = np.sqrt(squared_distances(vectors, vectors))[np.triu_indices(len(vectors), 1)]
        labels = fcluster(linkage(distances, "ward"), count, "maxclust")
    else:
        sample = vectors[:: len(vectors) // _WARD_ROWS]
        labels = nearest(vectors, kmeans(sample, count, rng=np.random.default_rng(0), iterations=8))
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    if max(map(len, groups)) > max(0.95 * len(vectors), 1):  # copies, which no clustering can split
        return np.array_split(np.arange(len(vectors)), count)
    return groups
