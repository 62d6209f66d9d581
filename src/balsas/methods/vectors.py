"""The method of a system that was trained on another toolkit's vectors, and takes no audio."""

from dataclasses import dataclass
from typing import ClassVar

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import UsageError
from balsas.core.method import Band, Compute, Method, Recipe
from balsas.core.speech import Speech
from balsas.methods.embedding import EmbeddingMethod


@dataclass(frozen=True)
class Vectors(Recipe):
    name: ClassVar[str] = "vectors"
    summary: ClassVar[str] = "Embeddings from a file"
    bands: ClassVar[tuple[Band, ...]] = (Band.WIDE,)

    def restore(self, parameters: Arrays, band: Band, compute: Compute) -> Method:
        return EmbeddingMethod(NoEmbedder(parameters))


@dataclass(frozen=True)
class NoEmbedder:
    """Stands in for a network where only vectors that it once made are compared."""

    stored: Arrays

    def embed(self, speech: Speech) -> Array:
        raise UsageError("bad_option", "this system takes vectors, not audio; pass --embeddings")

    def parameters(self) -> Arrays:
        return self.stored
