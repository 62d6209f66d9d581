"""Fitting a method to the rendered population, with every trial scored by strangers to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from balsas.calibration.backend import Backend
from balsas.calibration.bounds import Bounds
from balsas.calibration.conditions import Atlas, locate
from balsas.calibration.crossed import Calibrator, Crossed, Trials
from balsas.calibration.fitting import FOLDS, deal_folds
from balsas.calibration.fusion import Weighting
from balsas.calibration.normaliser import Normaliser
from balsas.calibration.ratio import Calibration
from balsas.calibration.takes import LabelledTake
from balsas.calibration.trials import count_independent
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.refusals import attempt
from balsas.methods.fusion import Fusion
from balsas.methods.registry import AnyRecipe
from balsas.system.analyser import Analyser
from balsas.system.calibrated import Calibrated
from balsas.system.fused import Fused
from balsas.system.storage import Stored
from balsas.workflows.parallel import map_in_order
from balsas.workflows.training.corpus import Entry, takes_of

_MOST_RIVALS = 100  # for one questioned take
_UNBOUNDED = np.array([[-np.inf, np.inf]])


@dataclass(frozen=True)
class Validated:
    system: Stored
    trials: Trials  # its takes are numbered as in `takes`
    takes: Sequence[LabelledTake]
    crossed: Crossed
    independent: tuple[int, int]


def validate(
    recipe: AnyRecipe,
    analysers: Sequence[Analyser],
    entries: Sequence[Entry],
    is_known: Sequence[bool],
    background: frozenset[str],
    voices: int,
    threads: int,
) -> Validated:
    """Each analyser has one band. `background` shaped the methods, and stays out of the trials."""
    takes = [entry.labels for entry in entries]
    tried = [take for take in takes if take.speaker not in background]
    folds = deal_folds(tried, FOLDS)
    parts = [(analyser, _atlas(analyser, takes, np.array(is_known))) for analyser in analysers]

    def score_fold(fold: int) -> list[Trials]:
        others = [entry for entry in entries if folds.get(entry.labels.speaker) != fold]
        members = [_uncalibrated(analyser, others, atlas) for analyser, atlas in parts]
        rows = [row for row, take in enumerate(takes) if folds.get(take.speaker) == fold]
        return _score(members, {row: entries[row] for row in rows}, is_known, fold)

    found = [part for own in map_in_order(score_fold, range(FOLDS), threads) for part in own]
    if len({part.fold[0] for part in found if part.is_target.any()}) < FOLDS:
        raise InputError("bad_population", "too few of its speakers can be compared")
    trials = Trials(*map(np.concatenate, zip(*(vars(one).values() for one in found), strict=True)))
    trials = trials[np.isin(trials.known, trials.known[~trials.is_target])]
    independent = count_independent(tried, folds)
    crossed = Crossed.fit(trials, voices, len(folds), np.log1p(independent))
    members = [_uncalibrated(analyser, entries, atlas) for analyser, atlas in parts]
    return Validated(
        _system(recipe, members, crossed.calibrator), trials, takes, crossed, independent
    )


def _atlas(analyser: Analyser, takes: Sequence[LabelledTake], is_known: Array) -> Atlas:
    """An anchor for each side. It learns conditions and nothing of voices, so it has no folds."""
    points = locate([analyser.heard(take.condition) for take in takes])
    anchors = [np.median(points[side, 1:], axis=0) for side in (is_known, ~is_known)]
    return replace(Atlas.fit(points), anchors=np.array(anchors))


def _uncalibrated(analyser: Analyser, fitted_on: Sequence[Entry], atlas: Atlas) -> Calibrated:
    """Its score is the one after S-norm."""
    ((band, method),) = analyser.methods.items()
    if len(takes := takes_of(fitted_on, analyser, band)) < len(fitted_on) / 2:
        raise InputError("bad_population", f"{analyser.recipe.name} can use too few of its takes")
    normaliser = Normaliser.fit(method, takes, atlas, analyser.recipe.needs.cohort)
    backend = Backend(normaliser, None, Calibration.line(1, 0), Bounds(_UNBOUNDED))
    return Calibrated(analyser, {band: backend})


def _score(
    members: Sequence[Calibrated], entries: Mapping[int, Entry], is_known: Sequence[bool], fold: int
) -> list[Trials]:
    """Every questioned take against its speaker's other sessions, and against others of its sex."""
    panel = Fused(Fusion(), members, Weighting.equal(len(members)))
    voices = {row: entry.fused([m.recipe for m in members]) for row, entry in entries.items()}
    known = {
        row: enrolled
        for row, voice in voices.items()
        if is_known[row] and voice.features and (enrolled := attempt(panel.enrol, voice))
    }
    labels = {row: entry.labels for row, entry in entries.items()}
    rng, trials = np.random.default_rng(fold), []
    for row in (row for row in entries if not is_known[row] and voices[row].features):
        own, rivals = [], []
        for other in known:
            if labels[other].speaker != labels[row].speaker:
                rivals += [other] * (labels[other].sex == labels[row].sex)
            elif labels[other].session != labels[row].session:
                own.append(other)
        partners = own + sorted(rng.permutation(rivals)[:_MOST_RIVALS].tolist())
        scores, trust = panel.opinions([known[one] for one in partners], panel.prepare(voices[row]))
        is_target, same = np.arange(len(partners)) < len(own), np.ones(len(partners), int)
        readings = scores / np.maximum(trust, 1e-30)
        if partners:
            trials.append(
                Trials(readings, trust, is_target, np.array(partners), row * same, fold * same)
            )
    return trials


def _system(recipe: AnyRecipe, members: Sequence[Calibrated], calibrator: Calibrator) -> Stored:
    limits = _UNBOUNDED if calibrator.weighting else calibrator.voice_bounds[None]
    calibrated = [
        replace(
            member,
            backends={
                band: replace(backend, calibration=Calibration.line(*line), bounds=Bounds(limits))
                for band, backend in member.backends.items()
            },
        )
        for member, line in zip(members, calibrator.lines, strict=True)
    ]
    if isinstance(recipe, Fusion) and calibrator.weighting:
        weighting = replace(calibrator.weighting, bounds=calibrator.voice_bounds)
        return Fused(recipe, calibrated, weighting)
    return calibrated[0]
