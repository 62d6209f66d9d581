"""Fitting a fusion's weights, on trials whose speakers no member's stages have met."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from balsas.backend.cross_validation import held_out_evidence
from balsas.backend.evidence import LogRatios
from balsas.backend.fitting import Validation, validate
from balsas.backend.fusion import Weighting
from balsas.backend.scoring import Scoring
from balsas.backend.trials import Trials, deal_folds, draw_trials, find_mislabelled, weigh_trials
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.parallel import map_in_order
from balsas.methods.fusion import Fusion
from balsas.system.calibrated import Calibrated
from balsas.system.fused import Fused
from balsas.training.corpus import AnalysedTake, takes_of


def fit_fusion(
    fusion: Fusion,
    members: Sequence[Calibrated],
    entries: Sequence[AnalysedTake],
    background: frozenset[str],
    threads: int,
) -> tuple[Fused, Validation]:
    def is_common(entry: AnalysedTake) -> bool:
        return all(member.recipe in entry.voices for member in members)

    # The trials number the common takes. The others follow, for their members to be fitted on.
    ordered = sorted(entries, key=is_common, reverse=True)
    takes = [entry.labels for entry in ordered if is_common(entry)]
    folds = deal_folds([t for t in takes if not t.distortion and t.speaker not in background])
    trials = draw_trials(takes, folds)
    opinions = map_in_order(partial(_opinions, ordered, trials, folds), members, threads)
    ratios = LogRatios(*np.stack([*opinions], axis=-1))
    weights = weigh_trials(trials, takes)
    fit = partial(Weighting.fit, ratios.score, trials.is_target, speakers=len(folds))
    is_wrong, mislabelled = find_mislabelled(fit(weights).score(ratios).score, trials, takes)
    weighting = fit(weights * ~is_wrong)
    llrs = weighting.score(ratios).score[~is_wrong]
    bounds, tail, validation = validate(
        llrs, trials[~is_wrong], takes, mislabelled, weights[~is_wrong]
    )
    return Fused(fusion, members, replace(weighting, bounds=bounds), tail), validation


def _opinions(
    entries: Sequence[AnalysedTake], trials: Trials, folds: Mapping[str, int], member: Calibrated
) -> Array:
    """Score the trials with one member of a fusion, on held-out speakers.

    There is a row for each field of `LogRatios`, with zeros where the member gives no score.
    """
    columns, is_open = np.zeros((len(LogRatios._fields), len(trials.fold))), trials.fold >= 0
    for band, backend in reversed([*member.backends.items()]):
        old, rows = backend.scoring, np.flatnonzero(is_open)
        size = member.recipe.needs.cohort if old.cohort else 0
        fit = partial(Scoring.fit, old.method, clusters=old.clusters, cohort_size=size)
        takes = takes_of(entries, member.analyser, band)
        with suppress(InputError):  # no trial is left for this band
            scored, evidence = held_out_evidence(fit, takes, trials[rows], folds)
            columns[:, rows[scored]], is_open[rows[scored]] = backend.score(evidence), False
    return columns
