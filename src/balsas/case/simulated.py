"""The population as it would sound in the exhibits' conditions, analysed by each method."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from balsas.backend.conditions import measure_quality
from balsas.backend.takes import LabelledTake
from balsas.case.population import check_returning
from balsas.case.rendering import Renderer, Target, median_condition
from balsas.case.results import Flag, Simulation
from balsas.case.typicality import POPULATION_SECONDS, Profile
from balsas.core.method import Band, Compute, Recipe, suitable_bands
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, tracked
from balsas.core.refusals import attempt
from balsas.core.speech import Condition, Speech
from balsas.system.analyser import Analyser
from balsas.system.calibrated import Calibrated
from balsas.system.voiceprint import VoiceFeatures
from balsas.training.corpus import AnalysedTake
from balsas.training.systems import choose_background
from balsas.training.takes import Session

KNOWN = -1  # the side of a known take; a questioned one has the number of its length

_MOST_PROFILES = 40  # speakers
_LENGTH_SHARE = 2 / 3
_MISMATCH = 1.0  # a distance between conditions, on the back end's axes


class SimulatedTake(NamedTuple):
    analysed: AnalysedTake
    side: int
    conditions: list[Condition]  # of its parts: one for each exhibit on its side
    profiles: list[Profile]  # of those, for one session of each of some speakers


@dataclass(frozen=True)
class SimulatedPopulation:
    takes: Sequence[SimulatedTake]
    analysers: Mapping[Recipe, Analyser]
    backgrounds: Mapping[Recipe, frozenset[str]]  # the speakers who shaped each method

    def profiles(self, side: int, part: int = 0) -> list[Profile]:
        return [one.profiles[part] for one in self.takes if one.side == side and one.profiles]

    def reached(self, side: int, part: int = 0) -> Condition:
        return median_condition([one.conditions[part] for one in self.takes if one.side == side])


@dataclass(frozen=True)
class Simulator:
    """Renders a population in the conditions of the known exhibits and of one questioned one."""

    name: str
    sessions: Sequence[Session]
    renderer: Renderer
    screen: Calibrated
    known: Sequence[Target]
    questioned: Target
    compute: Compute
    progress: Progress

    @cached_property
    def band(self) -> Band:
        """The widest that all the exhibits fill."""
        return self._common_band(list(Band))

    def run(self, recipes: Sequence[Recipe]) -> SimulatedPopulation:
        """Raises InputError if too few speakers have usable speech in two sessions."""
        backgrounds = {one: choose_background(self.sessions, one.needs) for one in recipes}
        analysers = {one: self._analyser(one, backgrounds[one]) for one in recipes}
        fullest = {
            one.speaker: one for one in sorted(self.sessions, key=lambda s: len(s.utterances))
        }
        profiled = [*fullest.values()][:: -(-len(fullest) // _MOST_PROFILES)]
        done = map_in_order(
            lambda one: self._takes(one, [*analysers.values()], any(one is p for p in profiled)),
            self.sessions,
            self.compute.threads,
        )
        task = f"Simulating {self.questioned.exhibit.id}"
        takes = [
            one for own in tracked(done, len(self.sessions), task, self.progress) for one in own
        ]
        sessions = [
            {
                (one.analysed.labels.speaker, one.analysed.labels.session)
                for one in takes
                if one.side == side
            }
            for side in range(KNOWN, len(self.questioned.lengths))
        ]
        usable = Counter(speaker for speaker, _ in set.intersection(*sessions))
        check_returning(self.name, usable, " with usable speech")
        return SimulatedPopulation(takes, analysers, backgrounds)

    def describe(self, population: SimulatedPopulation) -> tuple[list[Simulation], list[Flag]]:
        """What was done for each exhibit, with flags where the simulation fell short."""
        simulations, flags = [], []
        places = [(KNOWN, part) for part in range(len(self.known))] + [(0, 0)]
        for target, place in zip([*self.known, self.questioned], places, strict=True):
            name, reached = target.exhibit.id, population.reached(*place)
            wanted = replace(target.exhibit.condition, speech_seconds=target.lengths[0])
            distance = np.linalg.norm(np.subtract(*measure_quality([wanted, reached])))
            if target.match.is_codec_assumed:
                flags.append(Flag("codec_assumed", name))
            if (
                reached.speech_seconds < _LENGTH_SHARE * wanted.speech_seconds
                or distance > _MISMATCH
            ):
                flags.append(Flag("condition_not_reached", name))
            simulations.append(_simulation(target, reached))
        return simulations, flags

    def _common_band(self, bands: Sequence[Band]) -> Band:
        voices = (one for target in (*self.known, self.questioned) for one in target.exhibit.used)
        return min((suitable_bands(bands, one.speech.condition) for one in voices), key=len)[-1]

    def _analyser(self, recipe: Recipe, speakers: frozenset[str]) -> Analyser:
        """Fit a method on the background `speakers`, in the band that the exhibits share."""

        def background() -> Iterator[Speech]:
            own = [session for session in self.sessions if session.speaker in speakers]
            for done in map_in_order(
                lambda session: self.renderer.render(session, self.known, self.questioned),
                own,
                self.compute.threads,
                ahead=2,
            ):
                yield from (*done.known, *(one for takes in done.questioned for one in takes))

        band = self._common_band(recipe.bands)
        return Analyser(
            recipe, {band: recipe.fit(background(), band, self.compute)}, self.renderer.detector
        )

    def _takes(
        self, session: Session, analysers: Sequence[Analyser], is_profiled: bool
    ) -> list[SimulatedTake]:
        def take(parts: Sequence[Speech], side: int, with_profiles: bool) -> SimulatedTake:
            each: dict[Recipe, list[VoiceFeatures] | None] = {
                one.recipe: attempt(lambda own: [*map(own.analyse, parts)], one)
                for one in analysers
            }
            conditions = [part.condition for part in parts]
            who = session.speaker, session.name, session.sex
            pooled = {
                one.recipe: one.pool(own) if (own := each[one.recipe]) else None
                for one in analysers
            }
            analysed = AnalysedTake(LabelledTake({}, Condition.pooled(conditions), *who), pooled)
            profiles = self._profiles(parts, each) if with_profiles else []
            return SimulatedTake(analysed, side, conditions, profiles)

        done = self.renderer.render(session, self.known, self.questioned)
        return [take(done.known, KNOWN, is_profiled) for _ in done.known[:1]] + [
            take([speech], side, is_profiled and not number)
            for side, own in enumerate(done.questioned)
            for number, speech in enumerate(own)
        ]

    def _profiles(
        self, parts: Sequence[Speech], analysed: Mapping[Recipe, list[VoiceFeatures] | None]
    ) -> list[Profile]:
        recipe = self.screen.recipe  # a network learns nothing here, so its features serve twice
        features = None if recipe.needs.background_share else analysed.get(recipe)
        features = features or attempt(lambda own: [*map(self.screen.analyse, own)], parts) or []
        return [
            Profile.of(self.screen, part, own, self.band, POPULATION_SECONDS)
            for part, own in zip(parts, features, strict=False)
        ]


def _simulation(target: Target, reached: Condition) -> Simulation:
    match = target.match
    codecs = [
        codec.encoder.removeprefix("lib")
        + f" {codec.bit_rate / 1000:g} kbit/s" * bool(codec.bit_rate)
        for codec in dict.fromkeys(match.codecs)
    ]
    added = match.is_noisy, match.is_reverberant, match.overdriven
    return Simulation(target.exhibit.id, codecs, *added, reached, target.exhibit.entry.processing)
