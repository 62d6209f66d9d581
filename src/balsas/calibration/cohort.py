"""Adaptive score normalisation against other speakers in the other side's condition."""

from collections.abc import Sequence

import numpy as np

from balsas.calibration.conditions import Atlas
from balsas.core.arrays import Array
from balsas.learn.kmeans import squared_distances

_GROUP = 300  # voiceprints that stand for one anchor
_TOP_SHARE = 1 / 3
_OWN_VOICE = (5, 7)  # deviations above the cohort's median: from perhaps to surely
_LEAST_FOR_OUTLIERS = 40


def choose_cohort(points: Array, sessions: Array, atlas: Atlas, most: int) -> tuple[Array, Array]:
    """At most `most` takes, and for each anchor the positions among them of its members."""
    costs = squared_distances(points[:, 1:], atlas.anchors) + points[:, :1]
    queues = []
    for cost in costs.T:
        order = np.argsort(cost, kind="stable")
        best_of_session = np.sort(np.unique(sessions[order], return_index=True)[1])
        queues.append(order[best_of_session][:_GROUP])
    in_turn: Sequence[int] = list(dict.fromkeys(np.column_stack(queues).ravel().tolist()))
    chosen = np.array(in_turn[:most])
    size = min(len(queues[0]), max(len(chosen) // 2, 2))
    # Each anchor takes its own queue first, then the nearest of the other anchors' takes.
    strangers = np.column_stack([~np.isin(chosen, queue) for queue in queues])
    members = np.argsort(costs[chosen] + 100 * strangers, axis=0, kind="stable")[:size].T
    return chosen, members


def closest_impostors(cohort_scores: Array, members: Array) -> Array:
    """Mean and deviation, shaped (2, groups), of the highest scores in each row of members."""
    if not members.size:  # without a cohort, scores stay as they are
        return np.stack([np.zeros(len(members)), np.ones(len(members))])
    count = max(round(members.shape[1] * _TOP_SHARE), min(members.shape[1], 10))
    top = _without_own_voice(np.sort(cohort_scores[members], axis=1))[:, -count:]
    return np.stack([top.mean(axis=1, dtype=float), top.std(axis=1, dtype=float) + 1e-9])


def _without_own_voice(ordered: Array) -> Array:
    """People are often enrolled in a system that was trained on them. They are no impostors."""
    if (size := ordered.shape[1]) < _LEAST_FOR_OUTLIERS:
        return ordered
    low, median, high = ordered[:, [size // 5, size // 2, 4 * size // 5]].T[..., None]
    deviation = (high - low) / 1.68 + 1e-12
    if (ordered[:, -1:] <= median + _OWN_VOICE[0] * deviation).all():
        return ordered
    sure = np.interp((ordered - median) / deviation, _OWN_VOICE, (0, 1))
    return np.sort(ordered - sure * (ordered - median), axis=1)


def choose_odd_cohort(oddities: Array, most: int) -> Array:
    """For each rare distortion, the same number of takes. One with too few is passed over."""
    groups = [np.flatnonzero(oddities == name) for name in np.unique(oddities) if name]
    enough = min(most, max(map(len, groups), default=0) // 2 + 1)
    groups = [group for group in groups if len(group) >= enough]
    size = min([most, *map(len, groups)])
    return np.array([group[:size] for group in groups], int).reshape(len(groups), size)


def normalise(scores: Array, impostors: Array, other_weights: Array) -> Array:
    """One side's half of S-norm. Rows are trials; the other side's weights blend the groups."""
    mean, deviation = (impostors * other_weights[:, None]).sum(axis=2).T
    normalised: Array = (scores - mean) / deviation
    return normalised
