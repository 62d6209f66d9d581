"""Validating each method on the population, in the conditions of one questioned exhibit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from balsas.backend.conditions import measure_quality
from balsas.backend.takes import LabelledTake
from balsas.case.population import check_returning
from balsas.case.rendering import Renderer, Target, median_condition
from balsas.case.results import CaseValidation, Flag, Simulation
from balsas.case.validation import Validated, validate
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.method import Compute, Recipe, suitable_bands
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, tracked
from balsas.core.refusals import attempt
from balsas.core.speech import Condition, Speech
from balsas.methods.registry import AnyRecipe, parts_of
from balsas.metrics.summary import intervals, misleading, summarise
from balsas.system.analyser import Analyser
from balsas.system.voiceprint import VoiceFeatures
from balsas.training.corpus import AnalysedTake
from balsas.training.systems import choose_background
from balsas.training.takes import Session

_DRAWS = 1000
_LENGTH_SHARE = 2 / 3
_MISMATCH = 1.0  # a distance between conditions, on the back end's axes


@dataclass(frozen=True)
class Bench:
    """A validation set-up: the population, and the conditions of the exhibits to simulate."""

    name: str
    sessions: Sequence[Session]
    renderer: Renderer
    known: Sequence[Target]
    questioned: Target
    compute: Compute
    progress: Progress

    def validate(
        self, recipes: Sequence[AnyRecipe]
    ) -> tuple[list[Validated | InputError], list[Simulation]]:
        """Simulate the exhibits' conditions on the population once, and validate each recipe.

        Returns each recipe's validation or error, and a description of each exhibit's simulation.
        """
        parts = list(dict.fromkeys(part for recipe in recipes for part in parts_of(recipe)))
        backgrounds = {part: choose_background(self.sessions, part.needs) for part in parts}
        analysers = {part: self._analyser(part, backgrounds[part]) for part in parts}
        analysed = map_in_order(
            lambda session: self._analyse_session(session, [*analysers.values()]),
            self.sessions,
            self.compute.threads,
        )
        task = f"Simulating {self.questioned.exhibit.id}"
        rows = [
            row for own in tracked(analysed, len(self.sessions), task, self.progress) for row in own
        ]
        entries, is_known = [entry for entry, _ in rows], [bool(own) for _, own in rows]
        sides = [
            {(e.labels.speaker, e.labels.session) for e, own in rows if bool(own) == side}
            for side in (True, False)
        ]
        usable = Counter(speaker for speaker, _ in sides[0] & sides[1])
        check_returning(self.name, usable, " with usable speech")

        def one(recipe: AnyRecipe) -> Validated | InputError:
            own = parts_of(recipe)
            try:
                return validate(
                    recipe,
                    [analysers[part] for part in own],
                    entries,
                    is_known,
                    frozenset().union(*(backgrounds[part] for part in own)),
                    len(self.questioned.lengths),
                    self.compute.threads,
                )
            except InputError as error:
                return error

        reached = [*zip(*(own for _, own in rows if own), strict=True)]
        reached.append(tuple(entry.labels.condition for entry, own in rows if not own))
        simulations = [*map(_simulation, [*self.known, self.questioned], reached)]
        return [*tracked(map(one, recipes), len(recipes), "Validating", self.progress)], simulations

    def _analyser(self, recipe: Recipe, speakers: frozenset[str]) -> Analyser:
        """Fit a method on the background `speakers`, in the band that the exhibits share."""
        conditions = [
            one.speech.condition for t in (*self.known, self.questioned) for one in t.exhibit.used
        ]
        band = min((suitable_bands(recipe.bands, one) for one in conditions), key=len)[-1]

        def background() -> Iterator[Speech]:
            own = [session for session in self.sessions if session.speaker in speakers]
            for done in map_in_order(
                lambda session: self.renderer.render(session, self.known, self.questioned),
                own,
                self.compute.threads,
                ahead=2,
            ):
                yield from (*done.known, *done.questioned)

        method = recipe.fit(background(), band, self.compute)
        return Analyser(recipe, {band: method}, self.renderer.detector)

    def _analyse_session(
        self, session: Session, analysers: Sequence[Analyser]
    ) -> list[tuple[AnalysedTake, list[Condition]]]:
        """Render and analyse a session's takes. A known take comes with its parts' conditions."""

        def entry(parts: Sequence[Speech]) -> AnalysedTake:
            def analyse(analyser: Analyser) -> VoiceFeatures:
                return analyser.pool([analyser.analyse(part) for part in parts])

            condition = Condition.pooled([part.condition for part in parts])
            labels = LabelledTake({}, condition, session.speaker, session.name, session.sex)
            return AnalysedTake(labels, {one.recipe: attempt(analyse, one) for one in analysers})

        done = self.renderer.render(session, self.known, self.questioned)
        known = [(entry(done.known), [part.condition for part in done.known])] if done.known else []
        return known + [(entry([speech]), []) for speech in done.questioned]


def figures_of(validated: Validated, voices: int, simulations: list[Simulation]) -> CaseValidation:
    """Compute a validation's error rates, Cllr and bootstrap intervals."""
    trials, cross_validated = validated.trials, validated.cross_validated
    speakers = np.unique([take.speaker for take in validated.takes], return_inverse=True)[1]
    sides = np.array([speakers[trials.known], speakers[trials.probe]])
    first, second = np.unique(sides, return_inverse=True)[1].reshape(sides.shape)
    same, different = misleading(cross_validated.llrs, trials.is_target, (first, second), _DRAWS)
    spans = intervals(cross_validated.llrs, trials.is_target, (first, second), 0.01, _DRAWS)
    return CaseValidation(
        **asdict(summarise(cross_validated.llrs, trials.is_target, 0.01)),
        speakers=len(np.unique(sides)),
        returning_speakers=len(np.unique(first[trials.is_target])),
        same_speaker_pairs=int(trials.is_target.sum()),
        different_speaker_pairs=int((~trials.is_target).sum()),
        independent_pairs=validated.independent,
        misleading_same_speaker=same[0],
        misleading_different_speaker=different[0],
        intervals={
            **spans,
            "misleading_same_speaker": same[1:],
            "misleading_different_speaker": different[1:],
        },
        empirical_bounds=_pair(cross_validated.empirical_bounds),
        bounds=_pair(cross_validated.calibrator.bounds),
        voices=voices,
        joint=_pair(cross_validated.calibrator.joint),
        simulations=simulations,
    )


