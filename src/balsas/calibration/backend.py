"""A fitted back end: normalisation, calibration, bounds and trust, in that order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from balsas.calibration.bounds import Bounds
from balsas.calibration.conditions import pair_harm
from balsas.calibration.normaliser import Normaliser, Side, readings, trust
from balsas.calibration.ratio import Calibration
from balsas.calibration.standardiser import Standardiser
from balsas.core.arrays import Array, Arrays, nest, unnest
from balsas.core.method import Method
from balsas.learn.logistic import soften


class Weighed(NamedTuple):
    """Each field has a value for each trial."""

    score: Array  # the log ratio without floor or bounds, for ranking
    llr: Array
    trust: Array
    at_bound: Array


@dataclass(frozen=True)
class Backend:
    normaliser: Normaliser
    standardiser: Standardiser | None  # for methods whose scores are not steady
    calibration: Calibration
    bounds: Bounds

    @classmethod
    def restore(cls, method: Method, arrays: Arrays) -> Self:
        stored = unnest("standardiser", arrays)
        return cls(
            Normaliser.restore(method, unnest("normaliser", arrays)),
            Standardiser(**stored) if stored else None,
            Calibration(**unnest("calibration", arrays)),
            Bounds(arrays["bounds"], arrays.get("harms", np.zeros(1))),
        )

    def parameters(self) -> Arrays:
        return {
            **nest("normaliser", self.normaliser.parameters()),
            **nest("standardiser", vars(self.standardiser) if self.standardiser else {}),
            **nest("calibration", vars(self.calibration)),
            "bounds": self.bounds.limits,
            "harms": self.bounds.harms,
        }

    def weigh(self, raw: Array, known: Sequence[Side], probe: Side, shift: float = 0.0) -> Weighed:
        """`shift` is added to each log ratio before it is bounded."""
        first = np.array([side.point for side in known])
        second = np.broadcast_to(probe.point, first.shape)
        scores = standardised(self.standardiser, readings(raw, known, probe), first, second)
        unbounded = self.calibration(scores, first, second) + shift
        limits = self.bounds.at(pair_harm(first, second))
        return conclude(unbounded, trust(known, probe), self.calibration.outliers, limits)

    def score_at(self, deviations: float, known: Side, probe: Side) -> float:
        """The score, before trust, that this pair would get if S-norm put it so high."""
        low, high = readings(np.array([0.0, 1.0]), [known, known], probe)[:, 0]
        found = self.weigh(np.array([(deviations - low) / (high - low)]), [known], probe)
        return float(found.score[0] / found.trust[0]) if found.trust[0] else np.inf


def standardised(
    standardiser: Standardiser | None, scores: Array, first: Array, second: Array
) -> Array:
    """Steady scores need neither it nor their last reading."""
    return standardiser(scores, first, second) if standardiser else scores[:, :-1]


def conclude(unbounded: Array, factors: Array, outliers: Array, limits: Iterable[Array]) -> Weighed:
    least, greatest = limits
    llrs = np.clip(soften(unbounded, float(outliers)), least, greatest)
    at_bound = (unbounded < least) | (unbounded > greatest)
    return Weighed(factors * unbounded, factors * llrs, factors, at_bound)


def any_of(llrs: Array) -> Array:
    """The log ratio that one of the voices along the first axis, whichever, is the known."""
    combined: Array = np.logaddexp.reduce(llrs, axis=0) - np.log(len(llrs))
    return combined
