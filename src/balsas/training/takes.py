"""Cutting a population's sessions into takes of many lengths, in simulated conditions."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from balsas.audio.decoding import read_main_channel
from balsas.audio.detector import VoiceActivityDetector
from balsas.audio.joining import join_clips
from balsas.audio.recording import read_recording
from balsas.audio.source import SampleSource, as_source
from balsas.backend.takes import Distortion, LabelledTake
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.speech import MIN_SPEECH_SECONDS, RATE, Speech
from balsas.core.words import Words, parse_words
from balsas.formats.population import Utterance
from balsas.simulation.chain import Surroundings, draw_chain, draw_noise, render
from balsas.simulation.distortions import distort

_SESSION_SECONDS = 180  # more of one occasion adds little
_TAKE_SECONDS = (0.8, 2.2, 6.0, 14.0, 45.0)
_RENDERINGS = 3  # of each excerpt; one of them is as recorded
_DISTORTED_SECONDS = (3.0, 7.0, 20.0)
_SIMULATED_BEFORE_DISTORTION, _SIMULATED_PROMPTS = 0.3, 0.75
_MOST_UTTERANCES, _PROMPT_UTTERANCES, _MOST_ROUNDS = 40, 7, 3
_PAUSE_SECONDS = (0.03, 0.3)


class Made(NamedTuple):
    """A training take: its number within the session, its speech and its labels."""

    number: int
    speech: Speech
    labels: LabelledTake  # without features


@dataclass(frozen=True)
class Session:
    """One speaker on one occasion."""

    speaker: str
    name: str
    sex: str
    utterances: tuple[Utterance, ...]
    is_private: bool = False  # it may shape pooled statistics, but no voiceprint of it is kept

    @property
    def group(self) -> tuple[str, str]:
        """Its population and language, where a manifest gives them."""
        traits = self.utterances[0].traits
        return traits.get("population", "").casefold(), traits.get("language", "").casefold()

    def labels(self, speech: Speech) -> LabelledTake:
        who = self.speaker, self.name, self.sex, *self.group, self.is_private
        return LabelledTake({}, speech.condition, *who)


def group_sessions(utterances: Iterable[Utterance]) -> list[Session]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.speaker, utterance.session or str(utterance.path)].append(utterance)
    return [
        Session(speaker, name, group[0].sex, tuple(group))
        for (speaker, name), group in sorted(groups.items())
    ]


@dataclass(frozen=True)
class Augmenter:
    """Cuts and augments training takes. The same session always gives the same ones."""

    detector: VoiceActivityDetector
    surroundings: Surroundings
    simulate: bool
    warn: Callable[[str], None]

    def takes(
        self, session: Session, numbers: Iterable[int], distortions: Sequence[Distortion] = ()
    ) -> Iterator[Made]:
        """Yield the takes with these numbers, then one for each distortion, numbered −1, −2, ...

        A take that keeps too little speech is skipped.
        """
        samples = np.concatenate([np.zeros(0, np.float32), *read_session(session, self.warn)])
        if len(samples) < MIN_SPEECH_SECONDS * RATE:
            return
        for number in numbers:
            excerpt, rendering = divmod(number, _RENDERINGS if self.simulate else 1)
            rng = generator_for(session, 0, excerpt)
            take = _excerpt(samples, _TAKE_SECONDS, rng)
            if simulated := self.simulate and bool(rendering != rng.integers(_RENDERINGS)):
                take = self._simulated(take, generator_for(session, 1, number))
            for speech in self._speech_in(take):
                labels = replace(session.labels(speech), excerpt=excerpt, simulated=simulated)
                yield Made(number, speech, labels)
        for index, distortion in enumerate(distortions):
            rng = generator_for(session, 2, index)
            take = _excerpt(samples, _DISTORTED_SECONDS, rng)
            if self.simulate and rng.random() < _SIMULATED_BEFORE_DISTORTION:
                take = self._simulated(take, rng)
            for speech in self._speech_in(distort(take, *distortion)):
                labels = replace(session.labels(speech), excerpt=-1 - index, distortion=distortion)
                yield Made(-1 - index, speech, labels)

    def spoken_takes(self, session: Session, numbers: Iterable[int]) -> Iterator[Made]:
        """Yield takes whose words are known.

        An even-numbered one is an enrolment, with each text one to three times; an odd one is a
        short reply.
        """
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
            if simulated := self.simulate and rng.random() < _SIMULATED_PROMPTS:
                take = self._simulated(take, rng)
            for speech in self._speech_in(take, words):
                own = replace(session.labels(speech), excerpt=number, simulated=simulated)
                yield Made(number, speech, replace(own, words=words))

    def _simulated(self, take: Array, rng: np.random.Generator) -> Array:
        noise = draw_noise(len(take), self.surroundings.noises, rng)
        return render(take, noise, draw_chain(rng, self.surroundings.rooms), rng).samples

    def _speech_in(self, take: Array, words: Words = ()) -> list[Speech]:
        recording = read_recording(
            SampleSource("take", take[:, None], RATE), self.detector.expecting(words)
        )
        return [
            one for one in recording.distinct if one.condition.speech_seconds >= MIN_SPEECH_SECONDS
        ]


def generator_for(session: Session, *numbers: int) -> np.random.Generator:
    name = PurePath(session.name).name  # it may be a path, and a population may move
    seed = zlib.crc32(f"{session.speaker}/{name}".encode(errors="replace"))
    return np.random.default_rng([seed, *numbers])


def _excerpt(samples: Array, lengths: Sequence[float], rng: np.random.Generator) -> Array:
    """Cut a random excerpt. Each range between two `lengths`, in seconds, is equally likely."""
    seconds = math.exp(np.interp(rng.random(), np.linspace(0, 1, len(lengths)), np.log(lengths)))
    length = min(int(seconds * RATE), len(samples))
    return samples[int(rng.integers(len(samples) - length + 1)) :][:length]


def read_session(
    session: Session, warn: Callable[[str], None], seconds: float = _SESSION_SECONDS
) -> list[Array]:
    """Read up to `seconds` of a session's utterances, reporting and skipping unreadable ones."""
    clips, room = [], float(min(seconds, _SESSION_SECONDS))
    for utterance in session.utterances:
        end = min(utterance.end, utterance.start + room)
        try:
            clips.append(
                read_main_channel(
                    as_source(utterance.path), utterance.start, end, utterance.channel
                )
            )
        except InputError as error:
            warn(str(error))
            continue
        room -= len(clips[-1]) / RATE
        if room < 1:
            break
    return clips
