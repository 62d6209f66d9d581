"""Fitting methods and their back ends to sessions of speech."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from balsas.calibration.fitting import MIN_SPEAKERS, Validation, fit_backend
from balsas.core.errors import InputError
from balsas.core.method import Compute, Recipe
from balsas.core.progress import Progress, tracked
from balsas.core.speech import Speech
from balsas.methods.fusion import Fusion
from balsas.methods.registry import AnyRecipe, parts_of
from balsas.system.analyser import Analyser, fit_analyser
from balsas.system.calibrated import Calibrated
from balsas.system.storage import Stored
from balsas.workflows.parallel import map_in_order
from balsas.workflows.training import corpus
from balsas.workflows.training.corpus import Entry, analyse_population, takes_of
from balsas.workflows.training.fusion import fit_fusion
from balsas.workflows.training.takes import Session, Studio


@dataclass(frozen=True)
class Fitted:
    system: Stored
    validations: dict[str, Validation]  # by band


def fit_systems(
    recipes: Sequence[AnyRecipe],
    sessions: Sequence[Session],
    studio: Studio,
    compute: Compute,
    progress: Progress,
    ready: Sequence[Calibrated] = (),
) -> list[Fitted]:
    """The recipes share one rendering of the population, which is much of the work.

    A fusion's members are fitted too, unless they are `ready` from this same population.
    """
    visits = Counter(session.speaker for session in sessions)
    systems = {system.recipe: system for system in ready}
    parts = list(dict.fromkeys(part for recipe in recipes for part in parts_of(recipe)))
    backgrounds = {part: choose_background(visits, part.needs.background_share) for part in parts}
    analysers = [
        systems[part].analyser
        if part in systems
        else _fit_analyser(part, backgrounds[part], sessions, studio, compute)
        for part in tracked(parts, len(parts), "Fitting backgrounds", progress)
    ]
    entries = analyse_population(analysers, sessions, studio, compute.threads, progress)

    def calibrate(analyser: Analyser) -> tuple[Calibrated, dict[str, Validation]]:
        return _fit_backends(analyser, entries, backgrounds[analyser.recipe])

    new = [analyser for analyser in analysers if analyser.recipe not in systems]
    fitted: dict[AnyRecipe, Fitted] = {}
    found = map_in_order(calibrate, new, compute.threads)
    for system, validations in tracked(found, len(new), "Calibrating", progress):
        systems[system.recipe], fitted[system.recipe] = system, Fitted(system, validations)
    for fusion in (recipe for recipe in recipes if isinstance(recipe, Fusion)):
        members = [systems[part] for part in parts_of(fusion)]
        background = frozenset().union(*(backgrounds[part] for part in parts_of(fusion)))
        fused, validation = fit_fusion(fusion, members, entries, background, compute.threads)
        fitted[fusion] = Fitted(fused, {"any": validation})
    return [fitted[recipe] for recipe in recipes]


def choose_background(visits: Counter[str], share: float) -> frozenset[str]:
    """Every speaker who has one session, and others too if those are too few."""
    returning = sum(count > 1 for count in visits.values())
    order = sorted(visits, key=lambda name: (visits[name] > 1, zlib.crc32(ascii(name).encode())))
    size = max(round(share * len(visits)), len(visits) - returning) if share else 0
    if (left := min(returning, len(visits) - size)) < MIN_SPEAKERS:
        aside = f", {returning - left} of whom must serve as background" if left < returning else ""
        raise InputError(
            "bad_population",
            f"calibration needs {MIN_SPEAKERS} speakers with two or more recording sessions; "
            f"there are {returning}{aside}",
        )
    return frozenset(order[:size])


def _fit_analyser(
    recipe: Recipe,
    speakers: frozenset[str],
    sessions: Sequence[Session],
    studio: Studio,
    compute: Compute,
) -> Analyser:
    own = [session for session in sessions if not speakers or session.speaker in speakers]
    count = int(np.clip(recipe.needs.background_takes // len(own), 1, corpus.SESSION_TAKES[1]))

    def render(index: int) -> list[Speech]:
        return [made.speech for made in studio.takes(own[index], range(count))]

    def background() -> Iterator[Speech]:
        order = np.random.default_rng(0).permutation(len(own))
        for takes in map_in_order(render, order, compute.threads, ahead=2):
            yield from takes

    return fit_analyser(recipe, background, studio.detector, compute)


def _fit_backends(
    analyser: Analyser, entries: Sequence[Entry], background: frozenset[str]
) -> tuple[Calibrated, dict[str, Validation]]:
    backends, validations = {}, {}
    for band, method in analyser.methods.items():
        takes = takes_of(entries, analyser, band)
        try:
            backends[band], validation = fit_backend(
                method, analyser.recipe.needs, takes, background
            )
        except InputError:
            if not backends:
                raise
        else:
            validations[str(band)] = validation
    methods = {band: analyser.methods[band] for band in backends}
    return Calibrated(Analyser(analyser.recipe, methods, analyser.detector), backends), validations
