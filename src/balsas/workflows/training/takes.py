"""A population's sessions as takes of many lengths, in simulated conditions."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from balsas.audio.decoding import read_talker
from balsas.audio.detector import Detector
from balsas.audio.joining import join_clips
from balsas.audio.recording import survey
from balsas.audio.source import SampleSource, as_source
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.speech import MIN_SPEECH_SECONDS, RATE, Speech
from balsas.core.words import Words, parse_words
from balsas.formats.population import Utterance
from balsas.simulation.chain import draw_chain, draw_noise, render
from balsas.simulation.oddities import ODDITIES

_SESSION_SECONDS = 180  # more of one occasion adds little
_TAKE_SECONDS = (0.8, 2.2, 6.0, 14.0, 45.0)  # each span between these is equally likely
_SIMULATED = 0.75
_ODD_SECONDS = 10
_ODD_SIMULATED = 0.3
_MOST_UTTERANCES, _PROMPT_UTTERANCES, _MOST_ROUNDS = 40, 7, 3
_PAUSE_SECONDS = (0.03, 0.3)


class Made(NamedTuple):
    number: int
    speech: Speech
    simulated: bool
    oddity: str = ""
    words: Words = ()


@dataclass(frozen=True)
class Session:
    """One speaker on one occasion."""

    speaker: str
    name: str
    sex: str
    utterances: tuple[Utterance, ...]


def group_sessions(utterances: Iterable[Utterance]) -> list[Session]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.speaker, utterance.session or str(utterance.path)].append(utterance)
    return [
        Session(speaker, name, group[0].sex, tuple(group))
        for (speaker, name), group in sorted(groups.items())
    ]


@dataclass(frozen=True)
class Studio:
    """Makes takes. The same session always gives the same ones."""

    detector: Detector
    noises: Sequence[Array]
    simulate: bool
    warn: Callable[[str], None]

    def takes(
        self, session: Session, numbers: Iterable[int], oddities: Mapping[int, str] | None = None
    ) -> Iterator[Made]:
        """The session's takes with these numbers. Some keep too little speech to count."""
        samples = np.concatenate([np.zeros(0, np.float32), *read_session(session, self.warn)])
        if len(samples) < MIN_SPEECH_SECONDS * RATE:
            return
        for number, oddity in [*((number, "") for number in numbers), *(oddities or {}).items()]:
            rng = generator_for(session, number)
            if oddity:
                take = ODDITIES[oddity](samples[: _ODD_SECONDS * RATE], rng)
            else:
                take = _excerpt(samples, rng)
            for speech, simulated in self._record(
                take, _ODD_SIMULATED if oddity else _SIMULATED, rng
            ):
                yield Made(number, speech, simulated, oddity)

    def spoken_takes(self, session: Session, numbers: Iterable[int]) -> Iterator[Made]:
        """Takes whose words are known. Even ones enrol each text one to three times."""
        said = [
            (clip, parse_words(utterance.text))
            for utterance in session.utterances[:_MOST_UTTERANCES]
            for clip in read_session(replace(session, utterances=(utterance,)), self.warn)
        ]
        for number in numbers if said else ():
            rng = generator_for(session, number)
            drawn = [said[index] for index in rng.permutation(len(said))]
            if number % 2:
                chosen = drawn[: rng.integers(1, _PROMPT_UTTERANCES + 1)]
            else:
                seen = [text for _, text in drawn]
                rounds = 1 + number // 2 % _MOST_ROUNDS
                chosen = [one for i, one in enumerate(drawn) if seen[:i].count(one[1]) < rounds]
            clips, texts = zip(*chosen, strict=True)
            take, _ = join_clips(clips, pause=int(rng.uniform(*_PAUSE_SECONDS) * RATE))
            words: Words = sum(texts, ())
            expectant = replace(self, detector=self.detector.expecting(words))
            for speech, simulated in expectant._record(take, _SIMULATED, rng):
                yield Made(number, speech, simulated, words=words)

    def _record(
        self, take: Array, simulated_share: float, rng: np.random.Generator
    ) -> Iterator[tuple[Speech, bool]]:
        if simulated := self.simulate and rng.random() < simulated_share:
            noise = draw_noise(len(take), self.noises, rng)
            take = render(take, noise, draw_chain(rng), rng).samples
        for speech in survey(SampleSource("take", take[:, None], RATE), self.detector).distinct:
            if speech.condition.speech_seconds >= MIN_SPEECH_SECONDS:
                yield speech, simulated


def generator_for(session: Session, number: int) -> np.random.Generator:
    seed = zlib.crc32(f"{session.speaker}/{session.name}".encode(errors="replace"))
    return np.random.default_rng([seed, number])


def _excerpt(samples: Array, rng: np.random.Generator) -> Array:
    grid = np.linspace(0, 1, len(_TAKE_SECONDS))
    seconds = math.exp(np.interp(rng.random(), grid, np.log(_TAKE_SECONDS)))
    length = min(int(seconds * RATE), len(samples))
    return samples[int(rng.integers(len(samples) - length + 1)) :][:length]


def read_session(
    session: Session, warn: Callable[[str], None], seconds: float = _SESSION_SECONDS
) -> list[Array]:
    """The samples of its first utterances. Those that cannot be read are reported and skipped."""
    clips, room = [], float(min(seconds, _SESSION_SECONDS))
    for utterance in session.utterances:
        end = min(utterance.end, utterance.start + room)
        try:
            clips.append(read_talker(as_source(utterance.path), utterance.start, end))
        except InputError as error:
            warn(str(error))
            continue
        room -= len(clips[-1]) / RATE
        if room < 1:
            break
    return clips
