"""The population's recordings, brought to the conditions and lengths of the exhibits."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import pairwise

import numpy as np

from balsas.audio.detector import VoiceActivityDetector
from balsas.audio.parts import part_of
from balsas.audio.recording import read_recording
from balsas.audio.source import SampleSource
from balsas.case.exhibits import Exhibit
from balsas.core.arrays import Array
from balsas.core.parallel import map_in_order
from balsas.core.speech import FRAME_RATE, RATE, Condition, Speech
from balsas.simulation.matching import MatchedChain
from balsas.simulation.processing import parse_step
from balsas.training.takes import Session, generator_for, read_session

_GROSS = 1.2  # seconds of recording for each second of speech
_MOST_SECONDS = {True: 90.0, False: 60.0}  # known, and questioned; more changes little
_FILL_SECONDS, _MOST_PROBES = 22, 5  # of questioned takes in a session
_ONE_LENGTH = 1.3  # the greatest factor between voices that share a validation
_PILOTS, _PILOT_SECONDS = 8, 8
_LEAST_SECONDS = 0.5


@dataclass(frozen=True)
class Target:
    """An exhibit's condition, and the simulated channel that matches it.

    Its voices are simulated at the net `lengths`, longest first. Voices of nearly one length
    share one, and `sides` says which each voice has.
    """

    exhibit: Exhibit
    match: MatchedChain
    lengths: list[float]
    sides: list[int]


@dataclass(frozen=True)
class Rendered:
    known: list[Speech]  # a part for each known exhibit, or none
    questioned: list[list[Speech]]  # at each length


@dataclass(frozen=True)
class Renderer:
    """Passes the population's speech through simulated channels that match the exhibits."""

    detector: VoiceActivityDetector
    noises: Sequence[Array]
    warn: Callable[[str], None]
    threads: int

    def pilots(self, sessions: Sequence[Session]) -> list[Array]:
        """Read a few short clips of the population, on which to tune a simulated channel."""
        some = sessions[:: max(len(sessions) // _PILOTS, 1)][:_PILOTS]
        return [clip for one in some if len(clip := self._read(one, _PILOT_SECONDS))]

    def target(self, exhibit: Exhibit, pilots: Sequence[Array]) -> Target:
        """Tune a simulated channel until the `pilots` come out in the exhibit's condition."""

        def measure(match: MatchedChain) -> Condition | None:
            def simulate(number: int) -> Speech | None:
                return self._simulate(pilots[number], match, np.random.default_rng(number), np.inf)

            simulated = [
                one for one in map_in_order(simulate, range(len(pilots)), self.threads) if one
            ]
            return median_condition([one.condition for one in simulated]) if simulated else None

        track, codec = exhibit.recording.tracks[0], exhibit.entry.codec
        guess = MatchedChain.guess(
            exhibit.condition,
            codec.casefold() if codec else track.codec,
            track.rate,
            0 if codec else track.bit_rate // track.channels,
            is_clipped=exhibit.is_clipped,
        )
        steps = tuple(map(parse_step, exhibit.entry.processing))
        match = replace(guess, processing=steps).tuned(exhibit.condition, measure)
        return Target(exhibit, match, *_group_lengths(exhibit))

    def render(self, session: Session, known: Sequence[Target], questioned: Target) -> Rendered:
        """Cut a session into known and questioned takes, in the exhibits' conditions.

        The two sides overlap, which is harmless: one session's takes never meet in a trial.
        """
        parts = np.array([target.lengths[0] for target in known])
        parts *= min(1, _MOST_SECONDS[True] / parts.sum())
        rng, fill = generator_for(session, 0), _FILL_SECONDS / len(questioned.lengths)
        probes = [
            np.full(int(np.clip(fill // length, 1, _MOST_PROBES)), length)
            for length in np.minimum(questioned.lengths, _MOST_SECONDS[False])
        ]
        samples = self._read(session, _GROSS * max(own.sum() for own in (parts, *probes)) + 1)

        def cut(lengths: Array, matches: Sequence[MatchedChain], squeeze: bool) -> list[Speech]:
            edges = np.r_[0, np.cumsum(lengths)] * _GROSS * RATE
            edges *= min(1, len(samples) / edges[-1 if squeeze else 1])
            simulated = (
                self._simulate(samples[int(start) : int(end)], match, rng, seconds)
                for (start, end), match, seconds in zip(
                    pairwise(edges), matches, lengths, strict=True
                )
                if end <= len(samples) + 1
            )
            return [speech for speech in simulated if speech]

        whole = cut(parts, [target.match for target in known], squeeze=True)
        others = [cut(own, [questioned.match] * len(own), squeeze=False) for own in probes]
        return Rendered(whole if len(whole) == len(known) else [], others)

    def _read(self, session: Session, seconds: float) -> Array:
        return np.concatenate([np.zeros(0, np.float32), *read_session(session, self.warn, seconds)])

    def _simulate(
        self, samples: Array, match: MatchedChain, rng: np.random.Generator, seconds: float
    ) -> Speech | None:
        """Pass samples through a channel, and return up to `seconds` of net speech, or None."""
        if len(samples) < _LEAST_SECONDS * RATE:
            return None
        source = SampleSource("take", match.apply(samples, self.noises, rng)[:, None], RATE)
        speech = next(iter(read_recording(source, self.detector).distinct), None)
        if speech is None or speech.condition.speech_seconds < min(_LEAST_SECONDS, seconds):
            return None
        if speech.condition.speech_seconds <= seconds:
            return speech
        return part_of(speech, [(0, float(speech.times(np.array(seconds * FRAME_RATE))))])


def _group_lengths(exhibit: Exhibit) -> tuple[list[float], list[int]]:
    """The lengths at which to simulate an exhibit's voices, and the number of each voice's."""
    seconds = np.array([voice.seconds for voice in exhibit.used])
    counted, sides = np.minimum(seconds, _MOST_SECONDS[False]), np.full(len(seconds), -1)
    while (is_left := sides < 0).any():
        sides[is_left & (counted * _ONE_LENGTH >= counted[is_left].max())] = sides.max() + 1
    return [float(seconds[sides == side].mean()) for side in range(sides.max() + 1)], sides.tolist()


def median_condition(conditions: Sequence[Condition]) -> Condition:
    return Condition(*np.median([astuple(one) for one in conditions], axis=0).tolist())
