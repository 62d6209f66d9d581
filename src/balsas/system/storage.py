"""Systems on disk."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from balsas.audio.detector import VoiceActivityDetector, shipped_detector
from balsas.backend.backend import Backend
from balsas.backend.fusion import Weighting
from balsas.backend.tail import Tail
from balsas.core.arrays import Array, Arrays, nest, unnest
from balsas.core.errors import UsageError
from balsas.core.method import Compute, Recipe
from balsas.formats.npz import not_our_npz, npz_bytes, read_npz, write_npz
from balsas.methods.fusion import Fusion
from balsas.methods.registry import WORD_FREQUENCY, make_recipe, needs_audio, settings_of
from balsas.parameters import parameter_file
from balsas.system.analyser import Analyser
from balsas.system.calibrated import Calibrated
from balsas.system.fused import Fused

Stored = Calibrated | Fused

_KIND = "system"


def save_system(path: Path, system: Stored, *, shipped: bool = False) -> str:
    """Write a system, and return its fingerprint.

    A user's system carries its speech detector and its members, so that an upgrade cannot change
    them. A shipped one finds them beside it.
    """
    header, arrays = _contents(system)
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    header["fingerprint"] = digest.hexdigest()[:16]
    if shipped:
        arrays = {k: v for k, v in arrays.items() if not k.startswith(("detector/", "members/"))}
    write_npz(path, _KIND, header, arrays)
    return str(header["fingerprint"])


def system_bytes(system: Stored) -> bytes:
    """Serialise a loaded system in full, for a store to carry."""
    header, arrays = _contents(system)
    return npz_bytes(_KIND, {**header, "fingerprint": system.fingerprint}, arrays)


def load_system(path: Path, compute: Compute, content: bytes | None = None) -> Stored:
    header, arrays = read_npz(path, _KIND, content)
    if header.get("method") == WORD_FREQUENCY:
        raise needs_audio()
    try:
        weights = unnest("detector", arrays)
        detector = VoiceActivityDetector.restore(weights) if weights else shipped_detector()
        recipe = make_recipe(header["method"], header["settings"])
        own = {"fingerprint": header["fingerprint"], "shared_words": header.get("shared_words")}
        if isinstance(recipe, Recipe):
            found = _restore(recipe, arrays, detector, compute)
            return replace(found, **own)
        if weights:
            members = [
                _restore(_recipe(member), unnest(f"members/{index}", arrays), detector, compute)
                for index, member in enumerate(header["members"])
            ]
        else:
            members = load_members(recipe, compute, path.parent)
        weighting = Weighting(**unnest("weighting", arrays))
        return Fused(recipe, members, weighting, Tail(**unnest("tail", arrays)), **own)
    except (KeyError, TypeError, UsageError) as error:
        raise not_our_npz(path, _KIND) from error


def load_members(fusion: Fusion, compute: Compute, folder: Path) -> list[Calibrated]:
    """The systems that ship in `folder` under the members' names."""
    loaded = [load_system(parameter_file(label, folder), compute) for label in fusion.members]
    return [member for member in loaded if isinstance(member, Calibrated)]


def _contents(system: Stored) -> tuple[dict[str, Any], dict[str, Array]]:
    header = _header(system)
    if system.shared_words is not None:
        header["shared_words"] = system.shared_words
    if isinstance(system, Fused):
        header["members"] = [_header(member) for member in system.members]
    return header, {**nest("detector", system.detector.parameters()), **_arrays(system)}


def _header(system: Stored) -> dict[str, Any]:
    return {"method": system.recipe.name, "settings": settings_of(system.recipe)}


def _recipe(header: Mapping[str, Any]) -> Recipe:
    if not isinstance(recipe := make_recipe(header["method"], header["settings"]), Recipe):
        raise TypeError(header["method"])
    return recipe


def _arrays(system: Stored) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    if isinstance(system, Fused):
        for index, member in enumerate(system.members):
            arrays |= nest(f"members/{index}", _arrays(member))
        return arrays | nest("weighting", vars(system.weighting)) | nest("tail", vars(system.tail))
    for band, backend in system.backends.items():
        arrays |= nest(f"{band}/method", system.analyser.methods[band].parameters())
        arrays |= nest(f"{band}/backend", backend.parameters())
    return arrays


def _restore(
    recipe: Recipe, arrays: Arrays, detector: VoiceActivityDetector, compute: Compute
) -> Calibrated:
    methods, backends = {}, {}
    for band in recipe.bands:
        if stored := unnest(f"{band}/backend", arrays):
            methods[band] = recipe.restore(unnest(f"{band}/method", arrays), band, compute)
            backends[band] = Backend.restore(methods[band], stored)
    if not backends:
        raise KeyError(recipe.bands[0])
    return Calibrated(Analyser(recipe, methods, detector, compute), backends)
