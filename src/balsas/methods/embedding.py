"""The adapter that makes a whole method of anything that maps speech to a vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.method import VECTOR, Scorer
from balsas.core.speech import Speech
from balsas.learn.vectors import coarsen_direction, row_products, unit


class Embedder(Protocol):
    def embed(self, speech: Speech) -> Array: ...

    def parameters(self) -> Arrays: ...


@dataclass(frozen=True)
class EmbeddingMethod:
    """A method that scores embeddings by cosine, and pools takes by their speech duration."""

    embedder: Embedder

    def extract(self, speech: Speech) -> Arrays:
        return self._features(self.embedder.embed(speech), speech)

    def pool(self, takes: Sequence[Arrays]) -> Arrays:
        seconds = np.array([take["seconds"] for take in takes])
        mean = seconds @ unit(np.stack([take[VECTOR] for take in takes]))
        return {VECTOR: unit(mean).astype(np.float32), "seconds": np.array(seconds.sum())}

    def enrol(self, features: Arrays) -> Arrays:
        return {VECTOR: features[VECTOR]}

    def compact(self, voiceprint: Arrays) -> Arrays:
        return {VECTOR: coarsen_direction(voiceprint[VECTOR])}

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        matrix = unit(np.array([voiceprint[VECTOR] for voiceprint in voiceprints], np.float32))
        return lambda probe: row_products(matrix, unit(probe[VECTOR].astype(np.float32)))

    def parameters(self) -> Arrays:
        return self.embedder.parameters()

    @staticmethod
    def _features(embedding: Array, speech: Speech) -> Arrays:
        seconds = np.array(speech.condition.speech_seconds)
        return {VECTOR: unit(embedding).astype(np.float32), "seconds": seconds}
