"""Scoring a trial list. Each file is analysed once, and again only to leave out shared audio."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from balsas.audio.fingerprint import Fingerprint, Stretch, find_matches
from balsas.audio.recording import read_recording
from balsas.audio.source import Source, as_source
from balsas.core.arrays import Array
from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.findings import AudioFinding, Code
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, tracked
from balsas.core.refusals import naming, score_each
from balsas.core.words import Words
from balsas.pipeline.pairing import Common
from balsas.pipeline.roles import Role
from balsas.pipeline.selector import VoiceSelector
from balsas.pipeline.sharing import Shared
from balsas.pipeline.voices import is_own_speech, one_take, own_speech_error
from balsas.system.base import System
from balsas.system.voiceprint import Probe, Voiceprint

# Shared audio that the quick search misses does harm only where it has raised the ratio.
_THOROUGH_FROM = math.log(10)


class TrialSide(NamedTuple):
    """A file as one side of some trials."""

    path: str
    is_known: bool
    words: Words
    without: tuple[Stretch, ...] = ()


@dataclass
class _AnalysedSide:
    """One side's analysis: an enrolment if known, probes if questioned, and neither if refused."""

    fingerprint: Fingerprint | None = None
    enrolment: Voiceprint | None = None
    probes: list[Probe] = field(default_factory=list)
    refusal: BalsasError | None = None
    own_speech: BalsasError | None = None  # set if the shared audio is the known speaker's
    findings: list[AudioFinding] = field(default_factory=list)


Trials = Mapping[TrialSide, Sequence[int]]  # the rows of each questioned side


