"""Which pairs of takes a back end learns from, and how much each counts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np

from balsas.backend.takes import LabelledTake, numbered
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.method import Band

MIN_SPEAKERS = 6  # with two sessions each, to calibrate on
FOLDS = 3

_GENUINE_EACH, _IMPOSTORS_EACH = 8, 20  # for one probe
_LENGTH_SECONDS = 3, 10  # where short, middling and long takes part
_RECORDED_WEIGHT = 4  # two recordings as they were made are the commonest case in use
_SHARED_WEIGHT = 0.1  # of a pair that shares a distortion, beside the average other pair
_AMPLE_TRIALS = 100  # of each class, for a kind of pair to count in full
# Doubting a different-speaker label can only raise ratios, so it takes more.
_TWO_PEOPLE_LLR, _TWO_PEOPLE_TRIALS = -2.0, 2
_ONE_PERSON_LLR, _ONE_PERSON_TRIALS = 2.5, 50


@dataclass(frozen=True)
class Trials:
    """Pairs of takes, by their positions. Both speakers of a pair are in one fold."""

    known: Array
    probe: Array
    is_target: Array
    fold: Array

    @classmethod
    def of(
        cls,
        pairs: Sequence[tuple[int, int]],
        takes: Sequence[LabelledTake],
        folds: Mapping[str, int],
    ) -> Self:
        """Build trials from (known, probe) pairs. Raises InputError unless both classes occur."""
        known, probe = np.array(pairs, int).reshape(-1, 2).T
        speakers = numbered(take.speaker for take in takes)
        fold = np.array([folds.get(take.speaker, -1) for take in takes], int)[probe]
        return cls(known, probe, speakers[known] == speakers[probe], fold).checked()

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def checked(self) -> Self:
        """Return the trials unchanged, or raise InputError unless both classes occur."""
        if len(np.unique(self.is_target)) < 2:
            message = "too few speakers of one sex to compare with each other"
            raise InputError("bad_population", message)
        return self

    def is_shared(self, takes: Sequence[LabelledTake]) -> Array:
        """Whether both sides went through one distortion."""
        shared: Array = np.array([bool(take.distortion) for take in takes])[self.probe]
        return shared


def deal_folds(takes: Sequence[LabelledTake], count: int = FOLDS) -> dict[str, int]:
    """Assign each speaker to a cross-validation fold.

    A small population or language stays together, so that it is scored as one unseen in training. A
    large one is dealt out, with the sexes and the multi-session speakers spread evenly.
    """
    groups: dict[tuple[str, str], dict[tuple[str, str], set[str]]] = defaultdict(dict)
    for take in takes:
        own = groups[take.population, take.language]
        own.setdefault((take.sex, take.speaker), set()).add(take.session)
    returning = sum(len(one) > 1 for own in groups.values() for one in own.values())
    if returning < MIN_SPEAKERS:
        raise InputError(
            "bad_population",
            f"calibration needs {MIN_SPEAKERS} speakers with usable speech in two or more "
            f"recording sessions, and has {returning}",
        )
    folds, sizes, total = {}, np.zeros(count), sum(map(len, groups.values()))
    for own in sorted(groups.values(), key=len, reverse=True):
        emptiest, is_large = int(sizes.argmin()), len(own) > total / count / 2
        for index, key in enumerate(sorted(own, key=lambda key: (len(own[key]) == 1, key))):
            folds[key[1]] = index % count if is_large else emptiest
            sizes[folds[key[1]]] += 1
    return folds


def draw_trials(takes: Sequence[LabelledTake], folds: Mapping[str, int]) -> Trials:
    """Pair each take with its speaker's other sessions, and with plausible impostors.

    Impostors are of the same sex, population and language. A distorted take is paired only with
    takes that went through the same channel.
    """
    rivals = defaultdict(list)
    for row, take in enumerate(takes):
        if take.speaker in folds:
            rivals[folds[take.speaker], *take.peers, take.distortion].append(row)
    speakers = numbered(take.speaker for take in takes)
    sessions = numbered((take.speaker, take.session) for take in takes)
    has_sexes = any(take.sex for take in takes)
    # Takes that are long or as recorded are the rarest here, and the commonest in use.
    is_long = np.array([take.condition.speech_seconds > _LENGTH_SECONDS[-1] for take in takes])
    odds = (1 + is_long) * np.array([2 - take.simulated for take in takes])
    rng, pairs = np.random.default_rng(0), []
    for rows in rivals.values():
        for row in rows:
            probe = takes[row]
            others = np.array(rows)[np.argsort(rng.random(len(rows)) / odds[rows])]
            if probe.words:
                others = others[[{*probe.words} <= {*takes[one].words} for one in others]]
            is_same = speakers[others] == speakers[row]
            genuine = others[is_same & (sessions[others] != sessions[row])][:_GENUINE_EACH]
            impostors = others[~is_same][: _IMPOSTORS_EACH * (bool(probe.sex) or not has_sexes)]
            pairs += [(known, row) for known in (*genuine.tolist(), *impostors.tolist())]
    return Trials.of(pairs, takes, folds)


def weigh_trials(trials: Trials, takes: Sequence[LabelledTake]) -> Array:
    """Return trial weights that balance the classes and the populations in each kind of pair.

    Otherwise a condition that happens to be commoner in one class, such as a long duration,
    would itself be learnt as evidence.
    """
    seconds = [take.condition.speech_seconds for take in takes]
    channels = np.array([one.simulated * (2 - Band.WIDE.suits(one.condition)) for one in takes])
    kinds = 3 * np.digitize(seconds, _LENGTH_SECONDS) + channels
    sides = np.sort([kinds[trials.known], kinds[trials.probe]], axis=0)
    cells = 2 * (9 * sides[0] + sides[1]) + trials.is_target
    is_shared, weights = trials.is_shared(takes), np.ones(len(cells))
    cells = cells[~is_shared]
    populations = 2 * numbered(take.population for take in takes)[trials.probe] + trials.is_target
    even = 1 / np.bincount(populations[~is_shared])[populations[~is_shared]]
    counts = np.bincount(cells, minlength=2 * 81)
    fullness = np.minimum(counts[cells], counts[cells ^ 1]).clip(max=_AMPLE_TRIALS) + 1e-3
    weights[~is_shared] = fullness * even / np.bincount(cells, even)[cells]
    if is_shared.any():
        weights[is_shared] = _SHARED_WEIGHT * weights[~is_shared].mean()
    is_recorded = (channels[trials.known] == 0) & (channels[trials.probe] == 0)
    return np.where(is_recorded & ~is_shared, _RECORDED_WEIGHT * weights, weights)


def find_mislabelled(
    llrs: Array, trials: Trials, takes: Sequence[LabelledTake]
) -> tuple[Array, int]:
    """Return a mask of surely mislabelled trials, and the number of pairs they come from.

    In any large collection a few people have two names, and a few names two people. A pair of
    sessions or of speakers counts as such if its many trials, on average, say the opposite.
    """
    sessions = numbered((take.speaker, take.session) for take in takes)
    speakers = numbered(take.speaker for take in takes) + len(takes)
    sides = [
        np.where(trials.is_target, sessions[one], speakers[one])
        for one in (trials.known, trials.probe)
    ]
    pairs = np.unique(np.sort(sides, axis=0), axis=1, return_inverse=True)[1].ravel()
    is_ordinary = ~trials.is_shared(takes)
    means = (np.bincount(pairs, llrs * is_ordinary) / np.bincount(pairs, is_ordinary).clip(1))[
        pairs
    ]
    # A trial and its mirror image are one observation.
    distinct = np.unique(np.sort([trials.known, trials.probe], axis=0), axis=1, return_index=True)[
        1
    ]
    counts = np.bincount(pairs[distinct], is_ordinary[distinct])[pairs]
    is_wrong = np.where(
        trials.is_target,
        (means < _TWO_PEOPLE_LLR) & (counts >= _TWO_PEOPLE_TRIALS),
        (means > _ONE_PERSON_LLR) & (counts >= _ONE_PERSON_TRIALS),
    )
    return is_wrong, len(np.unique(pairs[is_wrong]))


def count_independent(takes: Sequence[LabelledTake], trials: Trials) -> tuple[int, int]:
    """Count independent pairs: of one speaker's sessions, and of speakers who met in a trial."""
    speakers, sessions = numbered(take.speaker for take in takes), defaultdict(set)
    for row in np.unique(trials.probe[trials.is_target]).tolist():
        sessions[takes[row].speaker].add(takes[row].session)
    met = np.sort([speakers[trials.known], speakers[trials.probe]], axis=0)[:, ~trials.is_target]
    return sum(comb(len(own), 2) for own in sessions.values()), np.unique(met, axis=1).shape[1]
