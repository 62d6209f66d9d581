"""Fitting a method's back end to the simulated population, with speaker-disjoint folds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from balsas.backend.any_voice import AnyVoice, HeldOut
from balsas.backend.backend import Backend
from balsas.backend.bounds import UNBOUNDED, empirical_bounds
from balsas.backend.calibration import Calibration
from balsas.backend.conditions import ConditionClusters, measure_quality
from balsas.backend.cross_validation import held_out_evidence
from balsas.backend.matched import CrossValidated, ScoredTrials
from balsas.backend.scoring import Scoring
from balsas.backend.tail import Tail
from balsas.backend.takes import LabelledTake, numbered
from balsas.backend.trials import FOLDS, Trials, count_independent, deal_folds
from balsas.case.simulated import KNOWN, SimulatedPopulation
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.parallel import map_in_order
from balsas.methods.fusion import Fusion
from balsas.methods.registry import AnyRecipe, parts_of
from balsas.system.analyser import Analyser
from balsas.system.calibrated import Calibrated
from balsas.system.fused import Fused
from balsas.system.storage import Stored
from balsas.training.corpus import AnalysedTake, takes_of

_MOST_RIVALS = 100  # for one questioned take


@dataclass(frozen=True)
class Tested:
    """A method's cross-validated trials, and the bounds that they support."""

    held_out: HeldOut
    speakers: Array  # the number of each take's
    sessions: Array
    independent: tuple[int, int]
    empirical_bounds: Array
    bounds: Array
    line: Array = field(default_factory=lambda: np.array([1.0, 0.0]))  # for "any of the voices"


def validate_voices(
    recipe: AnyRecipe, population: SimulatedPopulation, sides: Mapping[str, int], threads: int
) -> tuple[dict[str, tuple[Stored, Tested]], Tested]:
    """Each voice's system and tests, at its own length; and the tests of "any of them"."""
    by_side = {side: _validate(recipe, population, side, threads) for side in {*sides.values()}}
    each = {name: by_side[side] for name, side in sides.items()}
    first, *others = tests = [tested for _, tested in each.values()]
    if not others:
        return each, first
    independent = min(one.independent for one in tests)
    speakers = len(np.unique(first.speakers))
    any_voice, joined = AnyVoice.fit([one.held_out for one in tests], speakers, independent)
    shown = empirical_bounds(joined.unbounded, joined.trials.is_target)
    numbers = first.speakers, first.sessions
    return each, Tested(joined, *numbers, independent, shown, any_voice.bounds, any_voice.line)


def _validate(
    recipe: AnyRecipe, population: SimulatedPopulation, side: int, threads: int
) -> tuple[Stored, Tested]:
    """Fit a recipe's back end for one questioned length, and cross-validate its ratios.

    The speakers who shaped the methods stay out of the trials.
    """
    analysers = [population.analysers[part] for part in parts_of(recipe)]
    background = frozenset().union(*(population.backgrounds[part] for part in parts_of(recipe)))
    everyone = [one.analysed.labels for one in population.takes]
    folds = deal_folds([take for take in everyone if take.speaker not in background])
    rows = np.flatnonzero([one.side in (KNOWN, side) for one in population.takes])
    entries, takes = (
        [population.takes[row].analysed for row in rows.tolist()],
        [everyone[row] for row in rows.tolist()],
    )
    is_known = [population.takes[row].side == KNOWN for row in rows.tolist()]
    pairs = Trials.of([*_pairs(takes, is_known, folds)], takes, folds)
    score = partial(_score, entries, np.array(is_known), pairs, folds)
    scorings, features, trust = zip(*map_in_order(score, analysers, threads), strict=True)
    trials = ScoredTrials(
        **vars(pairs), score_features=np.transpose(features), trust=np.transpose(trust)
    )
    trials = trials[trials.trust.max(axis=1) > 0]
    trials = trials[np.isin(trials.known, trials.known[~trials.is_target])]
    if len(np.unique(trials.fold[trials.is_target])) < FOLDS:
        raise InputError("bad_population", "too few of the population's speakers can be compared")
    independent = count_independent(takes, trials)
    found = CrossValidated.fit(trials, len(folds), independent)
    probes = trials.probe[~trials.is_target]
    tail = Tail.fit(found.unbounded[~trials.is_target], probes, 0 * probes, independent[1])
    among_all = Trials(rows[trials.known], rows[trials.probe], trials.is_target, trials.fold)
    return _system(recipe, analysers, scorings, found, tail), Tested(
        HeldOut(among_all, found.llrs, found.unbounded),
        numbered(take.speaker for take in everyone),
        numbered((take.speaker, take.session) for take in everyone),
        independent,
        found.empirical_bounds,
        found.calibrator.bounds,
    )


