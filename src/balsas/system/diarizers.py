"""The diarizer that goes with a system: its own network if it has the default one."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from balsas.core.arrays import Arrays, nest_all, unnest
from balsas.core.method import Band, Compute
from balsas.core.trace import Tracer
from balsas.diarization.diarizer import Diarizer
from balsas.diarization.space import BUILT_IN_TUNING, NETWORK_TUNING, Judge, Tuning
from balsas.formats.archive import read_archive, write_archive
from balsas.methods.embedding import EmbeddingMethod
from balsas.methods.neural.embedders import ChunkEmbedder
from balsas.methods.neural.network import same_weights
from balsas.methods.registry import BUILT_IN
from balsas.parameters import parameter_file
from balsas.system.base import System
from balsas.system.calibrated import Calibrated
from balsas.system.storage import load_system

NAME = "diarizer"
NETWORK = "network"


def diarizer_for(system: System) -> Diarizer:
    """The choice rests on the system alone, so that no score depends on what else is installed."""
    tracer = network_tracer(system)
    if tracer and same_weights(tracer.stored["signature"], _shipped()["signature"]):
        return Diarizer({Band.WIDE: (tracer, _judge(NETWORK, NETWORK_TUNING))})
    return _built_in()


def network_tracer(system: System) -> ChunkEmbedder | None:
    methods = (method for analyser in system.analysers for method in analyser.methods.values())
    embedders = (method.embedder for method in methods if isinstance(method, EmbeddingMethod))
    return next((embedder for embedder in embedders if isinstance(embedder, ChunkEmbedder)), None)


def mixture_tracers(path: Path) -> dict[Band, Tracer]:
    """From the background model and the principal axes of a gmm-ubm system."""
    from balsas.diarization.mixture_tracer import MixtureTracer  # the network needs neither
    from balsas.methods.gmm_ubm import SupervectorEmbedder

    system, tracers = load_system(path, Compute()), dict[Band, Tracer]()
    assert isinstance(system, Calibrated)
    for band, backend in system.backends.items():
        method, compensation = backend.normaliser.method, backend.normaliser.compensation
        assert isinstance(method, EmbeddingMethod) and compensation
        own = method.embedder
        assert isinstance(own, SupervectorEmbedder)
        tracers[band] = MixtureTracer(own.recipe, band, own.ubm, compensation.axes)
    return tracers


def save_judges(path: Path, judges: Mapping[str, Judge], network: ChunkEmbedder) -> None:
    arrays = nest_all((name, judge.parameters()) for name, judge in judges.items())
    write_archive(path, NAME, {}, {**arrays, "signature": network.stored["signature"]})


@cache
def _shipped() -> Arrays:
    return read_archive(parameter_file(NAME), NAME)[1]


@cache
def _judge(name: str, tuning: Tuning) -> Judge:
    return Judge.restore(unnest(name, _shipped()), tuning)


@cache
def _built_in() -> Diarizer:
    return Diarizer(
        {
            band: (tracer, _judge(band, BUILT_IN_TUNING))
            for band, tracer in mixture_tracers(parameter_file(BUILT_IN)).items()
        }
    )
