"""Identification: how high the right speaker ranks."""

import numpy as np

from balsas.core.arrays import Array


def target_ranks(scores: Array, is_target: Array, probes: Array, speakers: Array) -> Array:
    """Rank the true speaker, from 1, for each probe with a genuine trial. Ties count against it.

    `probes` and `speakers` number each trial's two sides. A rival with several
    enrolments counts once.
    """
    best = np.full(probes.max() + 1, np.nan)
    np.fmax.at(best, probes[is_target], scores[is_target])
    ahead = ~is_target & (scores >= best[probes])
    rivals = np.unique(np.column_stack([probes[ahead], speakers[ahead]]), axis=0)[:, 0]
    ranks: Array = 1 + np.bincount(rivals, minlength=len(best))[~np.isnan(best)]
    return ranks


def cumulative_match(ranks: Array) -> Array:
    """The share of probes whose speaker is within the top 1, 2, …, up to the worst rank."""
    shares: Array = np.cumsum(np.bincount(ranks)[1:]) / len(ranks)
    return shares
