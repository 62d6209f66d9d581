"""Fitting a back end, with each calibration trial scored by stages that never met its speakers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from balsas.calibration.backend import Backend, standardised
from balsas.calibration.bounds import Bounds
from balsas.calibration.conditions import Atlas, locate, pair_harm
from balsas.calibration.normaliser import Normaliser, Side, readings
from balsas.calibration.ratio import Calibration, pair_importance
from balsas.calibration.standardiser import Standardiser
from balsas.calibration.takes import LabelledTake
from balsas.calibration.trials import choose_trials, count_independent
from balsas.core.arrays import Array, Arrays
from balsas.core.errors import InputError
from balsas.core.method import Method, Needs
from balsas.core.refusals import attempt, score_each
from balsas.metrics.detection import cllr, equal_error_rate

MIN_SPEAKERS = 6  # with two sessions each, to calibrate on
FOLDS = 3
_GENUINE_TRIALS = 200_000
_MOST_PER_PROBE = 16


@dataclass(frozen=True)
class Validation:
    """The calibration trials: every length and condition of training, pooled."""

    speakers: int
    genuine_trials: int
    impostor_trials: int
    eer: float
    cllr: float
    least_llr: float
    greatest_llr: float


def fit_backend(
    method: Method, needs: Needs, every_take: Sequence[LabelledTake], background: frozenset[str]
) -> tuple[Backend, Validation]:
    """The `background` speakers shaped the method itself, so they stay out of the trials."""
    takes = [take for take in every_take if not take.oddity]
    if not takes:
        raise InputError("bad_population", "no usable speech")
    atlas = Atlas.fit(locate([take.condition for take in takes]))
    # Without a cohort nothing is fitted on other speakers, so all of them may meet.
    count = 1 if needs.cohort == 0 else FOLDS
    folds = deal_folds([take for take in takes if take.speaker not in background], count)
    per_probe = trials_per_probe(len(takes))
    rows = []
    for fold in range(count):
        others = [take for take in every_take if folds.get(take.speaker) != fold]
        held_out = [take for take in takes if folds.get(take.speaker) == fold]
        normaliser = Normaliser.fit(method, others, atlas, needs.cohort)
        rows += list(_score_fold(normaliser, held_out, per_probe))
    scores, first, second, is_target = join_trials(rows)

    standardiser = harms = None
    if not needs.steady:
        columns = scores, first, second, pair_importance(first, second)
        standardiser = Standardiser.fit(*(column[~is_target] for column in columns))
        harms = pair_harm(first, second)
    scores = standardised(standardiser, scores, first, second)
    calibration = Calibration.fit(scores, first, second, is_target, len(folds))
    llrs = calibration.soften(calibration(scores, first, second))
    bounds, validation = validate(llrs, is_target, takes, folds, harms)
    normaliser = Normaliser.fit(method, every_take, atlas, needs.cohort)
    return Backend(normaliser, standardiser, calibration, bounds), validation


def trials_per_probe(takes: int) -> int:
    return int(np.clip(_GENUINE_TRIALS // takes, 1, _MOST_PER_PROBE))


def join_trials(rows: Sequence[tuple[Array, ...]]) -> list[Array]:
    columns = [np.concatenate(column) for column in zip(*rows, strict=True)]
    if not rows or len(np.unique(columns[-1])) < 2:
        raise InputError("bad_population", "too few speakers of one sex to compare with each other")
    return columns


def validate(
    llrs: Array,
    is_target: Array,
    takes: Sequence[LabelledTake],
    folds: Mapping[str, int],
    harms: Array | None = None,
) -> tuple[Bounds, Validation]:
    """The bounds that held-out trials support, and how the trials fared."""
    # Trials that share speakers are not independent, and n observations cannot show odds over n.
    caps = np.log1p(count_independent([take for take in takes if take.speaker in folds], folds))
    bounds = Bounds.fit(llrs, is_target, caps, harms)
    bounded = llrs.clip(*bounds.at(np.zeros(1) if harms is None else harms))
    return bounds, Validation(
        len(folds),
        int(is_target.sum()),
        int((~is_target).sum()),
        100 * equal_error_rate(llrs[is_target], llrs[~is_target]),
        cllr(bounded[is_target], bounded[~is_target]),
        *bounds.limits[0].tolist(),
    )


def deal_folds(takes: Sequence[LabelledTake], count: int) -> dict[str, int]:
    """Each speaker's fold, with the sexes and the speakers who return spread evenly."""
    sessions = defaultdict(set)
    for take in takes:
        sessions[take.sex, take.speaker].add(take.session)
    returning = sum(len(found) > 1 for found in sessions.values())
    if returning < MIN_SPEAKERS:
        raise InputError(
            "bad_population",
            f"calibration needs {MIN_SPEAKERS} speakers with usable speech in two or more "
            f"recording sessions, and has {returning}",
        )
    order = sorted(sessions, key=lambda key: (len(sessions[key]) == 1, key))
    return {speaker: index % count for index, (_, speaker) in enumerate(order)}


def _score_fold(
    normaliser: Normaliser, takes: Sequence[LabelledTake], per_probe: int
) -> Iterator[tuple[Array, ...]]:
    method = normaliser.method
    sides = [normaliser.prepare(take) for take in takes]
    voiceprints = [attempt(method.enrol, side.features) for side in sides]
    points = np.array([side.point for side in sides])

    def score(probe: Side, some: Sequence[Arrays]) -> Array:
        return method.scorer(some)(probe.features)

    for index, partners, is_target in choose_trials(takes, points, per_probe):
        probe = sides[index]
        raw, _ = score_each(partial(score, probe), [voiceprints[i] for i in partners])
        if (scored := np.isfinite(raw)).any():
            chosen = partners[scored]
            found = readings(raw[scored], [sides[i] for i in chosen], probe)
            yield found, points[chosen], np.tile(probe.point, (len(chosen), 1)), is_target[scored]
