"""The two models that diarization uses if this machine has them, each loaded once."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from balsas.core.errors import HubError, UnavailableError
from balsas.core.method import Compute
from balsas.core.speech import RATE
from balsas.diarization.segmentation import CLASSES, Segmenter
from balsas.formats.files import identity_of
from balsas.methods.neural.download import NETWORK, SEGMENTATION, fetch_model, local_copy
from balsas.methods.neural.runtimes import OnnxSession
from balsas.methods.registry import DEFAULT
from balsas.parameters import parameter_file
from balsas.system.calibrated import Calibrated
from balsas.system.storage import load_system

_loading = Lock()


def network_file(compute: Compute) -> Path | None:
    return compute.network if compute.is_pinned else compute.network or local_copy(NETWORK)


def segmentation_file(compute: Compute, *, may_download: bool) -> Path | None:
    """Return the segmentation model's path, downloading it if allowed, or None if it is missing.

    A user who names their own copy of a model works offline, and gets no download.
    """
    if compute.is_pinned:
        return compute.segmentation
    with _loading:
        if may_download and not any(os.environ.get(m.variable) for m in (NETWORK, SEGMENTATION)):
            _download_once()
        return local_copy(SEGMENTATION)


def default_system(compute: Compute) -> Calibrated | None:
    """The shipped neural system, if its network is on this machine."""
    if (path := network_file(compute)) is None:
        return None
    with _loading:
        # A forked child inherits the cache, but not the threads that the network runs on.
        return _default_system(replace(compute, network=path), identity_of(path), os.getpid())


def segmenter(compute: Compute, *, may_download: bool) -> Segmenter | None:
    if (path := segmentation_file(compute, may_download=may_download)) is None:
        return None
    with _loading:
        return _segmenter(path, identity_of(path))


@lru_cache(maxsize=1)
def _download_once() -> None:
    with suppress(HubError):  # results say that overlaps were not looked for
        fetch_model(SEGMENTATION)


@lru_cache(maxsize=2)
def _default_system(compute: Compute, *_: object) -> Calibrated | None:
    try:
        system = load_system(parameter_file(DEFAULT), compute)
    except UnavailableError:  # other weights, or none
        return None
    assert isinstance(system, Calibrated)
    return system


@lru_cache(maxsize=1)
def _segmenter(path: Path, _: object) -> Segmenter:
    try:
        session = OnnxSession(path.read_bytes())
        if session(np.zeros((1, 1, RATE // 10), np.float32)).shape[2:] != (CLASSES,):
            raise ValueError("its output is no segmentation")
    except Exception as error:  # ONNX Runtime's errors share no base class
        reason = str(error).partition("\n")[0]
        remedy = f"correct {SEGMENTATION.variable}, or run `balsas model fetch`"
        message = f"{path}: not a usable segmentation model ({reason}); {remedy}"
        raise UnavailableError("model_unavailable", message) from error
    return Segmenter(session)
