"""Computing a case's findings from its exhibits and population. Nothing here writes files."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from balsas.backend.any_voice import AnyVoice
from balsas.backend.evidence import LogRatios
from balsas.case import exhibits
from balsas.case.case_file import Case
from balsas.case.disguise import explaining_shift
from balsas.case.exhibits import CaseExhibits, Exhibit
from balsas.case.figures import figures_of, times_reached
from balsas.case.population import AMPLE_RETURNING, Population
from balsas.case.rendering import Renderer, Target
from balsas.case.results import (
    CaseValidation,
    Finding,
    Flag,
    Measure,
    Outcome,
    Simulation,
    VoiceFinding,
)
from balsas.case.simulated import KNOWN, SimulatedPopulation, Simulator
from balsas.case.typicality import EXHIBIT_SECONDS, Profile, measure_against
from balsas.case.validation import Tested, validate_voices
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.method import Compute
from balsas.core.progress import Progress
from balsas.core.speech import Speech
from balsas.core.verbal import band_of, two_figures
from balsas.methods.registry import AnyRecipe, parts_of, unusual_settings
from balsas.metrics.detection import cllr
from balsas.system.base import System
from balsas.system.storage import Stored
from balsas.system.voiceprint import Voiceprint

MOST_CLLR = 0.9  # for the upper end of its interval

_LEAST_TRUST, _NOTABLE_DOUBT = 0.5, 0.85
_LIKE_THE_KNOWN = math.log(100)


class Answer(NamedTuple):
    llr: float
    score: float
    bounded: bool
    trust: float
    voices: dict[str, float]


class Work(NamedTuple):
    """A finding, and what the case's folder keeps of the work behind it."""

    finding: Finding
    tested: Tested | None = None
    systems: Mapping[str, Stored] = {}  # by voice


@dataclass(frozen=True)
class Examination:
    """All that was found for one questioned exhibit."""

    exhibit: str
    work: list[Work]
    measures: list[Measure] = field(default_factory=list)
    # By side: each of its voices' profiles, by name, and the population's in its condition.
    profiles: Sequence[tuple[Mapping[str, Profile], Sequence[Profile]]] = ()


def compare_speech(
    systems: Mapping[str, System],
    validation: CaseValidation,
    known: Sequence[Speech],
    voices: Mapping[str, Speech],
) -> Answer:
    """Score each voice that `systems` names with its own system, and then any of them."""
    voiceprints, scored = dict[int, Voiceprint](), []
    for name, system in systems.items():
        if id(system) not in voiceprints:
            voiceprints[id(system)] = system.enrol(system.pool([*map(system.analyse, known)]))
        probe = system.prepare(system.analyse(voices[name]))
        scored.append(system.score([voiceprints[id(system)]], probe))
    each = total = LogRatios(*np.hstack(scored))
    if len(systems) > 1:
        any_voice = AnyVoice(np.array(validation.joint), np.array(validation.bounds))
        total = any_voice(each.score[:, None], each.llr.max(keepdims=True))
    is_best_voices = total.llr[0] == each.llr.max()
    bounded = bool(each.at_bound[each.llr.argmax()] if is_best_voices else total.at_bound[0])
    by_voice = dict(zip(systems, each.llr.tolist(), strict=True))
    return Answer(
        float(total.llr[0]), float(total.score[0]), bounded, float(each.trust.min()), by_voice
    )


def with_ratio(
    case: Case, finding: Finding, tested: Tested, llr: float, score: float, bounded: bool
) -> Finding:
    """The finding as one that gives a ratio."""
    return replace(
        finding,
        outcome="ratio",
        llr=llr,
        score=score,
        bounded=bounded,
        ratio=two_figures(llr),
        band=band_of(llr, case.scale),
        reached=times_reached(tested, llr),
    )


def with_validation(finding: Finding, validation: CaseValidation) -> tuple[Finding, bool]:
    """The finding with its validation and that one's flags, and whether it allows a ratio."""
    flags = [*finding.flags]
    if validation.returning_speakers < AMPLE_RETURNING:
        flags.append(Flag("small_population", value=validation.returning_speakers))
    if is_poor := (worst := validation.intervals["cllr"][1]) >= MOST_CLLR:
        flags.append(Flag("poor_validation", value=worst))
    return replace(
        finding, outcome="not_validated", flags=flags, validation=validation
    ), not is_poor


