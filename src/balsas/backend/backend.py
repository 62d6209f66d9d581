"""A fitted back end: its stages, in the order in which a pair of takes passes them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from balsas.backend.calibration import Calibration, quality_terms
from balsas.backend.evidence import Evidence, LogRatios, conclude
from balsas.backend.scoring import Scoring
from balsas.backend.shared_channel import SharedChannel
from balsas.backend.standardiser import Standardiser
from balsas.backend.tail import Tail
from balsas.core.arrays import Array, Arrays, nest, unnest
from balsas.core.method import Method


@dataclass(frozen=True)
class Backend:
    scoring: Scoring  # compensation, the method's score, and S-norm where there is a cohort
    standardiser: Standardiser | None  # for methods whose scores are not steady
    calibration: Calibration
    shared_channel: SharedChannel | None
    bounds: Array  # the least and the greatest llr
    tail: Tail

    @classmethod
    def restore(cls, method: Method, arrays: Arrays) -> Self:
        standardiser, shared = unnest("standardiser", arrays), unnest("shared_channel", arrays)
        return cls(
            Scoring.restore(method, arrays),
            Standardiser(**standardiser) if standardiser else None,
            Calibration(**unnest("calibration", arrays)),
            SharedChannel(**shared) if shared else None,
            arrays["bounds"],
            Tail(**unnest("tail", arrays)),
        )

    def parameters(self) -> Arrays:
        arrays = {**self.scoring.parameters(), "bounds": self.bounds}
        for name in ("standardiser", "calibration", "shared_channel", "tail"):
            arrays |= nest(name, vars(stage) if (stage := getattr(self, name)) else {})
        return arrays

    def score(self, evidence: Evidence, shift: float = 0.0) -> LogRatios:
        """Turn the evidence of trials into calibrated, bounded log likelihood ratios.

        `shift` is for sides that say the same words, and is added before the bounds.
        """
        llrs = calibrated(self.calibration, standardised(self.standardiser, evidence))
        shared = np.zeros(len(llrs))
        if self.shared_channel:
            llrs, shared = self.shared_channel(llrs, evidence, same_words=bool(shift))
        return conclude(llrs + shift, evidence.coverage, self.bounds, shared)


def standardised(standardiser: Standardiser | None, evidence: Evidence) -> Evidence:
    """Standardise the scores for their conditions; without a standardiser, change nothing."""
    if standardiser is None:
        return evidence
    return replace(evidence, scores=standardiser(evidence.scores, evidence.known, evidence.probe))


def calibrated(calibration: Calibration, evidence: Evidence) -> Array:
    """Return the unbounded log likelihood ratio of each trial."""
    terms = quality_terms(evidence.known, evidence.probe)
    return calibration(evidence.scores, terms, evidence.length)
