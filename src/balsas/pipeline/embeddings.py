"""Vectors from a file, in place of recordings."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import InputError, UsageError
from balsas.core.method import LENGTH, STATISTICS, VECTOR, Band
from balsas.core.speech import Condition
from balsas.formats.embeddings import Embeddings
from balsas.learn.vectors import unit
from balsas.methods.embedding import EmbeddingMethod
from balsas.system.base import System
from balsas.system.voiceprint import VoiceFeatures

_CONDITIONS = "conditions"
_TELLING_MEAN = 0.4  # a shorter one may belong to the population, and not to the extractor
# Stands for every vector that comes without measures, so that the back end ignores them.
_UNMEASURED = Condition(30.0, 8000.0, 40.0, 0.1, 30.0)


def network_of(system: System) -> str:
    """A fingerprint of what makes a system's vectors. Raises UsageError if it has none."""
    method = system.analysers[0].methods.get(Band.WIDE)
    if (
        len(system.analysers) > 1
        or len(system.analysers[0].methods) > 1
        or not isinstance(method, EmbeddingMethod)
    ):
        raise UsageError("unknown_method", f"{system.recipe.name} has no single vector; use neural")
    stored = method.parameters()
    if "network" in stored:
        return str(stored["network"])
    parts = ("graph", "description") if "graph" in stored else ("signature",)
    return hashlib.sha256(b"".join(stored[name].tobytes() for name in parts)).hexdigest()[:16]


def as_embeddings(
    path: Path, names: list[str], voices: Sequence[VoiceFeatures], network: str
) -> Embeddings:
    """Collect the voices' vectors, with the quality measures and statistics a back end needs."""
    features = [voice.bands[Band.WIDE] for voice in voices]
    extras = {
        key: np.array([one[key] for one in features])
        for key in (LENGTH, STATISTICS)
        if key in features[0]
    }
    extras[_CONDITIONS] = np.array([astuple(voice.condition) for voice in voices])
    return Embeddings(path, names, np.array([one[VECTOR] for one in features]), extras, network)


def _may_be_like(vectors: Array, mean: Array | None) -> bool:
    """Whether vectors could come from the extractor whose unit vectors have this mean."""
    if mean is None or mean.shape != vectors.shape[1:]:
        return mean is None
    usual = float(mean @ mean)
    return usual < _TELLING_MEAN**2 or float(np.mean(unit(vectors) @ mean)) > usual / 2


@dataclass(frozen=True)
class VectorSource:
    """Looks up a recording's voices, by its name, in a file of vectors."""

    embeddings: Embeddings
    is_measured: bool  # whether each vector's duration and channel measures are used

    @classmethod
    def for_system(cls, embeddings: Embeddings, system: System) -> Self:
        """Wrap vectors for a system. Raises UsageError unless it was trained on such vectors."""
        wanted, method = network_of(system), system.analysers[0].methods[Band.WIDE]
        usual = method.parameters().get("mean")
        if wanted not in ("", embeddings.network) or not _may_be_like(embeddings.vectors, usual):
            cause = "are not the vectors that the system was trained on, or lack their measures"
            remedy = "fit one with `balsas train --embeddings`, or pass --raw"
            raise UsageError("method_mismatch", f"{embeddings.path}: {cause}; {remedy}")
        return cls(embeddings, bool(wanted))

    @property
    def parameters(self) -> Arrays:
        """The network and the mean vector, which a system trained on these vectors stores."""
        network = self.embeddings.network * self.is_measured
        return {
            "network": np.array(network),
            "mean": unit(self.embeddings.vectors).mean(axis=0),
        }

    def voices(self, *names: str) -> list[VoiceFeatures]:
        """Return the voices stored under the first of `names` that the file has."""
        return [self._voice(row) for row in self.embeddings.rows_of(*names)]

    def only_voice(self, *names: str) -> VoiceFeatures:
        """Like `voices`, for a recording that must hold one person."""
        voice, *others = self.voices(*names)
        if others:
            raise InputError("several_voices", f"{names[0]}: holds more than one voice")
        return voice

    def _voice(self, row: int) -> VoiceFeatures:
        extras = {key: own[row] for key, own in self.embeddings.extras.items() if self.is_measured}
        condition = (
            Condition(*extras.pop(_CONDITIONS).tolist()) if _CONDITIONS in extras else _UNMEASURED
        )
        own = {
            VECTOR: unit(self.embeddings.vectors[row]),
            "seconds": np.array(condition.speech_seconds),
        }
        return VoiceFeatures({Band.WIDE: {**extras, **own}}, condition)
