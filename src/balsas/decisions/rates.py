"""From an error rate to a threshold on the calibrated score."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

from balsas.core.errors import UsageError

_LEAST_RATE, _GREATEST_RATE = 1e-12, 0.5
# Held-out impostors of one sex pass 3.6, 5.1 and 6.6 deviations at 1%, 0.1% and 0.01%, much
# alike in every condition. The margin is for populations that are unlike the cohort.
_TAIL_START, _TAIL_DECADE, _MARGIN = 0.6, 1.5, 1.5
_LEAST_SCORE = math.log(10)


@dataclass(frozen=True)
class Threshold:
    score: float
    is_extrapolated: bool
    deviations: float  # after S-norm, which impostors reach no more often

    @classmethod
    def at(cls, rate: float, comparisons: int, greatest_llr: float) -> Self:
        """The score that any of so many impostors reaches with a chance of at most `rate`.

        Calibrated Gaussian log ratios of impostors follow N(−μ, 2μ), where μ depends on the
        conditions. They exceed t most often when μ = t, with the chance Q(√(2t)).
        """
        each = rate / max(comparisons, 1)
        return cls(
            NormalDist().inv_cdf(each) ** 2 / 2,
            # A bound of e^g says that calibration met about that many independent impostors.
            each < math.exp(-greatest_llr),
            _TAIL_START + _MARGIN - _TAIL_DECADE * math.log10(each),
        )

    def for_pair(self, score_at: Callable[[float], float]) -> float:
        """Lower where the calibration is more cautious than the cohort shows that it need be."""
        return min(self.score, max(score_at(self.deviations), _LEAST_SCORE))


def parse_rate(rate: float | str, option: str) -> float:
    """A share, or text such as "0.1%"."""
    text = str(rate).strip().replace(",", ".")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not _LEAST_RATE <= share <= _GREATEST_RATE:
        expected = f"a share from {_LEAST_RATE:g} to {_GREATEST_RATE}, such as 0.01 or 1%"
        raise UsageError("bad_rate", f"{option} takes {expected}; not {rate}")
    return float(f"{share:.12g}")
