"""The recordings of one comparison, analysed, with the facts that a result gives about them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from balsas.audio.decoding import read_talker
from balsas.audio.joining import join_clips
from balsas.audio.recording import Recording, survey
from balsas.audio.source import SampleSource, Source
from balsas.core.errors import InputError
from balsas.core.refusals import naming
from balsas.core.speech import RATE, Condition, Interval, Speech
from balsas.core.words import Words, spell
from balsas.system.analyser import Voice
from balsas.system.base import System
from balsas.workflows.voices import usable_speech

_LONGEST_DIGIT_FILE = 30  # seconds, with the silence around it
_FAINTEST_DIGIT_SECONDS = 0.05


@dataclass(frozen=True)
class File:
    name: str
    sha256: str
    span: Interval  # within the recording that was analysed


@dataclass(frozen=True)
class Analysed:
    """One recording: a file, or several files of single digits."""

    recording: Recording
    files: list[File]
    speech: list[Speech]
    voices: dict[int, Voice]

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
        """Within `span`, with time that the channels share counted once."""
        spoken, end = 0.0, span[0]
        for start, stop in sorted(found for speech in self.speech for found in speech.intervals):
            spoken += max(0.0, min(stop, span[1]) - max(start, end))
            end = max(end, stop)
        return spoken


def analyse_file(system: System, source: Source, channel: int | None, words: Words) -> Analysed:
    recording = survey(source, system.detector.expecting(words))
    speech = usable_speech(recording, channel)
    with naming(recording.name):
        voices = {found.channel: system.analyse(found).saying(words) for found in speech}
    file = File(recording.name, source.sha256(), (0.0, recording.seconds))
    return Analysed(recording, [file], speech, voices)


def analyse_digits(system: System, digits: Sequence[tuple[Source, Words]]) -> Analysed:
    """One digit is too little to analyse, so files of single digits are heard as one recording."""
    distinct = {(words, source.sha256()): source for source, words in digits}
    keys = sorted(distinct)
    clips = [read_talker(distinct[key], 0, _LONGEST_DIGIT_FILE + 1) for key in keys]
    samples, spans = join_clips(clips)
    files = [File(distinct[key].name, key[1], span) for key, span in zip(keys, spans, strict=True)]
    for file, (words, _), clip in zip(files, keys, clips, strict=True):
        if len(clip) > _LONGEST_DIGIT_FILE * RATE:
            raise InputError("free_text", f"{file.name}: too long to say only {spell(words)}")
        if len(clip) < _FAINTEST_DIGIT_SECONDS * RATE or not clip.std():
            raise InputError("no_speech", f"{file.name}: no sound to take {spell(words)} from")
    joined = SampleSource(f"{files[0].name} and the other digits", samples[:, None], RATE)
    words = tuple(word for said, _ in keys for word in said)
    return replace(analyse_file(system, joined, None, words), files=files)
