"""GMM-UBM: a background mixture of cepstra, adapted to each voice by MAP."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, ClassVar

from balsas.core.arrays import Array, Arrays
from balsas.core.method import Band, Compute, Method, Needs, Recipe
from balsas.core.settings import Between
from balsas.core.speech import Speech
from balsas.learn.mixture import Mixture
from balsas.methods.embedding import EmbeddingMethod
from balsas.methods.frames.adapter import fit_background
from balsas.methods.frames.front_end import Deltas, FrontEnd, Normalisation

Components = Annotated[int, Between(1, 512)]
Relevance = Annotated[float, Between(0.01, 1000)]


@dataclass(frozen=True)
class AdaptedFrontEnd(FrontEnd):
    """The front end that suits background-adapted mixtures."""

    energy: bool = True
    deltas: Deltas = 2
    normalise: Normalisation = "variance"


@dataclass(frozen=True)
class GmmUbm(AdaptedFrontEnd, Recipe):
    name: ClassVar[str] = "gmm-ubm"
    summary: ClassVar[str] = "Adapted Gaussian mixtures of cepstra; built in; for clean speech"

    components: Components = 64
    relevance: Relevance = 16.0

    @property
    def needs(self) -> Needs:
        return Needs(background_share=1 / 3, channels=72)

    @property
    def scoring_settings(self) -> set[str]:
        return {"relevance"}

    def fit(self, background: Iterable[Speech], band: Band, compute: Compute) -> Method:
        ubm = fit_background(self.takes(background, band), self.components)
        return self.restore(ubm.parameters(), band, compute)

    def restore(self, parameters: Arrays, band: Band, compute: Compute) -> Method:
        return EmbeddingMethod(SupervectorEmbedder(self, Mixture(**parameters), band))


@dataclass(frozen=True)
class SupervectorEmbedder:
    recipe: GmmUbm
    ubm: Mixture
    band: Band

    def embed(self, speech: Speech) -> Array:
        parts = map(self.ubm.statistics, self.recipe.pieces(speech, self.band))
        statistics = sum(parts, start=next(parts))
        return self.ubm.supervector(statistics, relevance=self.recipe.relevance)

    def parameters(self) -> Arrays:
        return self.ubm.parameters()