@dataclass
class ListScorer:
    system: System
    held: Mapping[str, Source]  # recordings that are not files, by their names
    roles: Mapping[str, Sequence[Role]]
    threads: int
    progress: Progress
    refusals: list[BalsasError] = field(default_factory=list)
    findings: list[AudioFinding] = field(default_factory=list)
    _analysed: dict[TrialSide, _AnalysedSide] = field(default_factory=dict)

    def score(
        self, known: Sequence[tuple[str, Words]], rows_of: Mapping[tuple[str, Words], Sequence[int]]
    ) -> Array:
        """Return each trial's score, or NaN if it is refused.

        `known` has each row's known file and its words; `rows_of` has the rows of each questioned
        file and its words.
        """
        sides = {pair: TrialSide(pair[0], True, pair[1]) for pair in set(known)}
        references = [sides[pair] for pair in known]
        trials = {TrialSide(path, False, words): rows for (path, words), rows in rows_of.items()}
        values, refused = np.full(len(known), np.nan), dict[int, BalsasError]()
        self._analyse([*sides.values(), *trials], "Analysing")
        self._score_trials(references, trials, values, refused)

        again, kept = defaultdict(list), set[TrialSide]()
        found = map_in_order(
            partial(self._in_common, references, values), trials.items(), self.threads
        )
        for (probe, rows), commons in zip(trials.items(), found, strict=True):
            for row, common in commons.items():
                if common.is_one_recording:
                    copy = AudioFinding(
                        Code.SAME_RECORDING, probe.path, subject="a known recording"
                    )
                    self.findings.append(copy)
                else:
                    references[row] = references[row]._replace(
                        without=common.in_reference.stretches
                    )
                    again[probe._replace(without=common.in_probe.stretches)].append(row)
            if any(row not in commons or commons[row].is_one_recording for row in rows):
                kept.add(probe)
        if again:
            self._analyse(
                [*(side for side in references if side.without), *again], "Leaving out shared audio"
            )
            self._score_trials(references, again, values, refused)
            for row in np.flatnonzero(values < 0).tolist():  # as `compare` refuses them
                if error := self._analysed[references[row]].own_speech:
                    values[row], refused[row] = np.nan, error

        for side in sorted({*references, *kept, *again}):
            self.findings += self._analysed[side].findings
            self.refusals += filter(None, [self._analysed[side].refusal])
        self.refusals += refused.values()
        return values

    def _analyse(self, sides: Iterable[TrialSide], task: str) -> None:
        by_path = defaultdict(list)
        for side in sorted(set(sides)):
            by_path[side.path].append(side)
        done = map_in_order(self._analyse_file, by_path.values(), self.threads)
        for analysed in tracked(done, len(by_path), task, self.progress):
            self._analysed |= analysed

    def _analyse_file(self, sides: Sequence[TrialSide]) -> dict[TrialSide, _AnalysedSide]:
        path, system = sides[0].path, self.system
        try:
            detector = system.detector.expecting(self.roles[path][0].words)
            selector = VoiceSelector(
                system, read_recording(as_source(self.held.get(path, path)), detector)
            )
        except InputError as error:
            return dict.fromkeys(sides, _AnalysedSide(refusal=error.with_traceback(None)))
        roles = {(role.is_known, role.words): role for role in self.roles[path]}
        return {side: self._analyse_side(selector, roles[side[1:3]], side) for side in sides}

    def _analyse_side(self, selector: VoiceSelector, role: Role, side: TrialSide) -> _AnalysedSide:
        name, system = selector.recording.name, self.system
        analysed = _AnalysedSide(findings=[*selector.recording.findings])
        try:
            analysed.fingerprint = None if side.without else selector.fingerprint(role)
            shared = Shared(side.without, "the other side of a trial")
            chosen = selector.select(role, shared)
            if role.is_known and is_own_speech(
                selector.recording, shared, chosen.voices[0], system
            ):
                analysed.own_speech = own_speech_error(name, shared)
            take = one_take(name, chosen.voices, chosen.features, system) if role.is_known else None
            with naming(name):
                if take:
                    analysed.enrolment = system.enrol(take)
                else:
                    analysed.probes = [system.prepare(voice) for voice in chosen.features]
            analysed.findings = [one for one in chosen.findings if one.code is not Code.OVERLAP]
        except (InputError, UsageError) as error:
            # A traceback, or the error before, would keep the recording's samples alive.
            analysed.refusal = type(error)(error.code, error.message)
        return analysed

    def _score_trials(
        self,
        references: Sequence[TrialSide],
        trials: Trials,
        values: Array,
        refused: dict[int, BalsasError],
    ) -> None:
        def llrs_of(probes: list[Probe], known: Sequence[Voiceprint]) -> Array:
            llrs = [self.system.score(known, probe).llr for probe in probes]
            return self.system.any_of(np.array(llrs))

        for probe, rows in tracked(trials.items(), len(trials), "Scoring", self.progress):
            values[rows] = np.nan
            for row in rows if probe.without else ():
                refused.pop(row, None)
            if probes := self._analysed[probe].probes:
                known = [self._analysed[references[row]].enrolment for row in rows]
                values[rows], errors = score_each(partial(llrs_of, probes), known)
                for index, error in errors.items():
                    message = f"{probe.path}, against {references[rows[index]].path}: {error}"
                    refused[rows[index]] = InputError(error.code, message)

    def _in_common(
        self, references: Sequence[TrialSide], values: Array, trial: tuple[TrialSide, Sequence[int]]
    ) -> dict[int, Common]:
        """Find the audio that one questioned side shares with its known sides, by trial row."""
        probe, commons = self._analysed[trial[0]].fingerprint, dict[int, Common]()
        held = {
            row: own for row in trial[1] if (own := self._analysed[references[row]].fingerprint)
        }
        for thorough in (False, True) if probe else ():
            assert probe
            rows = [row for row in held if (values[row] > _THOROUGH_FROM) == thorough]
            found = find_matches([held[row] for row in rows], probe, thorough=thorough)
            for row, matches in zip(rows, found, strict=True):
                if matches:
                    commons[row] = Common.of(("", ""), held[row], probe, matches)
        return commons
