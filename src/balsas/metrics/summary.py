"""Every figure of one set of scores."""

from collections import defaultdict
from dataclasses import asdict

import numpy as np

from balsas.core.arrays import Array
from balsas.core.results import Figures
from balsas.metrics.bootstrap import resample
from balsas.metrics.detection import Tally, bins_of, cllr, log_losses


def for_ranking(values: Array) -> Array:
    """A trial without a value is a rejection."""
    ranked: Array = np.where(np.isnan(values), -np.inf, values)
    return ranked


def summarise(values: Array, is_target: Array, prior: float) -> Figures:
    """NaN marks a trial without a value: a rejection in the rates, and no evidence in Cllr."""
    score_features = _readings(values)
    tallies = [Tally.of(scores[is_target], scores[~is_target]) for scores in score_features]
    return _figures(
        tallies, cllr(score_features[-1][is_target], score_features[-1][~is_target]), prior
    )


def intervals(
    values: Array, is_target: Array, speakers: tuple[Array, Array], prior: float, draws: int
) -> dict[str, tuple[float, float]]:
    """The central 95% of each figure over bootstrap draws of speakers."""
    score_features = _readings(values)
    sums = [(log_losses(score_features[-1], is_target), is_target.astype(int), 2)]
    for scores in score_features:
        bins, size = bins_of(scores, is_target)
        sums.append((np.ones(len(bins)), bins + size * ~is_target, 2 * size))
    drawn = defaultdict(list)
    for losses, *counts in resample(*speakers, is_target, sums, draws):
        tallies = [Tally(*np.split(count, 2)) for count in counts]
        cost = (losses / [tallies[0].impostor.sum(), tallies[0].genuine.sum()]).mean()
        for name, figure in asdict(_figures(tallies, float(cost), prior)).items():
            drawn[name].append(figure)
    spans = {name: np.quantile(figures, [0.025, 0.975]) for name, figures in drawn.items()}
    return {name: (float(low), float(high)) for name, (low, high) in spans.items()}


def misleading(
    llrs: Array, is_target: Array, speakers: tuple[Array, Array], draws: int
) -> list[tuple[float, float, float]]:
    """For same-speaker and then other trials: the percentage that mislead, and its 95%."""
    kinds, wrong = (~is_target).astype(int), np.where(is_target, llrs < 0, llrs > 0)
    sums = [(wrong, kinds, 2), (np.ones(len(llrs)), kinds, 2)]
    drawn = [100 * some / every for some, every in resample(*speakers, is_target, sums, draws)]
    low, high = np.quantile(drawn, [0.025, 0.975], axis=0).tolist()
    return [(100 * float(wrong[kinds == k].mean()), low[k], high[k]) for k in (0, 1)]


def _readings(values: Array) -> list[Array]:
    """The values as decisions read them and, where that differs, as ratios do."""
    return [for_ranking(values), np.nan_to_num(values)] if np.isnan(values).any() else [values]


def _figures(tallies: list[Tally], cost: float, prior: float) -> Figures:
    tally = tallies[0]
    return Figures(
        eer=100 * tally.equal_error_rate(),
        min_dcf=tally.min_dcf(prior),
        cllr=cost,
        min_cllr=tallies[-1].min_cllr(),
        frr_at_zero_far=100 * tally.frr_at_zero_far(),
        far_at_zero_frr=100 * tally.far_at_zero_frr(),
    )
