"""The closed-set log ratio of Bastys, Kisel and Šalna (2010), from two exponential densities."""

import math

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import InputError

LEAST_SPEAKERS = 4


def decay_rate(cross_scores: Array) -> float:
    """Estimate the densities' rate λ from each reference's scores against the others.

    The diagonal of `cross_scores` is not used.
    """
    count = len(cross_scores)
    if count < LEAST_SPEAKERS:
        message = f"a closed-set ratio needs {LEAST_SPEAKERS} speakers, and there are {count}"
        raise InputError("too_few_speakers", message)
    others = cross_scores[~np.eye(count, dtype=bool)].reshape(count, count - 1)
    highest = np.sort(others, axis=1)[:, -math.isqrt(count) :]
    if not (variance := highest.var(axis=1, ddof=1).mean()) > 1e-18:
        raise InputError("too_few_speakers", "the speakers' scores against each other do not vary")
    return float(variance**-0.5)


def exponential_llrs(scores: Array, rate: float, *, same_text: bool) -> Array:
    """Turn a probe's scores s against all references into log ratios, 2λ(s − (a + b)/2)."""
    first, second, third = np.sort(scores)[:-4:-1]
    a, b = (first, second) if same_text else ((first + second) / 2, third)
    llrs: Array = 2 * rate * (scores - (a + b) / 2)
    return llrs
