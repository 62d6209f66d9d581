"""Fitting a back end on cross-validated trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from balsas.backend.backend import Backend, calibrated, standardised
from balsas.backend.bounds import supported_bounds
from balsas.backend.calibration import Calibration, quality_terms
from balsas.backend.conditions import ConditionClusters, measure_quality
from balsas.backend.cross_validation import held_out_evidence
from balsas.backend.evidence import Evidence
from balsas.backend.scoring import Scoring
from balsas.backend.shared_channel import SharedChannel
from balsas.backend.standardiser import Standardiser
from balsas.backend.tail import Tail
from balsas.backend.takes import LabelledTake, numbered
from balsas.backend.trials import (
    FOLDS,
    Trials,
    count_independent,
    deal_folds,
    draw_trials,
    find_mislabelled,
    weigh_trials,
)
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.method import Method, Needs
from balsas.metrics.detection import cllr, equal_error_rate

_GOOD_SHARE = 0.25


@dataclass(frozen=True)
class Validation:
    """Accuracy on the calibration trials of ordinary channels, over all lengths and conditions."""

    speakers: int
    genuine_trials: int
    impostor_trials: int
    eer: float
    cllr: float
    least_llr: float
    greatest_llr: float
    mislabelled_pairs: int  # of sessions or of speakers, which were set aside


def fit_backend(
    method: Method, needs: Needs, takes: Sequence[LabelledTake], background: frozenset[str]
) -> tuple[Backend, Validation]:
    """Fit a back end for a method, and measure its accuracy on held-out trials.

    The `background` speakers trained the method itself, so they stay out of the trials.
    """
    if not (ordinary := [take for take in takes if not take.distortion]):
        raise InputError("bad_population", "no usable speech")
    clusters = ConditionClusters.fit(measure_quality([take.condition for take in ordinary]))
    fit = partial(Scoring.fit, method, clusters=clusters, cohort_size=needs.cohort)
    # For given words nothing is fitted on other speakers, so all of them may meet.
    tried = [take for take in ordinary if take.speaker not in background]
    folds = deal_folds(tried, 1 if needs.text else FOLDS)
    trials = draw_trials(takes, folds)
    rows, evidence = held_out_evidence(fit, takes, trials, folds)
    trials = trials[rows].checked()
    is_wrong, mislabelled = find_mislabelled(
        _calibrate(evidence, trials, takes, needs)[2], trials, takes
    )
    trials, evidence = trials[~is_wrong], evidence[~is_wrong]
    standardiser, calibration, llrs = _calibrate(evidence, trials, takes, needs)
    weights, is_shared = weigh_trials(trials, takes), trials.is_shared(takes)
    if shared := SharedChannel.fit(llrs, evidence, trials.is_target, is_shared, weights):
        llrs = shared(llrs, evidence)[0]
    # Poor pairs, on which an unsteady method is helpless, must not hold back the good ones.
    degradation = quality_terms(evidence.known, evidence.probe).sum(axis=1)
    is_good = degradation <= np.quantile(degradation, 1 if needs.steady else _GOOD_SHARE)
    bounds, tail, validation = validate(llrs, trials, takes, mislabelled, weights * is_good)
    return Backend(fit(takes), standardiser, calibration, shared, bounds, tail), validation


def validate(
    llrs: Array, trials: Trials, takes: Sequence[LabelledTake], mislabelled: int, weights: Array
) -> tuple[Array, Tail, Validation]:
    """Estimate the llr bounds, the impostor tail and the accuracy from held-out trials.

    The `weights` are for the bounds.
    """
    independent, is_ordinary = count_independent(takes, trials), ~trials.is_shared(takes)
    if len(np.unique(trials.is_target[counts := weights > 0])) < 2:
        counts, weights = weights >= 0, np.ones(len(weights))
    bounds = supported_bounds(llrs[counts], trials.is_target[counts], independent, weights[counts])
    strangers = is_ordinary & ~trials.is_target
    genuine, impostor, probes = (
        llrs[is_ordinary & ~strangers],
        llrs[strangers],
        trials.probe[strangers],
    )
    populations = numbered(take.population for take in takes)[probes]
    validation = Validation(
        _count_speakers(trials, takes),
        len(genuine),
        len(impostor),
        100 * equal_error_rate(genuine, impostor),
        cllr(genuine.clip(*bounds), impostor.clip(*bounds)),
        float(bounds[0]),
        float(bounds[1]),
        mislabelled,
    )
    return bounds, Tail.fit(impostor, probes, populations, independent[1]), validation


def _calibrate(
    evidence: Evidence, trials: Trials, takes: Sequence[LabelledTake], needs: Needs
) -> tuple[Standardiser | None, Calibration, Array]:
    """Fit standardiser and calibration on ordinary channels; also return every trial's llr."""
    weights, is_shared = weigh_trials(trials, takes), trials.is_shared(takes)
    is_target = trials[~is_shared].checked().is_target
    standardiser = None
    if not needs.steady:
        own = evidence[strangers := ~is_shared & ~trials.is_target]
        standardiser = Standardiser.fit(own.scores, own.known, own.probe, weights[strangers])
    standard = standardised(standardiser, evidence)
    ordinary = standard[~is_shared]
    calibration = Calibration.fit(
        # The gap between S-norm's halves matters only where the sides play different parts.
        ordinary.scores[:, :2] if needs.steady else ordinary.scores,
        quality_terms(ordinary.known, ordinary.probe),
        is_target,
        _count_speakers(trials, takes),
        weights=weights[~is_shared],
        lengths=ordinary.length,
    )
    return standardiser, calibration, calibrated(calibration, standard)


def _count_speakers(trials: Trials, takes: Sequence[LabelledTake]) -> int:
    return len({takes[row].speaker for row in np.unique(trials.probe).tolist()})
