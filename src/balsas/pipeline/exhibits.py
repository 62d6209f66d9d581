"""The recordings of one comparison, analysed, with the facts that a result gives about them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from balsas.audio.decoding import read_main_channel
from balsas.audio.fingerprint import Fingerprint
from balsas.audio.joining import join_clips
from balsas.audio.parts import frames_of, intervals_of
from balsas.audio.recording import Recording, read_recording
from balsas.audio.source import SampleSource, Source
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.refusals import naming
from balsas.core.speech import FRAME_RATE, RATE, Condition, Interval
from balsas.core.words import Words, spell
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.selector import Selection, VoiceSelector
from balsas.pipeline.sharing import Shared
from balsas.pipeline.voices import check_one_person, one_take
from balsas.system.base import System
from balsas.system.voiceprint import VoiceFeatures

_LONGEST_DIGIT_FILE = 30  # seconds, with the silence around it
_FAINTEST_DIGIT_SECONDS = 0.05


@dataclass(frozen=True)
class File:
    name: str
    sha256: str
    span: Interval  # within the recording that was analysed
    words: Words = ()


@dataclass(frozen=True)
class Opened:
    """A decoded recording with its speech detected: a file, or several files of single digits."""

    selector: VoiceSelector
    role: Role
    files: list[File]
    fingerprint: Fingerprint

    @classmethod
    def of(cls, system: System, recording: Recording, role: Role, sha256: str) -> "Opened":
        selector = VoiceSelector(system, recording)
        file = File(recording.name, sha256, (0.0, recording.seconds), role.words)
        return cls(selector, role, [file], selector.fingerprint(role))

    @property
    def name(self) -> str:
        return self.selector.recording.name

    @property
    def content(self) -> str:
        """The hashes of its files, joined, which identify its audio."""
        return "".join(file.sha256 for file in self.files)

    def analyse(self, shared: Shared | None = None) -> "Analysed":
        """Diarize it, select its voices and extract their features, without the `shared` audio."""
        return Analysed(**vars(self.selector.select(self.role, shared or Shared())), opened=self)


@dataclass(frozen=True)
class Analysed(Selection):
    """A recording's selected voices and their features, with the recording itself."""

    opened: Opened

    @property
    def name(self) -> str:
        return self.opened.name

    @property
    def files(self) -> list[File]:
        return self.opened.files

    def facts(self, file: File, condition: Condition) -> dict[str, Any]:
        """Return one file's path, hash, length and quality measures, as a result gives them."""
        if len(self.files) > 1:
            condition = replace(condition, speech_seconds=self.spoken_seconds(file.span))
        measures = {name: round(value, 2) for name, value in asdict(condition).items()}
        seconds = round(file.span[1] - file.span[0], 3)
        return {"path": file.name, "sha256": file.sha256, "seconds": seconds, **measures}

    def spoken_seconds(self, span: Interval) -> float:
        return sum(end - start for start, end in self.spoken(span))

    def spoken(self, span: Interval) -> list[Interval]:
        """Return the speech intervals within `span`, timed from its start, with channels merged."""
        spans = np.array([one for voice in self.voices for one in voice.speech.intervals])
        within = frames_of((spans - span[0]).tolist(), round((span[1] - span[0]) * FRAME_RATE))
        return intervals_of(within)


def known_jobs(system: System, known: Sequence[tuple[Source, Role]]) -> list[Callable[[], Opened]]:
    """Return a job that opens each known recording. Files of single digits share one job."""
    digits = [(source, role.words) for source, role in known if role.is_digit]
    if len(digits) < 2:
        return [partial(open_file, system, source, role) for source, role in known]
    rest = [(source, role) for source, role in known if not role.is_digit]
    return [partial(open_digits, system, digits), *known_jobs(system, rest)]


def known_person(
    system: System, known: Sequence[Analysed], *, force: bool
) -> tuple[list[VoiceFeatures], str, VoiceFeatures]:
    """Pool known recordings into one person's features.

    Returns each recording's features, a name for them in messages, and the pooled features. With
    `force`, the recordings need not sound like one person.
    """
    takes = [one_take(item.name, item.voices, item.features, system) for item in known]
    # By content, so that neither a repeated file nor the order of the files matters.
    distinct = {
        (item.opened.content, item.voices[0].speech.intervals): (item.name, item.voices[0], take)
        for item, take in zip(known, takes, strict=True)
    }
    names, voices, features = zip(*(distinct[key] for key in sorted(distinct)), strict=True)
    for name, take in zip(names, features, strict=True) if len(names) > 1 else ():
        with naming(name):  # while it is still clear which take cannot be enrolled
            system.enrol(take)
    if not force:
        check_one_person(names, voices, features, system)
    return takes, names[0], system.pool(features)


def open_file(system: System, source: Source, role: Role) -> Opened:
    recording = read_recording(source, system.detector.expecting(role.words))
    return Opened.of(system, recording, role, source.sha256())


def open_digits(system: System, digits: Sequence[tuple[Source, Words]]) -> Opened:
    """Join files of single digits into one recording, since one digit is too little to analyse."""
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
    return replace(open_file(system, joined, Role(Part.KNOWN, words)), files=files)


def read_digit(source: Source, words: Words) -> Array:
    clip = read_main_channel(source, 0, _LONGEST_DIGIT_FILE + 1)
    if len(clip) > _LONGEST_DIGIT_FILE * RATE:
        raise InputError("free_text", f"{source.name}: too long to say only {spell(words)}")
    if len(clip) < _FAINTEST_DIGIT_SECONDS * RATE or not clip.std():
        raise InputError("no_speech", f"{source.name}: no sound to take {spell(words)} from")
    return clip
