"""From a score and both sides' lengths to a log likelihood ratio."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.learn.logistic import fit_logistic
from balsas.words.trials import WordTrials

_TYPICAL_LENGTHS = np.array([300, 1500])  # of the shorter and the longer side
_RIDGE = 0.05  # over the number of speakers, as in `backend/matched.py`
_USUAL_SHARE = 0.98  # of held-out trials, which are trusted in full
_LEAST_USUAL = 2.0  # deviations


@dataclass(frozen=True)
class LengthCalibration:
    """A slope and an offset that are each linear in the log lengths of the two sides."""

    slopes: Array
    offsets: Array

    @classmethod
    def fit(cls, trials: WordTrials, importance: Array, speakers: int) -> Self:
        terms = _length_terms(trials.lengths)
        design = np.hstack([terms * trials.scores[:, None], terms])
        penalty = _RIDGE / speakers * np.array([1, 1, 1, 0, 1, 1])
        weights = fit_logistic(design, trials.is_target, penalty=penalty, importance=importance)
        return cls(*np.split(weights, 2))

    def line(self, lengths: Array) -> tuple[Array, Array]:
        """Return the slopes and offsets. Where likeness is no evidence, both are 0."""
        terms = _length_terms(lengths)
        slope, offset = (terms * self.slopes).sum(-1), (terms * self.offsets).sum(-1)
        return slope.clip(0), offset * (slope > 0)

    def __call__(self, scores: Array, lengths: Array) -> Array:
        slope, offset = self.line(lengths)
        unbounded: Array = slope * scores + offset
        return unbounded


def usual_strangeness(trials: WordTrials) -> float:
    """Return the strangeness that few of a population's own held-out trials exceed."""
    return max(float(np.quantile(trials.strangeness, _USUAL_SHARE)), _LEAST_USUAL)


def trust_in(strangeness: Array, usual: float) -> Array:
    """Return the factor that draws a log ratio toward 0 for text of another genre.

    Two strangers who differ from the population in the same way would seem to be one person.
    """
    trust: Array = (usual / np.maximum(strangeness, usual)) ** 3
    return trust


def _length_terms(lengths: Array) -> Array:
    logs = np.log(np.sort(lengths, axis=-1) / _TYPICAL_LENGTHS)
    return np.concatenate([np.ones_like(logs[..., :1]), logs], axis=-1)
