"""The methods on offer, and the network that the default one needs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from balsas.core.errors import HubError
from balsas.core.results import Result
from balsas.methods.neural import download
from balsas.methods.registry import DEFAULT, NAMES, WORD_FREQUENCY, recipe_class, settings_of


@dataclass(frozen=True)
class MethodEntry(Result):
    name: str
    summary: str
    default: bool
    settings: dict[str, Any]
    presets: list[str]


def list_methods() -> list[MethodEntry]:
    """List the recognition methods.

    Returns:
        Each method's name, summary, default settings and presets, and whether it is the default.
    """
    for_audio = [
        MethodEntry(
            kind.name, kind.summary, kind.name == DEFAULT, settings_of(kind()), [*kind.presets]
        )
        for kind in map(recipe_class, NAMES)
    ]
    summary = "The use of common words and word pairs; takes transcripts, not recordings"
    return [*for_audio, MethodEntry(WORD_FREQUENCY, summary, False, {}, [])]


def fetch_model() -> Path:
    """Download the speaker network and the segmentation model, unless they are in the cache.

    Returns:
        The path of the speaker network.

    Raises:
        UnavailableError: A model could not be downloaded.
    """
    paths, failures = [], []
    for model in (download.NETWORK, download.SEGMENTATION):
        try:
            paths.append(download.fetch_model(model).path)
        except HubError as error:
            advice = f"try again online, or set {model.variable} to a copy of {model.file}"
            failures.append(f"{error}; {advice}")
    if failures:
        raise HubError("model_unavailable", "; ".join(failures))
    return paths[0]