@dataclass(frozen=True)
class Examiner:
    """Takes each questioned exhibit from its checks, through its validation, to its ratios."""

    case: Case
    recipes: Sequence[AnyRecipe]
    examined: CaseExhibits
    population: Population
    renderer: Renderer
    compute: Compute
    progress: Progress

    def examine(self, exhibit: Exhibit) -> Examination:
        examined = self.examined
        flags = exhibits.flags_of(examined.usable or examined.known, True)
        flags += exhibits.flags_of([exhibit], False)
        if any(flag.code == "too_little_speech" for flag in flags):
            return Examination(exhibit.id, self._without_ratio(exhibit, "unsuitable", flags))
        # With the processing named, the population shares it, and the test of the channel decides.
        is_named = all(one.entry.processing for one in (*examined.usable, exhibit))
        if not is_named and exhibits.share_a_distortion(examined.screen, examined.usable, exhibit):
            flags.append(Flag("shared_distortion", exhibit.id))
            return Examination(exhibit.id, self._without_ratio(exhibit, "unsuitable", flags))
        simulator = self.simulator(exhibit)
        simulated = simulator.run(
            [*dict.fromkeys(p for one in self.recipes for p in parts_of(one))]
        )
        self._refuse_the_known_speaker(simulated)
        simulations, shortfalls = simulator.describe(simulated)
        found = self.measure(simulator, simulated)
        voices, unlike = self._typical_voices(exhibit, found.measures)
        flags += shortfalls + unlike
        if not voices:
            return replace(found, work=self._without_ratio(exhibit, "not_validated", flags))
        sides = dict(zip(exhibit.speech, simulator.questioned.sides, strict=True))
        work = []
        for number, (blank, *_) in enumerate(self._without_ratio(exhibit, "not_validated", flags)):
            self.progress("Validating", number, len(self.recipes))
            chosen = {name: sides[name] for name in voices}
            work.append(
                self._conclude(blank, self.recipes[number], simulated, chosen, simulations, exhibit)
            )
        return replace(found, work=self._unless_disguised(exhibit, work))

    def simulator(self, exhibit: Exhibit) -> Simulator:
        target, sessions = self.renderer.target(exhibit, self._pilots), self.population.sessions
        setting = self.renderer, self.examined.screen, self._known_targets, target
        return Simulator(self.case.population, sessions, *setting, self.compute, self.progress)

    def measure(self, simulator: Simulator, simulated: SimulatedPopulation) -> Examination:
        """Hold every voice of the exhibits against the population in that voice's condition."""
        questioned = simulator.questioned
        places = [(one.exhibit, 0, (KNOWN, part)) for part, one in enumerate(simulator.known)]
        places += [
            (questioned.exhibit, row, (side, 0)) for row, side in enumerate(questioned.sides)
        ]
        measures, profiles = [], [dict[str, Profile](), dict[str, Profile]()]
        for exhibit, row, place in places:
            name, speech = [*exhibit.speech.items()][row]
            own = Profile.of(
                self.examined.screen, speech, exhibit.features[row], simulator.band, EXHIBIT_SECONDS
            )
            measures += measure_against(exhibit.id, name, own, simulated.profiles(*place))
            label = exhibit.id + f", {name}" * (len(exhibit.used) > 1)
            profiles[exhibit is questioned.exhibit][label] = own
        spreads = simulated.profiles(KNOWN), simulated.profiles(0)
        return Examination(
            questioned.exhibit.id, [], measures, [*zip(profiles, spreads, strict=True)]
        )

    @cached_property
    def _pilots(self) -> list[Array]:
        return self.renderer.pilots(self.population.sessions)

    @cached_property
    def _known_targets(self) -> list[Target]:
        return [self.renderer.target(one, self._pilots) for one in self.examined.usable]

    def _refuse_the_known_speaker(self, simulated: SimulatedPopulation) -> None:
        """As one of their own impostors, they would turn the ratio toward a different speaker."""
        agreement, known = self.examined.screen.agreement, self.examined.known_features
        llrs = defaultdict(list)
        for take in simulated.takes:
            for one in take.profiles:
                llrs[take.analysed.labels.speaker].append(agreement(known, one.features))
        for speaker in (name for name, own in llrs.items() if np.mean(own) > _LIKE_THE_KNOWN):
            raise InputError(
                "bad_population",
                f"{self.case.population}: its speaker {speaker!r} sounds like the known speaker, "
                "who must not be in the population; take them out",
            )

    def _without_ratio(self, exhibit: Exhibit, outcome: Outcome, flags: list[Flag]) -> list[Work]:
        return [
            Work(Finding(exhibit.id, one.name, unusual_settings(one), bool(number), outcome, flags))
            for number, one in enumerate(self.recipes)
        ]

    def _typical_voices(
        self, exhibit: Exhibit, measures: Sequence[Measure]
    ) -> tuple[list[str], list[Flag]]:
        """The questioned voices that can be given a ratio, and flags for whatever is unlike.

        One unlike voice among others, such as a woman on a call between men, is left out,
        unless it sounds like the known speaker.
        """
        outside = [one for one in measures if one.is_outside]
        unlike = {one.voice for one in outside if one.exhibit == exhibit.id}
        agreement, known = self.examined.screen.agreement, self.examined.known_features
        is_decisive = (
            any(one.exhibit != exhibit.id for one in outside)
            or len(unlike) == len(exhibit.used)
            or any(
                agreement(known, features) > 0
                for name, features in zip(exhibit.speech, exhibit.features, strict=True)
                if name in unlike
            )
        )
        if not is_decisive:
            flags = [Flag("unlike_voice", f"{exhibit.id}, {name}") for name in sorted(unlike)]
            return [name for name in exhibit.speech if name not in unlike], flags
        signs = {(one.trait, one.exhibit): np.sign(one.value - one.high) for one in outside}
        return [], [
            Flag(f"other_{trait}", name, float(sign)) for (trait, name), sign in signs.items()
        ]

    def _conclude(
        self,
        finding: Finding,
        recipe: AnyRecipe,
        simulated: SimulatedPopulation,
        sides: Mapping[str, int],
        simulations: list[Simulation],
        exhibit: Exhibit,
    ) -> Work:
        """Validate a method, and give its ratio unless that is poor or does not cover the case."""
        try:
            each, tested = validate_voices(recipe, simulated, sides, self.compute.threads)
        except InputError as error:
            self.renderer.warn(f"{finding.method}: {error}")
            return Work(replace(finding, flags=[*finding.flags, Flag("no_validation")]))
        validation = figures_of(tested, len(sides), simulations)
        finding, is_valid = with_validation(finding, validation)
        systems = {name: system for name, (system, _) in each.items()}

        def flagged(code: str, outcome: Outcome = "not_validated") -> Work:
            return Work(
                replace(finding, outcome=outcome, flags=[*finding.flags, Flag(code)]),
                tested,
                systems,
            )

        if not is_valid:
            return Work(finding, tested, systems)
        try:
            answer = compare_speech(systems, validation, self.examined.known_speech, exhibit.speech)
        except InputError:
            return flagged("method_refuses", "unsuitable")
        if answer.trust < _LEAST_TRUST:
            return flagged("outside_validation")
        finding = replace(
            with_ratio(self.case, finding, tested, *answer[:3]),
            flags=finding.flags + [Flag("weakened")] * (answer.trust < _NOTABLE_DOUBT),
            voices=answer.voices,
            by_voice=[
                _voice_finding(name, llr, exhibit.speech[name], each[name][1])
                for name, llr in answer.voices.items()
            ],
        )
        return Work(finding, tested, systems)

    def _unless_disguised(self, exhibit: Exhibit, work: list[Work]) -> list[Work]:
        """Withdraw support for a different speaker if a shift of pitch or speed explains it."""
        if not any(one.finding.llr is not None and one.finding.llr < 0 for one in work):
            return work
        screen, known = self.examined.screen, self.examined.known_features
        self.progress("Testing for disguise", 0, 1)
        voices = zip(exhibit.speech.values(), exhibit.features, strict=True)
        shift = explaining_shift(screen, known, [*voices], self.compute.threads)
        return [one._replace(finding=_tested_for_disguise(one.finding, shift)) for one in work]


def _tested_for_disguise(finding: Finding, shift: float | None) -> Finding:
    if finding.llr is None or finding.llr >= 0:
        return finding
    if shift is None:
        return replace(finding, flags=[*finding.flags, Flag("no_shift")])
    facts = finding.questioned, finding.method, finding.settings, finding.is_second_opinion
    flags = [*finding.flags, Flag("disguise", finding.questioned, shift)]
    return Finding(*facts, "not_validated", flags, validation=finding.validation)


def _voice_finding(name: str, llr: float, speech: Speech, tested: Tested) -> VoiceFinding:
    trials, llrs, _ = tested.held_out
    cost = cllr(llrs[trials.is_target], llrs[~trials.is_target])
    return VoiceFinding(name, speech.condition.speech_seconds, llr, two_figures(llr), cost)
