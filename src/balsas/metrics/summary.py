"""The performance figures of a set of scores, with their confidence intervals."""

from collections import defaultdict
from dataclasses import asdict

import numpy as np

from balsas.core.arrays import Array
from balsas.core.results import Figures
from balsas.metrics.bootstrap import resample
from balsas.metrics.detection import Tally, bins_of, cllr, log_losses


def for_ranking(values: Array) -> Array:
    """Replace NaN with −∞, so that an unscored trial counts as a rejection."""
    ranked: Array = np.where(np.isnan(values), -np.inf, values)
    return ranked


def summarise(values: Array, is_target: Array, prior: float) -> Figures:
    """Compute EER, minimum DCF, Cllr and the other figures of a set of trials.

    NaN marks an unscored trial: a rejection in the rates, and no evidence in Cllr.
    """
    variants = _without_nan(values)
    tallies = [Tally.of(scores[is_target], scores[~is_target]) for scores in variants]
    return _figures(tallies, cllr(variants[-1][is_target], variants[-1][~is_target]), prior)


def intervals(
    values: Array, is_target: Array, speakers: tuple[Array, Array], prior: float, draws: int
) -> dict[str, tuple[float, float]]:
    """The 95% confidence interval of each figure, from bootstrap draws of speakers."""
    variants = _without_nan(values)
    sums = [(log_losses(variants[-1], is_target), is_target.astype(int), 2)]
    for scores in variants:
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
    """The rates of misleading evidence, for same-speaker and then different-speaker trials.

    Each is a percentage, followed by the two ends of its 95% confidence interval.
    """
    kinds, wrong = (~is_target).astype(int), np.where(is_target, llrs < 0, llrs > 0)
    sums = [(wrong, kinds, 2), (np.ones(len(llrs)), kinds, 2)]
    drawn = [100 * some / every for some, every in resample(*speakers, is_target, sums, draws)]
    low, high = np.quantile(drawn, [0.025, 0.975], axis=0).tolist()
    return [(100 * float(wrong[kinds == k].mean()), low[k], high[k]) for k in (0, 1)]


def _without_nan(values: Array) -> list[Array]:
    """The values with NaN as −∞ for error rates and, if there is any NaN, also as 0 for Cllr."""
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
