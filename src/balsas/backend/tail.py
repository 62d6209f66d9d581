"""The upper tail of impostor scores, which turns a false-accept rate into a threshold."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from balsas.core.arrays import Array

LEAST_STRANGERS = 15  # whose scores can show a level

_BASE_RATE = 0.01
_LEAST_TRIALS = 1000  # for a population to have a tail of its own
_BAND = 0.7, 0.95  # of the strangers, from the lowest; those above may be the speaker
# Together under 1, since a level is itself uncertain. Enrolled voices share a channel that the
# probe need not, so the candidate's level counts for less.
_LEVEL_WEIGHTS = 0.5, 0.25
_MARGIN = 1.5  # over the root of the number of strangers


@dataclass(frozen=True)
class Strangers:
    """The scores of other speakers in a store, as a sample of impostor scores."""

    against_probe: Array
    against_candidate: Array | None = None  # where two voiceprints can be compared


@dataclass(frozen=True)
class Tail:
    """A model of the highest impostor scores, linear in the log of the false-accept rate.

    `alone` and `beside` each hold the score that 1% of impostors reach, and how far it rises for a
    tenth of that rate.
    """

    alone: Array  # in the worst population
    beside: Array  # over the weighted levels of other strangers
    least_rate: Array  # that the trials could show
    level_weights: Array = field(default_factory=lambda: np.array(_LEVEL_WEIGHTS))
    margin: Array = field(default_factory=lambda: np.array(_MARGIN))

    @classmethod
    def fit(cls, scores: Array, probes: Array, populations: Array, independent: int) -> Self:
        """Fit on held-out different-speaker trials, given the probe and the population of each."""
        groups = [populations == one for one in np.unique(populations)]
        groups = [own for own in groups if own.sum() >= _LEAST_TRIALS] or [populations >= 0]
        alone = max((_line(scores[own]) for own in groups), key=np.sum)
        # A probe with too few rivals for a level gets that of all trials.
        levels = np.full(len(scores), _level(scores))
        order = np.argsort(probes, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(probes[order])) + 1):
            if len(rows) > LEAST_STRANGERS:
                others = np.broadcast_to(scores[rows], (len(rows), len(rows)))
                others = others[~np.eye(len(rows), dtype=bool)].reshape(len(rows), -1)
                levels[rows] = _level(others)
        excess = scores - sum(_LEVEL_WEIGHTS) * levels
        beside = np.mean([_line(excess[own]) for own in groups], axis=0)
        return cls(alone, beside, np.array(1 / (1 + independent)))

    def threshold(self, rate: float, strangers: Strangers | None = None) -> float:
        """Return the score that impostors reach at the false-accept rate `rate`."""
        start, rise = self._line_at(strangers)
        shown = max(rate, float(self.least_rate))
        # Past the data it rises as fast as a calibrated ratio's tail can require.
        return start + rise * math.log10(_BASE_RATE / shown) + math.log(shown / rate)

    def rate(self, score: float, strangers: Strangers | None = None) -> float:
        """The inverse of `threshold`."""
        start, rise = self._line_at(strangers)
        last = self.threshold(float(self.least_rate), strangers)
        if score > last:
            return float(self.least_rate) * math.exp(last - score)
        return float(_BASE_RATE * 10 ** min((start - score) / rise, -math.log10(_BASE_RATE)))

    def _line_at(self, strangers: Strangers | None) -> tuple[float, float]:
        if strangers is None or (count := len(strangers.against_probe)) < LEAST_STRANGERS:
            return float(self.alone[0]), float(self.alone[1])
        own = strangers.against_candidate
        sides = strangers.against_probe, strangers.against_probe if own is None else own
        level = self.level_weights @ [*map(_level, sides)] + self.margin / math.sqrt(count)
        return float(self.beside[0] + level), float(self.beside[1])


def _level(scores: Array) -> Array:
    """The mean of the high scores along the last axis, without the very highest."""
    first, last = (int(share * scores.shape[-1]) for share in _BAND)
    level: Array = np.sort(scores)[..., first : max(last, first + 1)].mean(axis=-1)
    return level


def _line(scores: Array) -> Array:
    """Return the score that 1% of `scores` reach, and its rise from there to 0.1%."""
    usual, rare = np.quantile(scores, [1 - _BASE_RATE, 1 - _BASE_RATE / 10])
    return np.array([usual, max(rare - usual, 0.1)])
