"""The gamma-Poisson model of how often people use each term, and the score that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from balsas.core.arrays import Array
from balsas.words.terms import Spelling

_MOST_WEIGHT = 1.5  # of one term in nats, so that no single word decides
_COMMON_WORDS = 100  # that tell a language
_COVERAGE_VARIANCE, _SAMPLING_VARIANCE = 0.002, 0.7  # between texts, and of one word


class Counts(NamedTuple):
    """The counts of a model's terms in one text, or in several along a first axis."""

    terms: Array
    words: Array  # the number of fluent words, in an axis of length 1

    @classmethod
    def stacked(cls, texts: Sequence[Self]) -> Self:
        return cls(*map(np.array, zip(*texts, strict=True)))

    def rows(self, rows: Array) -> Self:
        return type(self)(self.terms[rows], self.words[rows])

    def at_most(self, words: Array | float) -> Self:
        """Scale a longer text's counts down to this many words."""
        scale = np.minimum(1, words / self.words)
        return type(self)(scale * self.terms, scale * self.words)


@dataclass(frozen=True)
class WordModel:
    """Statistics of each term, pooled over a population's speakers."""

    spelling: Spelling
    terms: Array  # words, and pairs with a space between
    rates: Array  # per fluent word
    variances: Array  # between speakers, of their own rate over the population's
    dispersions: Array  # the variance of one speaker's counts over Poisson's; topic raises it

    def count(self, words: Sequence[str]) -> Counts:
        counts, length = self.spelling.count(words)
        found = np.array([counts.get(term, 0) for term in self._terms], float)
        return Counts(found, np.array([float(max(length, 1))]))

    def weigh(self, known: Counts, questioned: Counts) -> Array:
        """Return each term's share of the score, along the last axis.

        It is the log ratio of one gamma-distributed rate behind both counts to one behind each,
        over the deviation that the model expects of the terms' sum at these lengths.
        """
        shape, spread = 1 / self.variances, self.dispersions
        x, y = known.terms / spread, questioned.terms / spread
        a, b = known.words * self.rates / spread, questioned.words * self.rates / spread

        def evidence(count: Array | float, expected: Array | float) -> Array:
            found: Array = gammaln(shape + count) - (shape + count) * np.log(shape + expected)
            return found

        ratios = evidence(x + y, a + b) - evidence(x, a) - evidence(y, b) + evidence(0, 0)
        # A transcript without any hesitation was edited, which says nothing about its speaker.
        is_verbatim = self._hesitates(known) & self._hesitates(questioned)
        share = np.where(self._is_hesitant & ~is_verbatim, 0, 1 / spread)
        variance = (share**2 * a / (shape + a) * b / (shape + b)).sum(-1, keepdims=True)
        weights: Array = (share * ratios).clip(-_MOST_WEIGHT, _MOST_WEIGHT) / np.sqrt(variance)
        return weights

    def score(self, known: Counts, questioned: Counts) -> Array:
        scores: Array = self.weigh(known, questioned).sum(-1)
        return scores

    def familiarity(self, text: Counts) -> float:
        """Measure a text's use of the commonest words: about 1 in this language, 0 in another.

        Each counts up to a limit, since two languages may share a few spellings.
        """
        expected = text.words * self.rates[self._common]
        return float(np.minimum(text.terms[self._common], 3 * expected + 1).sum() / expected.sum())

    def strangeness(self, text: Counts) -> Array:
        """Measure how little of a text the terms cover, in deviations. Another genre has less."""
        fluent, words = ~self._is_hesitant, text.words[..., 0]
        coverage = text.terms[..., fluent].sum(-1) / (words * self.rates[fluent].sum())
        found: Array = (1 - coverage) / np.sqrt(_COVERAGE_VARIANCE + _SAMPLING_VARIANCE / words)
        return found

    def _hesitates(self, text: Counts) -> Array:
        found: Array = text.terms[..., self._is_hesitant].sum(-1, keepdims=True) > 0
        return found

    @cached_property
    def _terms(self) -> list[str]:
        return [*map(str, self.terms)]

    @cached_property
    def _is_hesitant(self) -> Array:
        return np.array([not self.spelling.hesitations.isdisjoint(t.split()) for t in self._terms])

    @cached_property
    def _common(self) -> Array:
        is_word = np.array([" " not in term for term in self._terms]) & ~self._is_hesitant
        order = np.argsort(-self.rates, kind="stable")
        common: Array = order[is_word[order]][:_COMMON_WORDS]
        return common
