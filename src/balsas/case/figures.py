"""A validation's error rates, with intervals from a bootstrap over speakers."""

from dataclasses import asdict

import numpy as np

from balsas.case.results import CaseValidation, Simulation
from balsas.case.validation import Tested
from balsas.core.arrays import Array
from balsas.core.verbal import two_figures
from balsas.metrics.summary import intervals, misleading, summarise

_DRAWS = 1000


def figures_of(tested: Tested, voices: int, simulations: list[Simulation]) -> CaseValidation:
    (trials, llrs, _), is_target = tested.held_out, tested.held_out.trials.is_target
    sides = np.array([tested.speakers[trials.known], tested.speakers[trials.probe]])
    first, second = np.unique(sides, return_inverse=True)[1].reshape(sides.shape)
    same, different = misleading(llrs, is_target, (first, second), _DRAWS)
    return CaseValidation(
        **asdict(summarise(llrs, is_target, 0.01)),
        speakers=len(np.unique(sides)),
        returning_speakers=len(np.unique(first[is_target])),
        same_speaker_pairs=int(is_target.sum()),
        different_speaker_pairs=int((~is_target).sum()),
        independent_pairs=tested.independent,
        misleading_same_speaker=same[0],
        misleading_different_speaker=different[0],
        intervals={
            **intervals(llrs, is_target, (first, second), 0.01, _DRAWS),
            "misleading_same_speaker": same[1:],
            "misleading_different_speaker": different[1:],
        },
        empirical_bounds=_pair(tested.empirical_bounds),
        bounds=_pair(tested.bounds),
        voices=voices,
        joint=_pair(tested.line),
        simulations=simulations,
        bound_ratios=(two_figures(tested.bounds[0]), two_figures(tested.bounds[1])),
    )


def times_reached(tested: Tested, llr: float) -> tuple[int, int]:
    """How many same-speaker trials came as low as `llr`, and how many of the others as high."""
    trials, _, unbounded = tested.held_out  # bounds would hide how far a trial went
    return int((unbounded[trials.is_target] <= llr).sum()), int(
        (unbounded[~trials.is_target] >= llr).sum()
    )


def _pair(values: Array) -> tuple[float, float]:
    return float(values[0]), float(values[1])
