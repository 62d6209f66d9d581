"""Which pairs of takes a calibration learns from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import comb

import numpy as np

from balsas.calibration.takes import LabelledTake
from balsas.core.arrays import Array
from balsas.learn.kmeans import squared_distances

_REAL_PAIR_ODDS = 30
_IMPOSTORS_EACH = 3
_LEEWAY = 0.02  # in squared distance between conditions, so that partners vary


def choose_trials(
    takes: Sequence[LabelledTake], points: Array, per_probe: int
) -> Iterator[tuple[int, Array, Array]]:
    """Each probe's position, its partners' positions, and which partners are its own speaker.

    Every take from another session of the speaker is matched by other speakers of that sex in
    the nearest conditions. Otherwise a condition that happens to be commoner in one kind of
    trial, such as a long duration, would itself be learnt as evidence.
    """
    rng = np.random.default_rng(0)
    speakers, sessions, sexes = (
        np.unique([getattr(take, label) for take in takes], return_inverse=True)[1]
        for label in ("speaker", "session", "sex")
    )
    simulated = np.array([take.simulated for take in takes])
    places = np.column_stack([points * [3, 1, 1, 1], 3 * simulated])
    words = {word for take in takes for word in take.words}
    says = {word: np.array([word in take.words for take in takes]) for word in words}
    for index, probe in enumerate(takes):
        same = speakers == speakers[index]
        able = np.all([says[word] for word in probe.words], axis=0)
        genuine = np.flatnonzero(able & same & (sessions != sessions[index]))
        rivals = np.flatnonzero(able & ~same & (sexes == sexes[index]))
        if not len(genuine) or not len(rivals):
            continue
        # Two recordings as they were made are the commonest case in use, and by chance alone
        # would be the rarest here.
        odds = np.where(simulated[genuine] | simulated[index], 1, _REAL_PAIR_ODDS)
        genuine = genuine[np.argsort(rng.random(len(genuine)) / odds)[:per_probe]]
        distances = squared_distances(places[genuine], places[rivals])
        distances -= _LEEWAY * rng.gumbel(size=len(rivals))
        count = min(_IMPOSTORS_EACH, len(rivals))
        impostor = rivals[np.argpartition(distances, count - 1, axis=1)[:, :count]]
        chosen = np.r_[genuine, impostor.ravel()]
        yield index, chosen, same[chosen]


def count_independent(takes: Sequence[LabelledTake], folds: Mapping[str, int]) -> tuple[int, int]:
    """Pairs of one speaker's sessions, and pairs of speakers who could meet in a trial."""
    sessions, rivals = defaultdict(set), defaultdict(set)
    for take in takes:
        sessions[take.speaker].add(take.session)
        rivals[folds[take.speaker], take.sex].add(take.speaker)
    genuine = sum(comb(len(found), 2) for found in sessions.values())
    impostor = sum(
        comb(len(group), 2) - comb(sum(len(sessions[name]) == 1 for name in group), 2)
        for group in rivals.values()
    )
    return genuine, impostor
