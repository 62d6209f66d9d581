"""Decision thresholds for a given false-accept rate, and the reasons for a rejection."""

import math
from dataclasses import dataclass
from typing import Self

from balsas.backend.tail import Strangers, Tail
from balsas.core.errors import UsageError

_LEAST_RATE, _GREATEST_RATE = 1e-12, 0.5
_SOMEBODY_ELSE = -math.log(10)


@dataclass(frozen=True)
class Threshold:
    score: float
    is_extrapolated: bool

    @classmethod
    def at(
        cls, rate: float, comparisons: int, tail: Tail, strangers: Strangers | None = None
    ) -> Self:
        """Find the score that any of `comparisons` impostors reaches with chance at most `rate`.

        It is never below 0: no rate makes evidence against a person reason to accept them.
        """
        each = rate / max(comparisons, 1)
        score = tail.threshold(each, strangers)
        return cls(max(score, 0.0), bool(each < tail.least_rate))

    def accepts(self, score: float) -> bool:
        """Whether a score reaches the threshold: the decision of `verify` and `identify`."""
        return bool(score >= self.score)


def reason_for_refusal(score: float) -> str:
    """Say whether a rejected score indicates another speaker, or is just weak evidence."""
    return "somebody_else" if score <= _SOMEBODY_ELSE else "insufficient_evidence"


def parse_rate(rate: float | str, option: str) -> float:
    """Parse an error rate, given as a fraction or as text such as "0.1%"."""
    text = str(rate).strip().replace(",", ".")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not _LEAST_RATE <= share <= _GREATEST_RATE:
        expected = f"a share from {_LEAST_RATE:g} to {_GREATEST_RATE}, such as 0.01 or 1%"
        raise UsageError("bad_rate", f"{option} takes {expected}; not {rate}")
    return float(f"{share:.12g}")
