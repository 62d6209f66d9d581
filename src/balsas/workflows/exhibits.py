"""The recordings of one comparison, analysed, with the facts that a result gives about them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from balsas.audio.decoding import read_talker
from balsas.audio.joining import join_clips
from balsas.audio.parts import frames_of, intervals_of
from balsas.audio.recording import Recording, survey
from balsas.audio.source import SampleSource, Source
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.refusals import naming
from balsas.core.speech import FRAME_RATE, RATE, Condition, Interval
from balsas.core.words import Words, spell
from balsas.system.analyser import Voice
from balsas.system.base import System
from balsas.workflows.roles import Listening, Role
from balsas.workflows.selection import Found
from balsas.workflows.voices import one_person, one_take

_LONGEST_DIGIT_FILE = 30  # seconds, with the silence around it
_FAINTEST_DIGIT_SECONDS = 0.05


@dataclass(frozen=True)
class File:
    name: str
    sha256: str
    span: Interval  # within the recording that was analysed
    words: Words = ()


@dataclass(frozen=True)
class Analysed:
    """One recording: a file, or several files of single digits."""

    recording: Recording
    files: list[File]
    found: list[Found]
    voices: list[Voice]
    warnings: list[str]

    @property
    def content(self) -> str:
        return "".join(file.sha256 for file in self.files)

    def facts(self, file: File, condition: Condition) -> dict[str, Any]:
        if len(self.files) > 1:
            condition = replace(condition, speech_seconds=self.spoken_seconds(file.span))
        measures = {name: round(value, 2) for name, value in asdict(condition).items()}
        seconds = round(file.span[1] - file.span[0], 3)
        return {"path": file.name, "sha256": file.sha256, "seconds": seconds, **measures}

    def spoken_seconds(self, span: Interval) -> float:
        return sum(end - start for start, end in self.spoken(span))

    def spoken(self, span: Interval) -> list[Interval]:
        """Within `span` and from its start, with time that the channels share counted once."""
        spans = np.array([one for found in self.found for one in found.speech.intervals])
        within = frames_of((spans - span[0]).tolist(), round((span[1] - span[0]) * FRAME_RATE))
        return intervals_of(within)


def known_jobs(
    system: System, known: Sequence[tuple[Source, Role]]
) -> list[Callable[[], Analysed]]:
    """One for each recording, except that files of single digits share one."""
    digits = [(source, role.words) for source, role in known if role.is_digit]
    if len(digits) < 2:
        return [partial(analyse_file, system, source, role) for source, role in known]
    rest = [(source, role) for source, role in known if not role.is_digit]
    return [partial(analyse_digits, system, digits), *known_jobs(system, rest)]


def known_person(system: System, known: Sequence[Analysed]) -> tuple[list[Voice], str, Voice]:
    """Each recording as one take, a name for them in messages, and their one voice."""
    takes = [one_take(item.recording.name, item.found, item.voices, system) for item in known]
    # By content, so that neither a repeated file nor the order of the files matters.
    distinct = {
        (item.content, item.found[0].speech.intervals): (item.recording.name, take)
        for item, take in zip(known, takes, strict=True)
    }
    named = [distinct[key] for key in sorted(distinct)]
    for name, take in named if len(named) > 1 else ():
        with naming(name):  # while it is still clear which take cannot be enrolled
            system.enrol(take)
    return takes, named[0][0], one_person(named, system)


def analyse_file(system: System, source: Source, role: Role) -> Analysed:
    listener = Listening(system, survey(source, system.detector.expecting(role.words)))
    file = File(source.name, source.sha256(), (0.0, listener.recording.seconds), role.words)
    return Analysed(listener.recording, [file], *listener.voices(role))


def analyse_digits(system: System, digits: Sequence[tuple[Source, Words]]) -> Analysed:
    """One digit is too little to analyse, so files of single digits are heard as one recording."""
    distinct = {(words, source.sha256()): source for source, words in digits}
    keys = sorted(distinct)
    clips = [read_digit(distinct[key], key[0]) for key in keys]
    samples, spans = join_clips(clips)
    files = [
        File(distinct[words, sha256].name, sha256, span, words)
        for (words, sha256), span in zip(keys, spans, strict=True)
    ]
    joined = SampleSource(f"{files[0].name} and the other digits", samples[:, None], RATE)
    words = tuple(word for said, _ in keys for word in said)
    return replace(analyse_file(system, joined, Role(True, words)), files=files)


def read_digit(source: Source, words: Words) -> Array:
    clip = read_talker(source, 0, _LONGEST_DIGIT_FILE + 1)
    if len(clip) > _LONGEST_DIGIT_FILE * RATE:
        raise InputError("free_text", f"{source.name}: too long to say only {spell(words)}")
    if len(clip) < _FAINTEST_DIGIT_SECONDS * RATE or not clip.std():
        raise InputError("no_speech", f"{source.name}: no sound to take {spell(words)} from")
    return clip
