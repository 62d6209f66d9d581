"""Vector quantisation: a speaker is a codebook, or a histogram over a shared one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.method import Needs
from balsas.core.settings import Between
from balsas.features.information import similarity
from balsas.learn.kmeans import as_columns, as_rows, kmeans, nearest, nearest_distances
from balsas.methods.classical.base import Classical
from balsas.methods.classical.nearest_neighbor import both_ways
from balsas.methods.frames.adapter import FrameScorer, gather

_SHARED_CODEWORDS = 256
_FRAMES_AT_ONCE = 2048


@dataclass(frozen=True)
class Vq(Classical):
    name: ClassVar[str] = "vq"
    summary: ClassVar[str] = "Vector quantisation: distance from the speaker's codebook"

    codewords: Annotated[int, Between(1, 2048)] = 32
    variant: Literal["distortion", "weighted", "codebooks", "histogram"] = "distortion"

    @property
    def needs(self) -> Needs:
        shares = self.variant in ("weighted", "histogram")
        return replace(super().needs, background_share=1 / 3 if shares else 0.0)

    def learn(self, background: Iterator[Array]) -> Arrays:
        if not self.needs.background_share:
            return {}
        count = max(self.codewords, _SHARED_CODEWORDS)
        return {"shared": _codebook(gather(background, 2 * count, 200 * count), count)}

    def enrol(self, frames: Array, learnt: Arrays) -> Arrays:
        if self.variant == "histogram":
            shared = learnt["shared"]
            return {"hits": np.bincount(nearest(frames, shared), minlength=len(shared))}
        codebook = _codebook(frames, self.codewords)
        if self.variant == "weighted":
            # A codeword matters the more, the further it lies from everybody's.
            importance = nearest_distances(codebook, learnt["shared"])[0] + 1e-3
            return {"codebook": codebook, "importance": importance}
        return {"codebook": codebook}

    def scorer(self, voiceprints: Sequence[Arrays], learnt: Arrays) -> FrameScorer:
        def score(frames: Array) -> Array:
            if self.variant == "histogram":
                hits = np.array([one["hits"] for one in voiceprints])
                return similarity(hits, self.enrol(frames, learnt)["hits"])
            if self.variant == "codebooks":
                own = _codebook(frames, self.codewords)
                return -np.array([both_ways(one["codebook"], own) for one in voiceprints])
            return -distortions(frames, voiceprints)

        return score


def distortions(frames: Array, voiceprints: Sequence[Arrays]) -> Array:
    """For each codebook, the mean distance from a frame to its nearest codeword."""
    sums, weights = np.zeros((2, len(voiceprints)))
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        batch = as_columns(frames[start : start + _FRAMES_AT_ONCE])
        for row, voiceprint in enumerate(voiceprints):
            squares = as_rows(voiceprint["codebook"]) @ batch
            distances = np.sqrt(np.abs(squares.min(axis=0)))
            if "importance" in voiceprint:
                importance = voiceprint["importance"][squares.argmin(axis=0)]
                sums[row] += importance @ distances
                weights[row] += importance.sum()
            else:
                sums[row] += distances.sum()
                weights[row] += len(distances)
    return sums / weights


def _codebook(frames: Array, count: int) -> Array:
    return kmeans(frames, count, rng=np.random.default_rng(0), iterations=10)
