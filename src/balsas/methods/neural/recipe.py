"""The neural method's recipe."""

import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import ClassVar

import numpy as np

from balsas.core.arrays import Arrays, nest, unnest
from balsas.core.errors import OtherWeightsError
from balsas.core.method import LENGTH, STATISTICS, Band, Compute, Method, Needs, Recipe
from balsas.core.settings import FileName
from balsas.core.speech import Speech
from balsas.methods.embedding import EmbeddingMethod
from balsas.methods.neural.described import DescribedEmbedder
from balsas.methods.neural.description import Description, read_description
from balsas.methods.neural.download import find_model
from balsas.methods.neural.embedders import ChunkEmbedder, cut_chunks, network_input
from balsas.methods.neural.network import Network, same_weights
from balsas.methods.neural.trunks import trunk_of

_DEFAULT_NETWORK = FileName("")
_RANGE_CLIPS = 200
_EXACT_SPREAD_FROM = 12  # seconds; slower chunks are worth handing over sooner


@dataclass(frozen=True)
class Neural(Recipe):
    name: ClassVar[str] = "neural"
    summary: ClassVar[str] = "CAM++ speaker network; the most accurate; a 28 MB download"
    bands: ClassVar[tuple[Band, ...]] = (Band.WIDE,)

    # An ONNX file or its description, in place of the default network. A system carries its copy.
    network: FileName = _DEFAULT_NETWORK

    @property
    def needs(self) -> Needs:
        return Needs(channels=216)

    def fit(self, background: Iterable[Speech], band: Band, compute: Compute) -> Method:
        """Load the pretrained network. Nothing is trained; activations are measured for INT8."""
        if self.network:
            file, description = read_description(
                dict(compute.networks).get(self.network, Path(self.network))
            )
            graph = find_model(file).path.read_bytes()
            stored = {"graph": np.frombuffer(graph, np.uint8)}
            return EmbeddingMethod(DescribedEmbedder.load(self.network, graph, description, stored))
        network = Network(find_model(compute.network))
        parameters = {"signature": network.signature}
        if network.tail:
            pieces = (next(network_input(speech)) for speech in islice(background, _RANGE_CLIPS))
            if chunks := [next(cut_chunks(piece))[0] for piece in pieces]:
                parameters |= nest("activations", network.measure_activations(chunks))
        return _method(network, parameters, compute)

    def restore(self, parameters: Arrays, band: Band, compute: Compute) -> Method:
        if self.network:
            graph, description = (
                parameters["graph"].tobytes(),
                Description.restore(parameters["description"]),
            )
            return EmbeddingMethod(
                DescribedEmbedder.load(self.network, graph, description, parameters)
            )
        network = Network(find_model(compute.network))
        if not same_weights(network.signature, parameters["signature"]):
            raise OtherWeightsError(
                "model_mismatch",
                f"{network.file.path}: not the weights that the system was trained on; "
                "fit a system to them with `balsas train`, and pass it with --system",
            )
        return _method(network, parameters, compute)


@dataclass(frozen=True)
class PoolingMethod(EmbeddingMethod):
    """An embedding method that also extracts embedding length and pooling statistics.

    The back end uses both as signs of a poor take.
    """

    embedder: ChunkEmbedder

    def extract(self, speech: Speech) -> Arrays:
        embedding, statistics = self.embedder.embed_with_statistics(speech)
        return {
            **self._features(embedding, speech),
            LENGTH: np.array(np.linalg.norm(embedding)),
            STATISTICS: statistics.astype(np.float16),
        }


def _method(network: Network, parameters: Arrays, compute: Compute) -> Method:
    if network.tail is None:
        return EmbeddingMethod(network.whole(parameters))
    activations = None if compute.exact else unnest("activations", parameters)
    trunk = trunk_of(network, activations, compute.threads)
    # A pool of its own lets a single long recording use every core.
    executor = ThreadPoolExecutor(compute.threads)
    ranges = b"" if compute.exact else parameters.get("activations/peaks", np.ones(1)).tobytes()
    name = f"{network.file.sha256} {zlib.crc32(ranges)}"
    embedder = ChunkEmbedder(trunk, network.tail, executor, parameters, name)
    return PoolingMethod(
        replace(embedder, spread_from=_EXACT_SPREAD_FROM) if compute.exact else embedder
    )