def simulation_flags(targets: Sequence[Target], simulations: Sequence[Simulation]) -> list[Flag]:
    """Flag the exhibits whose codec was assumed, or whose condition the simulation missed."""
    flags = []
    for target, simulation in zip(targets, simulations, strict=True):
        name, reached = target.exhibit.id, simulation.reached
        wanted = replace(target.exhibit.condition, speech_seconds=float(np.median(target.lengths)))
        if target.match.is_codec_assumed:
            flags.append(Flag("codec_assumed", name))
        is_short = reached.speech_seconds < _LENGTH_SHARE * wanted.speech_seconds
        if is_short or np.linalg.norm(np.subtract(*measure_quality([wanted, reached]))) > _MISMATCH:
            flags.append(Flag("condition_not_reached", name))
    return flags


def _simulation(target: Target, conditions: Sequence[Condition]) -> Simulation:
    match = target.match
    codecs = [
        f"{codec.encoder.removeprefix('lib')} {codec.bit_rate / 1000:g} kbit/s".removesuffix(
            " 0 kbit/s"
        )
        for codec in dict.fromkeys(match.codecs)
    ]
    return Simulation(
        target.exhibit.id,
        codecs,
        match.is_noisy,
        match.is_reverberant,
        match.overdriven,
        median_condition(conditions),
    )


def _pair(values: Array) -> tuple[float, float]:
    return float(values[0]), float(values[1])
