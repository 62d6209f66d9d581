"""System files of format 1, and the voiceprints that they made."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from balsas.audio.detector import shipped_detector
from balsas.backend.backend import Backend
from balsas.backend.conditions import condition_with
from balsas.backend.takes import TakeFeatures
from balsas.core.arrays import Array, Arrays, nest, unnest
from balsas.core.errors import UsageError
from balsas.core.method import VECTOR, Band, Compute, Method, Recipe
from balsas.formats.npz import FORMAT_VERSION, not_our_npz, npz_bytes, read_npz
from balsas.methods.embedding import EmbeddingMethod
from balsas.methods.neural.network import same_weights
from balsas.methods.registry import DEFAULT, make_recipe, needs_text, shipped_label
from balsas.methods.vectors import NoEmbedder
from balsas.migration.backend_1 import OldBackend, converted_bounds, tail_for
from balsas.parameters import parameter_file
from balsas.system.calibrated import packed
from balsas.system.shared_words import shipped_shifts
from balsas.system.voiceprint import Voiceprint

_KIND = "system"
_SHIPPED_NEURAL = "dedb2b50c59f99ab", "9c85bdc07c0cdb01"  # fingerprints
# What given words took from each method's log ratios.
_SHARED_WORDS = {
    "neural": -5.4,
    "gmm-ubm": -2.8,
    "phonetic-gmm": -2.7,
    "phonetic-gmm:published": -2.0,
    "phonetic-gmm:phonemic": -1.8,
    "svm": -3.5,
    "group-delay": -0.6,
    "group-delay:published": -1.5,
    "gmm": -0.8,
    "gmm:formants": -1.1,
    "gmm:pitch": -0.8,
    "vq": -1.7,
    "nearest-neighbor": -1.5,
    "gaussian": -1.1,
    "sphericity": -1.0,
    "template": -1.7,
    "fusion": -5.5,
}
_CHANNEL_STAGES = "projection", "shared_channel"


def current_system(path: Path) -> bytes:
    """The content of a system file in the current format. The file is left as it is."""
    header, arrays = read_npz(path, _KIND)
    if header["format"] == FORMAT_VERSION:
        return path.read_bytes()
    return OldSystem(path, header, arrays).upgraded()


@dataclass(frozen=True)
class OldSystem:
    """A system file of format 1, and its conversion. None of it needs the neural network."""

    holder: Path  # to name in errors
    header: Mapping[str, Any]
    arrays: Arrays

    @property
    def is_replaced(self) -> bool:
        """Whether it is the shipped `neural`, which today's replaces. Any other is converted."""
        return self.header.get("fingerprint") in _SHIPPED_NEURAL

    def upgraded(self) -> bytes:
        if self.is_replaced:
            header, arrays = _shipped(DEFAULT)
            detector = nest("detector", shipped_detector().parameters())
            return npz_bytes(_KIND, header, {**detector, **arrays})
        try:
            fingerprint = hashlib.sha256(f"{self.header['fingerprint']} 2".encode()).hexdigest()
            header = {**self.header, "format": FORMAT_VERSION, "fingerprint": fingerprint[:16]}
            recipe = make_recipe(header["method"], header["settings"])
            if not needs_text(recipe):
                header["shared_words"] = _SHARED_WORDS[shipped_label(recipe) or recipe.name]
            return npz_bytes(_KIND, header, self._converted())
        except (LookupError, TypeError, ValueError, UsageError) as error:
            raise not_our_npz(self.holder, _KIND) from error

    def voiceprint(self, old: Arrays) -> Arrays:
        """Convert a stored voiceprint to the arrays that the upgraded system would pack."""
        if self.is_replaced:
            shift = {"shift": np.array(shipped_shifts()[DEFAULT])} if "shift" in old else {}
            return {**old, **nest("own", self._moved(unnest("own", old))), **shift}
        new = dict(old)
        for member, band, backend in self._backends:
            if (place := f"own/{member.removeprefix('members/')}") + band in old:
                side = backend.side(old[place + band])
                new |= {place + k: v for k, v in packed(Voiceprint({}, {band: side})).items()}
        return new

    def _moved(self, old: Arrays) -> Arrays:
        ((_, band, backend),) = self._backends
        side = backend.side(old[band])
        vector = backend.raw_vector(old[f"{band}/{VECTOR}"], side)
        new = self._replacement.scoring.prepare(
            TakeFeatures({VECTOR: vector}, condition_with(side.quality))
        )
        return packed(Voiceprint({band: new.features}, {band: new}))

    @cached_property
    def _replacement(self) -> Backend:
        return Backend.restore(_COSINE, unnest(f"{Band.WIDE}/backend", _shipped(DEFAULT)[1]))

    @cached_property
    def _backends(self) -> list[tuple[str, Band, OldBackend]]:
        """Each old back end, after its member's key prefix and its band."""
        return [
            (member, band, OldBackend(own))
            for member, _ in self._members()
            for band in Band
            if (own := unnest(f"{member}{band}/backend", self.arrays))
        ]

    def _members(self) -> Iterator[tuple[str, Mapping[str, Any]]]:
        if "members" not in self.header:
            yield "", self.header
        for index, header in enumerate(self.header.get("members", ())):
            yield f"members/{index}/", header

    def _converted(self) -> dict[str, Array]:
        arrays = {name: one for name, one in self.arrays.items() if "/backend/" not in name}
        headers = dict(self._members())
        for member, band, old in self._backends:
            recipe = make_recipe(headers[member]["method"], headers[member]["settings"])
            if not isinstance(recipe, Recipe):
                raise TypeError(recipe.name)
            learnt = unnest(f"{member}{band}/method", self.arrays)
            method = _COSINE if recipe.name == DEFAULT else recipe.restore(learnt, band, Compute())
            stages = dict(old.converted(method).parameters())
            if old.knows_distortions:
                stages |= _channel_stages(recipe, learnt, band)
            arrays |= nest(f"{member}{band}/backend", stages)
        if arrays.pop("weighting/outliers", None) is not None:
            bounds = arrays["weighting/bounds"] = converted_bounds(arrays["weighting/bounds"])
            arrays |= nest("tail", vars(tail_for(bounds)))
        return arrays


def _channel_stages(recipe: Recipe, learnt: Arrays, band: Band) -> Arrays:
    """Return the shipped shared-channel stages, or nothing for other network weights.

    They cover more distortions than the old system's cohort does.
    """
    shipped = unnest(band, _shipped(shipped_label(recipe) or recipe.name)[1])
    if "signature" in learnt and not same_weights(learnt["signature"], shipped["method/signature"]):
        return {}
    stages = unnest("backend", shipped)
    return {name: one for name, one in stages.items() if name.startswith(_CHANNEL_STAGES)}


def _shipped(label: str) -> tuple[dict[str, Any], dict[str, Array]]:
    return read_npz(parameter_file(label), _KIND)


_COSINE: Method = EmbeddingMethod(NoEmbedder({}))
