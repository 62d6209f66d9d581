"""A support vector machine for each speaker, against background speakers' supervectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Annotated, ClassVar, Literal

import numpy as np

from balsas.core.arrays import Array, Arrays, nest, unnest
from balsas.core.method import Needs
from balsas.core.settings import Between
from balsas.learn.mixture import Mixture
from balsas.learn.svm import Kernel, kernel_matrix, separate
from balsas.learn.vectors import coarsen_direction, unit
from balsas.methods.frames.adapter import FrameRecipe, FrameScorer, fit_background
from balsas.methods.frames.front_end import Deltas
from balsas.methods.gmm_ubm import AdaptedFrontEnd, Components, Relevance
from balsas.metrics.detection import equal_error_rate

_PIECES = 5
_BACKGROUND_TAKES = 600
_NEGATIVES = 200
_SEARCHED_TAKES = 40
_GRID = {"c": (0.1, 1.0, 10.0), "gamma": (0.1, 0.5, 2.0)}


@dataclass(frozen=True)
class Svm(AdaptedFrontEnd, FrameRecipe):
    name: ClassVar[str] = "svm"
    summary: ClassVar[str] = "A support vector machine on adapted mixtures' means"

    deltas: Deltas = 1
    components: Components = 48
    relevance: Relevance = 16.0
    kernel: Kernel = "linear"
    c: Annotated[float, Between(1e-4, 1e4)] | Literal["search"] = 1.0
    gamma: Annotated[float, Between(1e-4, 1e4)] | Literal["search"] = 0.5  # of the rbf kernel

    @property
    def needs(self) -> Needs:
        return Needs(
            background_share=1 / 3,
            keeps_background=True,
            background_takes=_BACKGROUND_TAKES,
            take_share=1 / 3,
            cohort=100,
            steady=False,
        )

    @property
    def scoring_settings(self) -> set[str]:
        return set() if "search" in (self.c, self.gamma) else {"kernel", "c", "gamma"}

    def least_frames(self, dimensions: int) -> int:
        return _PIECES

    def learn(self, background: Iterator[Array]) -> Arrays:
        takes = list(islice(background, _BACKGROUND_TAKES))
        ubm = fit_background(takes, self.components)
        takes = sorted(takes, key=len, reverse=True)[:_NEGATIVES]
        negatives = coarsen_direction(np.array([self._vector(ubm, frames) for frames in takes]))
        asked = {"c": self.c, "gamma": self.gamma}
        grid = [_GRID[key] if value == "search" else (value,) for key, value in asked.items()]
        choices = np.array(list(product(*grid)))
        if len(choices) > 1:
            errors = [self._error(ubm, takes, negatives, *choice) for choice in choices]
            choices = choices[np.argsort(errors, kind="stable")]
        return {**nest("ubm", ubm.parameters()), "negatives": negatives, "c_and_gamma": choices[0]}

    def enrol(self, frames: Array, learnt: Arrays) -> Arrays:
        ubm = Mixture(**unnest("ubm", learnt))
        pieces = np.array([self._vector(ubm, part) for part in np.array_split(frames, _PIECES)])
        return self._machine(pieces, learnt["negatives"], *self._c_and_gamma(learnt))

    def compact(self, voiceprint: Arrays) -> Arrays:
        small = {name: array.astype(np.float16) for name, array in voiceprint.items()}
        return {**small, "own": coarsen_direction(voiceprint["own"])}

    def scorer(self, voiceprints: Sequence[Arrays], learnt: Arrays) -> FrameScorer:
        ubm, gamma = Mixture(**unnest("ubm", learnt)), self._c_and_gamma(learnt)[1]
        return lambda frames: self._decide(
            voiceprints, learnt["negatives"], self._vector(ubm, frames), gamma
        )

    def _c_and_gamma(self, learnt: Arrays) -> Array:
        searched = "search" in (self.c, self.gamma)
        return learnt["c_and_gamma"] if searched else np.array([self.c, self.gamma])

    def _vector(self, ubm: Mixture, frames: Array) -> Array:
        shifts = ubm.supervector(ubm.statistics(frames), relevance=self.relevance)
        return unit(shifts).astype(np.float32)

    def _machine(self, pieces: Array, negatives: Array, c: float, gamma: float) -> Arrays:
        """Train one speaker's SVM against the negatives.

        Returns the speaker's own support vectors, and weights for those, the negatives and the
        bias.
        """
        vectors = np.vstack([pieces, negatives])
        gram = kernel_matrix(vectors, vectors, self.kernel, gamma)
        weights = separate(gram, np.arange(len(vectors)) < len(pieces), c).astype(np.float32)
        if self.kernel == "linear":  # one vector can stand for all the pieces
            pieces = weights[None, : len(pieces)] @ pieces
            weights = np.r_[np.float32(1), weights[-len(negatives) - 1 :]]
        return {"own": pieces, "weights": weights}

    def _decide(
        self, machines: Sequence[Arrays], negatives: Array, vector: Array, gamma: float
    ) -> Array:
        def likeness(vectors: Array) -> Array:
            return kernel_matrix(vectors, vector[None], self.kernel, gamma)[:, 0]

        shared = np.append(likeness(negatives), 1)
        return np.array(
            [one["weights"] @ np.concatenate([likeness(one["own"]), shared]) for one in machines]
        )

    def _error(
        self, ubm: Mixture, takes: list[Array], negatives: Array, c: float, gamma: float
    ) -> float:
        """Return the EER of one (c, gamma), with each background take's last piece held out."""
        count = min(_SEARCHED_TAKES, len(takes) // 2)
        others = negatives[count:].astype(np.float32)
        split = [[self._vector(ubm, p) for p in np.array_split(t, _PIECES)] for t in takes[:count]]
        machines = [self._machine(np.array(pieces[:-1]), others, c, gamma) for pieces in split]
        scores = np.array([self._decide(machines, others, pieces[-1], gamma) for pieces in split])
        same = np.eye(count, dtype=bool)
        return equal_error_rate(scores[same], scores[~same]) if count > 1 else 0.0
