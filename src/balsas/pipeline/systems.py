"""Choosing and opening the system that a command runs on."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from balsas.audio.detector import shipped_detector
from balsas.backend.fusion import Weighting
from balsas.core.errors import HubError, OtherWeightsError, UnavailableError, UsageError
from balsas.core.method import Compute, Recipe
from balsas.core.speech import Speech
from balsas.formats.files import PathLike, identity_of
from balsas.methods.neural.description import Description, read_description
from balsas.methods.neural.download import HOW_TO_GET, NETWORK, find_model
from balsas.methods.registry import (
    BUILT_IN,
    DEFAULT,
    AnyRecipe,
    changed_settings,
    labels_of,
    make_recipe,
    settings_of,
    shipped_label,
    with_networks,
)
from balsas.migration.systems import current_system
from balsas.parameters import FOLDER, parameter_file
from balsas.pipeline.models import default_system
from balsas.system.analyser import Analyser, fit_analyser
from balsas.system.base import System
from balsas.system.fused import Fused
from balsas.system.raw import Raw
from balsas.system.storage import Stored, load_members, load_system

Settings = Mapping[str, Any]


def open_system(
    method: str | None,
    system: PathLike | None,
    settings: Settings | None,
    compute: Compute,
    network: PathLike | None = None,
) -> Stored:
    """The trained `system` if one is named, else the one that ships for `method`.

    `network` names the weights for a system that does not carry its own.
    """
    if network is not None:
        if (weights := _plain_weights(network, compute, system)) is None:
            raise _not_calibrated(f"{network} has no calibration, so it gives", "--network")
        compute = replace(compute, network=weights)
    if system is None:
        if (label := shipped_label(make_recipe(method or DEFAULT, settings))) is None:
            raise _not_calibrated()
        return _open(parameter_file(label), compute)
    opened = _open(Path(system), compute)
    if network is not None and settings_of(opened.recipe).get("network"):
        raise UsageError("bad_option", f"{system}: carries its own network; leave out --network")
    if asked_of(opened.recipe, system, method, settings) != opened.recipe:
        raise _not_calibrated()
    return opened


def open_system_or_built_in(
    method: str | None,
    system: PathLike | None,
    settings: Settings | None,
    compute: Compute,
    network: PathLike | None = None,
) -> tuple[Stored, list[str]]:
    """Open a system as `open_system` does, and return it with any warning.

    If the user chose nothing and the network is missing, the built-in method is used: a weaker
    answer that says so beats none.
    """
    with naming_remedies():
        try:
            return open_system(method, system, settings, compute, network), []
        except UnavailableError as error:
            if method or system or network or os.environ.get(NETWORK.variable):
                raise
            warning = f"{error}, so the less accurate {BUILT_IN} is used; to get it, {HOW_TO_GET}"
            return open_system(BUILT_IN, None, settings, compute), [warning]


def open_raw(
    method: str | None,
    system: PathLike | None,
    settings: Settings | None,
    compute: Compute,
    background: Callable[[], Iterator[Speech]],
    network: PathLike | None = None,
) -> System:
    """Open a system that gives a method's own uncalibrated scores, with any settings.

    It keeps a trained system's parameters if it can, and otherwise learns from `background`.
    """
    if network is not None:
        if weights := _plain_weights(network, compute, system):
            compute = replace(compute, network=weights)
        else:
            settings = with_networks(method or DEFAULT, settings, [os.fspath(network)])
    if system is None:
        recipe = make_recipe(method or DEFAULT, settings)
        if not isinstance(recipe, Recipe):
            if recipe.networks:
                raise _not_calibrated()
            members = load_members(recipe, compute, FOLDER)
            return Fused(recipe, members, Weighting.equal(len(members)), members[0].tail)
        labels = sorted(labels_of(recipe.name), key=lambda label: make_recipe(label) != recipe)
        alike = (
            label
            for label in labels
            if parameter_file(label).exists() and _keeps_parameters(make_recipe(label), recipe)
        )
        try:
            opened = next((_open(parameter_file(label), compute) for label in alike), None)
        except OtherWeightsError:
            opened = None
        if opened is None:
            takes = background if recipe.needs.background_share else tuple
            return Raw(fit_analyser(recipe, takes, shipped_detector(), compute))
    else:
        opened = _open(Path(system), compute)
        recipe = asked_of(opened.recipe, system, method, settings)
        if not _keeps_parameters(opened.recipe, recipe):
            raise UsageError("bad_setting", f"{system}: was trained with other settings")
    if isinstance(opened, Fused):
        return replace(opened, weighting=Weighting.equal(len(opened.members)))
    if recipe == opened.recipe or not isinstance(recipe, Recipe):
        return Raw(opened.analyser, opened)
    methods = {
        band: recipe.restore(fitted.parameters(), band, compute)
        for band, fitted in opened.analyser.methods.items()
    }
    return Raw(Analyser(recipe, methods, opened.detector, compute))


@contextmanager
def naming_remedies(other: str = f"pass --method {BUILT_IN}") -> Iterator[None]:
    """Add advice to a failed download's error: how to get the network, or to do `other`."""
    try:
        yield
    except HubError as error:
        message = f"{error}; {HOW_TO_GET}, or {other}, which needs no download"
        raise HubError(error.code, message) from error


def asked_of(
    recipe: AnyRecipe, path: PathLike, method: str | None, settings: Settings | None
) -> AnyRecipe:
    """Return a system's recipe with the requested settings on top. Another method is refused."""
    if method and (asked := make_recipe(method)).name != recipe.name:
        raise UsageError("method_mismatch", f"{path}: is a {recipe.name} system, not {asked.name}")
    return make_recipe(method or recipe.name, settings, base=settings_of(recipe))


def _keeps_parameters(trained: AnyRecipe, asked: AnyRecipe) -> bool:
    return changed_settings(asked, trained).keys() <= asked.scoring_settings


def _plain_weights(network: PathLike, compute: Compute, system: PathLike | None) -> Path | None:
    """The ONNX file that `network` names, if it can stand where the default network would.

    That takes the default front end and, without a trained `system`, the default weights.
    """
    path, description = read_description(Path(network))
    find_model(path)
    fits = system is not None or default_system(replace(compute, network=path)) is not None
    return path if fits and description in (None, Description()) else None


def _not_calibrated(
    cause: str = "these settings have no calibration, so they give", option: str = "--set"
) -> UsageError:
    remedy = f"fit one with `balsas train {option} ...` and pass it with --system"
    return UsageError("not_calibrated", f"{cause} only `balsas score --raw`; {remedy}")


def _open(path: Path, compute: Compute) -> Stored:
    model = os.environ.get("BALSAS_MODEL", "")
    # A forked child inherits the cache, but not the threads that its systems run on.
    return _load(path, compute, identity_of(path), identity_of(model), os.getpid())


@lru_cache(maxsize=4)
def _load(path: Path, compute: Compute, *stamps: object) -> Stored:
    """Load a system, cached until a file changes, so that many comparisons open it once."""
    return load_system(path, compute, None if path.parent == FOLDER else current_system(path))