def _pairs(
    takes: Sequence[LabelledTake], is_known: Sequence[bool], folds: Mapping[str, int]
) -> Iterator[tuple[int, int]]:
    """Yield the trials as (known, questioned) row numbers.

    Each questioned take meets its speaker's other sessions, and others of its sex and fold.
    """
    rng = np.random.default_rng(0)
    known = [(row, take) for row, take in enumerate(takes) if is_known[row]]
    for row, probe in enumerate(takes):
        if is_known[row] or probe.speaker not in folds:
            continue
        own, rivals = [], []
        for other, take in known:
            if take.speaker == probe.speaker:
                own += [other] * (take.session != probe.session)
            elif take.sex == probe.sex and folds.get(take.speaker) == folds[probe.speaker]:
                rivals.append(other)
        for other in own + sorted(rng.permutation(rivals)[:_MOST_RIVALS].tolist()):
            yield other, row


def _score(
    entries: Sequence[AnalysedTake],
    is_known: Array,
    trials: Trials,
    folds: Mapping[str, int],
    analyser: Analyser,
) -> tuple[Scoring, Array, Array]:
    """Return the scoring fitted on all takes, and each trial's held-out S-norm score and trust."""
    ((band, method),) = analyser.methods.items()
    takes = takes_of(entries, analyser, band)
    if len(usable := [take for take in takes if take]) < len(takes) / 2:
        raise InputError("bad_population", f"{analyser.recipe.name} can use too few of its takes")
    # A cluster for each side. They learn conditions and nothing of voices, so they have no folds.
    quality = measure_quality([analyser.within_band(entry.labels.condition) for entry in entries])
    centres = [np.median(quality[side, 1:], axis=0) for side in (is_known, ~is_known)]
    clusters = replace(ConditionClusters.fit(quality), centres=np.array(centres))
    fit = partial(Scoring.fit, method, clusters=clusters, cohort_size=analyser.recipe.needs.cohort)
    rows, evidence = held_out_evidence(fit, takes, trials, folds)
    score_features, trust = np.zeros((2, len(trials.fold)))
    score_features[rows], trust[rows] = evidence.scores[:, 0], evidence.coverage
    return fit(usable), score_features, trust


def _system(
    recipe: AnyRecipe,
    analysers: Sequence[Analyser],
    scorings: Sequence[Scoring],
    cross_validated: CrossValidated,
    tail: Tail,
) -> Stored:
    calibrator = cross_validated.calibrator
    bounds = UNBOUNDED if calibrator.weighting else calibrator.bounds
    members = [
        Calibrated(
            analyser,
            dict.fromkeys(
                analyser.methods,
                Backend(scoring, None, Calibration.line(*line), None, bounds, tail),
            ),
        )
        for analyser, scoring, line in zip(analysers, scorings, calibrator.lines, strict=True)
    ]
    if isinstance(recipe, Fusion) and calibrator.weighting:
        weighting = replace(calibrator.weighting, bounds=calibrator.bounds)
        return Fused(recipe, members, weighting, tail)
    return members[0]
