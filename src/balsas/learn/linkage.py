"""Agglomerative clustering, and the best path through a sequence of scores."""

import numpy as np

from balsas.core.arrays import Array
from balsas.learn.kmeans import squared_distances


def ward(points: Array, count: int) -> Array:
    """Cluster by Ward's linkage into at most `count` clusters, and return labels from 0.

    Importing SciPy's implementation would add 0.4 s to every start.
    """
    costs = squared_distances(points, points)
    np.fill_diagonal(costs, np.inf)
    sizes, labels = np.ones(len(points), costs.dtype), np.arange(len(points))
    for _ in range(len(points) - count):
        kept, gone = divmod(int(costs.argmin()), len(points))
        # Lance and Williams's update.
        row = (sizes + sizes[kept]) * costs[kept] + (sizes + sizes[gone]) * costs[gone]
        sizes[kept] += sizes[gone]
        costs[kept] = costs[:, kept] = (row - sizes * costs[kept, gone]) / (sizes + sizes[kept])
        costs[gone] = costs[:, gone] = np.inf
        labels[labels == gone] = kept
    return renumbered(labels)


def best_labels(scores: Array, switch_costs: Array) -> Array:
    """Find the best label for each step of `scores` (steps, labels), by Viterbi.

    `switch_costs` holds the cost of any change of label between each step and the next.
    """
    totals = np.empty_like(scores)
    best = totals[0] = scores[0]
    for step, cost in enumerate(switch_costs.tolist(), 1):
        best = totals[step] = np.maximum(best - best.max(), -cost) + scores[step]
    leaders = totals.argmax(axis=1).tolist()
    stays = totals[:-1] >= (totals[:-1].max(axis=1) - switch_costs)[:, None]
    path = [leaders[-1]]
    for step in range(len(scores) - 2, -1, -1):
        path.append(path[-1] if stays[step, path[-1]] else leaders[step])
    return np.array(path[::-1])


def renumbered(labels: Array) -> Array:
    """Renumber labels from 0, in the order of first appearance."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    ordered: Array = np.argsort(np.argsort(firsts))[inverse]
    return ordered
