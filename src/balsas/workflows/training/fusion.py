"""Fitting a fusion's weights, on trials whose speakers no member's normalisation has met."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from balsas.calibration.conditions import locate
from balsas.calibration.fitting import (
    FOLDS,
    Validation,
    deal_folds,
    join_trials,
    trials_per_probe,
    validate,
)
from balsas.calibration.fusion import Weighting
from balsas.calibration.normaliser import Normaliser
from balsas.calibration.ratio import pair_importance
from balsas.calibration.trials import choose_trials
from balsas.core.arrays import Array
from balsas.core.refusals import attempt
from balsas.methods.fusion import Fusion
from balsas.system.calibrated import Calibrated
from balsas.system.fused import Fused
from balsas.workflows.parallel import map_in_order
from balsas.workflows.training.corpus import Entry, takes_of


def fit_fusion(
    fusion: Fusion,
    members: Sequence[Calibrated],
    entries: Sequence[Entry],
    background: frozenset[str],
    threads: int,
) -> tuple[Fused, Validation]:
    common = [
        entry
        for entry in entries
        if not entry.labels.oddity
        and entry.labels.speaker not in background
        and all(member.recipe in entry.voices for member in members)
    ]
    takes = [entry.labels for entry in common]
    folds = deal_folds(takes, FOLDS)
    plain = Fused(fusion, members, Weighting.equal(len(members)))

    def score_fold(fold: int) -> list[tuple[Array, ...]]:
        strangers = [_without(member, entries, folds, fold) for member in members]
        held_out = [entry for entry in common if folds[entry.labels.speaker] == fold]
        per_probe = trials_per_probe(len(common))
        return list(_score(replace(plain, members=strangers), held_out, per_probe))

    rows = [row for found in map_in_order(score_fold, range(FOLDS), threads) for row in found]
    scores, trust, importance, is_target = join_trials(rows)
    weighting = Weighting.fit(scores, is_target, importance, len(folds))
    bounds, validation = validate(weighting.weigh(scores, trust).llr, is_target, takes, folds)
    return replace(plain, weighting=replace(weighting, bounds=bounds.limits[0])), validation


def _without(
    member: Calibrated, entries: Sequence[Entry], folds: Mapping[str, int], fold: int
) -> Calibrated:
    others = [entry for entry in entries if folds.get(entry.labels.speaker) != fold]
    backends = {}
    for band, backend in member.backends.items():
        old, takes = backend.normaliser, takes_of(others, member.analyser, band)
        normaliser = Normaliser.fit(old.method, takes, old.atlas, member.recipe.needs.cohort)
        backends[band] = replace(backend, normaliser=normaliser)
    return replace(member, backends=backends)


def _score(system: Fused, entries: Sequence[Entry], per_probe: int) -> Iterator[tuple[Array, ...]]:
    recipes = [member.recipe for member in system.members]
    enrolled = [attempt(system.enrol, entry.fused(recipes)) for entry in entries]
    takes = [entry.labels for entry, one in zip(entries, enrolled, strict=True) if one]
    known = [one for one in enrolled if one]
    points = locate([take.condition for take in takes])
    for index, partners, is_target in choose_trials(takes, points, per_probe):
        probe = [part.sides for part in known[index]]
        if found := attempt(partial(system.opinions, [known[i] for i in partners]), probe):
            yield *found, pair_importance(points[partners], points[index]), is_target
