"""Adaptive S-norm: a score measured against the likeliest impostors of a known population."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from balsas.backend.conditions import ConditionClusters
from balsas.core.arrays import Array, Arrays, nest, pack, unnest, unpack
from balsas.learn.kmeans import squared_distances

_MOST_MEMBERS = 300  # that stand for one cluster of conditions
_TOP_SHARE = 1 / 3
_OWN_VOICE = (5, 7)  # deviations above the cohort's median: from perhaps to surely
_LEAST_FOR_OUTLIERS = 40


@dataclass(frozen=True)
class Cohort:
    """The impostor voiceprints for S-norm, grouped by cluster of conditions."""

    voiceprints: Sequence[Arrays]
    members: Array  # positions among them, a row for each cluster of conditions
    # Rows of voiceprints that share a distortion. Likeness to a row on both sides is no evidence.
    distorted: Array = field(default_factory=lambda: np.zeros((0, 0), int))

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        cohort = cls(unpack(unnest("voiceprints", arrays)), arrays["members"])
        return replace(cohort, distorted=arrays.get("distorted", cohort.distorted))

    def parameters(self) -> Arrays:
        return {
            **nest("voiceprints", pack(self.voiceprints)),
            "members": self.members.astype(np.int16),
            **({"distorted": self.distorted} if self.distorted.size else {}),
        }

    def statistics(self, scores: Array, weights: Array) -> tuple[Array, Array]:
        """Return the S-norm statistics of one side, from its scores against the cohort.

        They are its `closest_impostors`, and by how much it scores higher than that against each
        group of distorted voiceprints.
        """
        impostors = closest_impostors(scores, self.members)
        if not self.distorted.size:
            return impostors, np.zeros(0)
        return impostors, closest_impostors(scores, self.distorted)[0] - impostors[0] @ weights


def closest_impostors(scores: Array, members: Array) -> Array:
    """Mean and deviation, shaped (2, rows), of the highest scores in each row of members."""
    count = max(round(members.shape[1] * _TOP_SHARE), min(members.shape[1], 10))
    top = _without_own_voice(np.sort(scores[members], axis=1))[:, -count:]
    return np.stack([top.mean(axis=1, dtype=float), top.std(axis=1, dtype=float) + 1e-9])


def choose_members(
    quality: Array, sessions: Array, clusters: ConditionClusters, most: int
) -> tuple[Array, Array]:
    """Choose at most `most` takes for the cohort.

    Returns their indices, and for each cluster the positions among them of its members.
    """
    costs = squared_distances(quality[:, 1:], clusters.centres) + quality[:, :1]
    queues = []
    for cost in costs.T:
        order = np.argsort(cost, kind="stable")
        best_of_session = np.sort(np.unique(sessions[order], return_index=True)[1])
        queues.append(order[best_of_session][:_MOST_MEMBERS])
    in_turn: Sequence[int] = list(dict.fromkeys(np.column_stack(queues).ravel().tolist()))
    chosen = np.array(in_turn[:most])
    size = min(len(queues[0]), max(len(chosen) // 2, 2))
    # Each cluster takes its own queue first, then the nearest of the other clusters' takes.
    strangers = np.column_stack([~np.isin(chosen, queue) for queue in queues])
    members = np.argsort(costs[chosen] + 100 * strangers, axis=0, kind="stable")[:size].T
    return chosen, members


def normalise(scores: Array, impostors: Array, other_weights: Array) -> Array:
    """Normalise scores by one side's impostor mean and deviation: one half of S-norm.

    Rows are trials. The other side's weights blend the clusters of conditions.
    """
    mean, deviation = (impostors * other_weights[:, None]).sum(axis=2).T
    normalised: Array = (scores - mean) / deviation
    return normalised


def _without_own_voice(ordered: Array) -> Array:
    """Pull outlying high scores toward the median, in rows of sorted cohort scores.

    People are often enrolled in a system that was trained on them, and are then no impostors.
    """
    if (size := ordered.shape[1]) < _LEAST_FOR_OUTLIERS:
        return ordered
    low, median, high = ordered[:, [size // 5, size // 2, 4 * size // 5]].T[..., None]
    deviation = (high - low) / 1.68 + 1e-12
    if (ordered[:, -1:] <= median + _OWN_VOICE[0] * deviation).all():
        return ordered
    sure = np.interp((ordered - median) / deviation, _OWN_VOICE, (0, 1))
    return np.sort(ordered - sure * (ordered - median), axis=1)
