"""Fitting methods and their back ends to sessions of speech."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from balsas.backend.fitting import Validation, fit_backend
from balsas.backend.trials import MIN_SPEAKERS
from balsas.core.errors import InputError
from balsas.core.method import Compute, Needs, Recipe
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, tracked
from balsas.core.speech import Speech
from balsas.methods.fusion import Fusion
from balsas.methods.registry import AnyRecipe, parts_of
from balsas.system.analyser import Analyser, fit_analyser
from balsas.system.calibrated import Calibrated
from balsas.system.storage import Stored
from balsas.training.corpus import AnalysedTake, analyse_population, takes_of
from balsas.training.fusion import fit_fusion
from balsas.training.plan import MOST_SESSION_TAKES
from balsas.training.takes import Augmenter, Session


@dataclass(frozen=True)
class Fitted:
    system: Stored
    validations: dict[str, Validation]  # by band


def fit_systems(
    recipes: Sequence[AnyRecipe],
    sessions: Sequence[Session],
    augmenter: Augmenter,
    compute: Compute,
    progress: Progress,
    ready: Sequence[Calibrated] = (),
    *,
    for_anyone: bool = False,
) -> list[Fitted]:
    """Fit a calibrated system for each recipe.

    The recipes share one rendering of the population, which is much of the work. A fusion's members
    are fitted too, unless they are `ready` from this same population. A system `for_anyone` has a
    cohort only if its scores have no scale without one: a cohort raises every score of a voice that
    is unlike it.
    """
    systems = {system.recipe: system for system in ready}
    parts = list(dict.fromkeys(part for recipe in recipes for part in parts_of(recipe)))
    backgrounds = {part: choose_background(sessions, part.needs) for part in parts}
    analysers = [
        systems[part].analyser
        if part in systems
        else _fit_analyser(part, backgrounds[part], sessions, augmenter, compute)
        for part in tracked(parts, len(parts), "Fitting backgrounds", progress)
    ]
    entries = analyse_population(analysers, sessions, augmenter, compute.threads, progress)

    def calibrate(analyser: Analyser) -> tuple[Calibrated, dict[str, Validation]]:
        needs = analyser.recipe.needs
        if for_anyone and needs.steady:
            needs = replace(needs, cohort=0)
        return _fit_backends(analyser, needs, entries, backgrounds[analyser.recipe])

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


def choose_background(sessions: Sequence[Session], needs: Needs) -> frozenset[str]:
    """Choose the speakers to fit a method's background model on, those with one session first."""
    visits = Counter(session.speaker for session in sessions)
    returning = sum(count > 1 for count in visits.values())
    able = {one.speaker for one in sessions if not (one.is_private and needs.keeps_background)}
    order = sorted(able, key=lambda name: (visits[name] > 1, zlib.crc32(ascii(name).encode())))
    size = round(needs.background_share * len(able))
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
    augmenter: Augmenter,
    compute: Compute,
) -> Analyser:
    own = [session for session in sessions if not speakers or session.speaker in speakers]
    count = int(np.clip(recipe.needs.background_takes // len(own), 1, MOST_SESSION_TAKES))

    def render(index: int) -> list[Speech]:
        return [made.speech for made in augmenter.takes(own[index], range(count))]

    def background() -> Iterator[Speech]:
        order = np.random.default_rng(0).permutation(len(own))
        for takes in map_in_order(render, order, compute.threads, ahead=2):
            yield from takes

    return fit_analyser(recipe, background, augmenter.detector, compute)


def _fit_backends(
    analyser: Analyser, needs: Needs, entries: Sequence[AnalysedTake], background: frozenset[str]
) -> tuple[Calibrated, dict[str, Validation]]:
    backends, validations = {}, {}
    for band, method in analyser.methods.items():
        takes = [take for take in takes_of(entries, analyser, band) if take]
        try:
            backends[band], validation = fit_backend(method, needs, takes, background)
        except InputError:
            if not backends:
                raise
        else:
            validations[str(band)] = validation
    methods = {band: analyser.methods[band] for band in backends}
    return Calibrated(Analyser(analyser.recipe, methods, analyser.detector), backends), validations
