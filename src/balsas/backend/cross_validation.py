"""Speaker-disjoint cross-validation, shared by training, fusion and casework."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from balsas.backend.evidence import Evidence
from balsas.backend.scoring import Scoring, Side
from balsas.backend.takes import LabelledTake
from balsas.backend.trials import Trials
from balsas.core.arrays import Array, Arrays
from balsas.core.errors import InputError
from balsas.core.refusals import attempt, score_each


def held_out_evidence(
    fit: Callable[[Sequence[LabelledTake]], Scoring],
    takes: Sequence[LabelledTake | None],
    trials: Trials,
    folds: Mapping[str, int],
) -> tuple[Array, Evidence]:
    """Score trials by cross-validation. Return the rows that could be scored, and their evidence.

    Each fold is scored by stages that `fit` made from the takes of all other speakers. A take is
    None where the method could not extract its features.
    """
    is_usable = np.array([take is not None for take in takes])
    is_open = is_usable[trials.known] & is_usable[trials.probe]
    found: list[tuple[Array, Evidence]] = []
    for fold in np.unique(trials.fold[is_open]).tolist():
        scoring = fit([take for take in takes if take and folds.get(take.speaker) != fold])
        found += _score(scoring, takes, trials, np.flatnonzero(is_open & (trials.fold == fold)))
    if not found:
        raise InputError("bad_population", "too few of its speakers can be compared")
    rows, parts = zip(*found, strict=True)
    return np.concatenate(rows), Evidence.joined(parts)


def _score(
    scoring: Scoring, takes: Sequence[LabelledTake | None], trials: Trials, rows: Array
) -> list[tuple[Array, Evidence]]:
    method, known = scoring.method, set(trials.known[rows].tolist())
    needed = known | set(trials.probe[rows].tolist())
    sides = {one: scoring.prepare(take) for one in sorted(needed) if (take := takes[one])}
    voiceprints = {one: attempt(method.enrol, sides[one].features) for one in sorted(known)}

    def score(probe: Side, some: Sequence[Arrays]) -> Array:
        return method.scorer(some)(probe.features)

    by_probe, found = defaultdict(list), []
    for row, probe in zip(rows.tolist(), trials.probe[rows].tolist(), strict=True):
        by_probe[probe].append(row)
    for probe, own in by_probe.items():
        partners = trials.known[own]
        raw, _ = score_each(partial(score, sides[probe]), [voiceprints[one] for one in partners])
        if (is_scored := np.isfinite(raw)).any():
            chosen = [sides[one] for one in partners[is_scored]]
            evidence = scoring.evidence(raw[is_scored], chosen, sides[probe])
            found.append((np.array(own)[is_scored], evidence))
    return found
