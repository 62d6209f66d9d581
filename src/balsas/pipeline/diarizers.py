"""The diarizer for any system: the default network's, or the built-in one where that is missing."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from balsas.backend.backend import Backend
from balsas.core.arrays import Arrays, nest_all, unnest
from balsas.core.method import Band, Compute
from balsas.core.pooling import Pooler
from balsas.core.speech import Speech
from balsas.diarization.calibration import (
    BUILT_IN_TUNING,
    NETWORK_TUNING,
    ClusterCalibration,
    Tuning,
)
from balsas.diarization.diarizer import Diarizer
from balsas.formats.npz import read_npz, write_npz
from balsas.methods.embedding import EmbeddingMethod
from balsas.methods.neural.embedders import ChunkEmbedder
from balsas.methods.neural.network import same_weights
from balsas.methods.registry import BUILT_IN, DEFAULT
from balsas.parameters import parameter_file
from balsas.pipeline import models
from balsas.system.analyser import Analyser
from balsas.system.base import System
from balsas.system.calibrated import Calibrated
from balsas.system.storage import load_system

NAME = "diarizer"
NETWORK = "network"
_AXES = "axes"


def diarizer_for(system: System, *, exact: bool = False) -> Diarizer:
    """Build a system's diarizer. With `exact` it uses 32 bits, even if the system does not."""
    analyser = _network_analyser(system, exact)
    may_download = network_pooler(system) is not None
    segmenter = partial(models.segmenter, system.analysers[0].compute, may_download=may_download)
    if analyser is None or not (pooler := _pooler(analyser)):
        return Diarizer(_built_in(), segmenter)
    bands = {Band.WIDE: (pooler, _calibrator(NETWORK, NETWORK_TUNING))}
    return Diarizer(bands, segmenter, partial(_one_person, analyser))


def diarizer_name(system: System, is_segmented: bool) -> str:
    name = DEFAULT if _network_analyser(system, False) else BUILT_IN
    return name + "+segmentation" * is_segmented


def reference_system(system: System) -> System:
    """Choose the system that checks if two takes are one person's: a neural one, if possible."""
    if network_pooler(system):
        return system
    return models.default_system(system.analysers[0].compute) or system


def network_pooler(system: System) -> ChunkEmbedder | None:
    return next(filter(None, map(_pooler, system.analysers)), None)


def mixture_poolers(system: Calibrated, axes: Arrays) -> dict[Band, Pooler]:
    """Build each band's diarization pooler from a gmm-ubm system's UBM and the voices' PCA axes."""
    from balsas.diarization.mixture_pooler import MixturePooler  # the network needs neither
    from balsas.methods.gmm_ubm import SupervectorEmbedder

    poolers = dict[Band, Pooler]()
    for band, method in system.analyser.methods.items():
        assert isinstance(method, EmbeddingMethod)
        own = method.embedder
        assert isinstance(own, SupervectorEmbedder)
        poolers[band] = MixturePooler(own.recipe, band, own.ubm, axes[band])
    return poolers


def save_calibrators(
    path: Path, calibrators: Mapping[str, ClusterCalibration], network: ChunkEmbedder, axes: Arrays
) -> None:
    arrays = nest_all(
        [*((name, one.parameters()) for name, one in calibrators.items()), (_AXES, axes)]
    )
    write_npz(path, NAME, {}, {**arrays, "signature": network.stored["signature"]})


def _pooler(analyser: Analyser) -> ChunkEmbedder | None:
    method = analyser.methods.get(Band.WIDE)
    embedder = method.embedder if isinstance(method, EmbeddingMethod) else None
    return embedder if isinstance(embedder, ChunkEmbedder) else None


def _network_analyser(system: System, exact: bool) -> Analyser | None:
    """Return an analyser with the default network, or None if that is missing.

    It is the system's own where possible, so that one pass serves diarization and scoring.
    """
    compute = system.analysers[0].compute
    for analyser in system.analysers if compute.exact or not exact else ():
        pooler = _pooler(analyser)
        if pooler and same_weights(pooler.stored["signature"], _shipped()["signature"]):
            return analyser
    default = models.default_system(replace(compute, exact=compute.exact or exact))
    return default.analyser if default else None


def _one_person(analyser: Analyser, first: Speech, second: Speech) -> float:
    """Return the log ratio that two stretches of speech are one person's.

    It uses the shipped back end, so that the voices do not depend on what the user trained.
    """
    backend = Backend.restore(analyser.methods[Band.WIDE], _default_backend())
    calibrator = Calibrated(analyser, {Band.WIDE: backend})
    return calibrator.agreement(calibrator.analyse(first), calibrator.analyse(second))


@cache
def _default_backend() -> Arrays:
    return unnest(f"{Band.WIDE}/backend", read_npz(parameter_file(DEFAULT), "system")[1])


@cache
def _shipped() -> Arrays:
    return read_npz(parameter_file(NAME), NAME)[1]


@cache
def _calibrator(name: str, tuning: Tuning) -> ClusterCalibration:
    return ClusterCalibration.restore(unnest(name, _shipped()), tuning)


@cache
def _built_in() -> dict[Band, tuple[Pooler, ClusterCalibration]]:
    system = load_system(parameter_file(BUILT_IN), Compute())
    assert isinstance(system, Calibrated)
    poolers = mixture_poolers(system, unnest(_AXES, _shipped()))
    return {band: (one, _calibrator(band, BUILT_IN_TUNING)) for band, one in poolers.items()}
