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
_AXES = "axes"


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


def mixture_tracers(system: Calibrated, axes: Arrays) -> dict[Band, Tracer]:
    """From the background model of a gmm-ubm system, and the axes of voices in each band."""
    from balsas.diarization.mixture_tracer import MixtureTracer  # the network needs neither
    from balsas.methods.gmm_ubm import SupervectorEmbedder

    tracers = dict[Band, Tracer]()
    for band, method in system.analyser.methods.items():
        assert isinstance(method, EmbeddingMethod)
        own = method.embedder
        assert isinstance(own, SupervectorEmbedder)
        tracers[band] = MixtureTracer(own.recipe, band, own.ubm, axes[band])
    return tracers


def save_judges(
    path: Path, judges: Mapping[str, Judge], network: ChunkEmbedder, axes: Arrays
) -> None:
    arrays = nest_all([*((name, one.parameters()) for name, one in judges.items()), (_AXES, axes)])
    write_archive(path, NAME, {}, {**arrays, "signature": network.stored["signature"]})


@cache
def _shipped() -> Arrays:
    return read_archive(parameter_file(NAME), NAME)[1]


@cache
def _judge(name: str, tuning: Tuning) -> Judge:
    return Judge.restore(unnest(name, _shipped()), tuning)


@cache
def _built_in() -> Diarizer:
    system = load_system(parameter_file(BUILT_IN), Compute())
    assert isinstance(system, Calibrated)
    tracers = mixture_tracers(system, unnest(_AXES, _shipped()))
    return Diarizer({band: (one, _judge(band, BUILT_IN_TUNING)) for band, one in tracers.items()})
