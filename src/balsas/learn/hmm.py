"""Hidden Markov models with discrete emissions: forward, Viterbi and Baum–Welch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array


@dataclass(frozen=True)
class Hmm:
    """A discrete HMM. Observations are (frames, symbols): one-hot, or each symbol's likelihood."""

    start: Array
    transitions: Array  # (from, to)
    emissions: Array  # (states, symbols)
    finish: Array  # how fit each state is to end in; ones if any will do

    def forward(self, observations: Array) -> float:
        """The log probability of the observations, summed over all paths."""
        alphas, scales = self._forward(observations @ self.emissions.T)
        with np.errstate(divide="ignore"):
            return float(np.log(scales).sum() + np.log(alphas[-1] @ self.finish))

    def viterbi(self, observations: Array) -> float:
        """The log probability of the best path."""
        # Few states lead to any one, so only the likeliest origins of each are looked at.
        width = (self.transitions > 0).sum(axis=0).max()
        origins = np.argsort(-self.transitions, axis=0)[:width]
        with np.errstate(divide="ignore"):
            moves = np.log(np.take_along_axis(self.transitions, origins, axis=0))
            rows = np.log(observations @ self.emissions.T)
            best = np.log(self.start) + rows[0]
            for row in rows[1:]:
                best = (best[origins] + moves).max(axis=0) + row
            return float((best + np.log(self.finish)).max())

    def refine(self, sequences: Iterable[Array], *, prior: float = 1e-9) -> Self:
        """One step of Baum–Welch. The present probabilities count as `prior` observations."""
        start, moves, emitted = (prior * p for p in (self.start, self.transitions, self.emissions))
        for observations in sequences:
            likelihoods = observations @ self.emissions.T
            alphas, scales = self._forward(likelihoods)
            if not (ending := alphas[-1] @ self.finish):
                continue
            likelihoods /= scales[:, None]
            betas = np.empty_like(alphas)
            betas[-1] = self.finish / ending
            for t in range(len(betas) - 1, 0, -1):
                betas[t - 1] = self.transitions @ (likelihoods[t] * betas[t])
            occupancy = alphas * betas
            start += occupancy[0]
            moves += self.transitions * (alphas[:-1].T @ (likelihoods * betas)[1:])
            shares = occupancy / np.maximum(likelihoods * scales[:, None], 1e-300)
            emitted += self.emissions * (shares.T @ observations)
        return type(self)(_rows(start), _rows(moves), _rows(emitted), self.finish)

    def _forward(self, likelihoods: Array) -> tuple[Array, Array]:
        """Each frame's state probabilities given the frames so far, and their scale factors."""
        alphas, scales = np.empty(likelihoods.shape), np.empty(len(likelihoods))
        expected = self.start
        for t, row in enumerate(likelihoods):
            joint = expected * row
            scales[t] = joint.sum()
            alphas[t] = joint / (scales[t] or 1)
            expected = alphas[t] @ self.transitions
        return alphas, scales


def _rows(counts: Array) -> Array:
    probabilities: Array = counts / counts.sum(axis=-1, keepdims=True)
    return probabilities
