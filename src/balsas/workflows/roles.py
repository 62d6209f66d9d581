"""A recording heard as a known or a questioned one, with no work done twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from balsas.audio.recording import Recording
from balsas.audio.source import Source
from balsas.core.errors import InputError
from balsas.core.refusals import naming
from balsas.core.settings import one_for_each
from balsas.core.speech import Interval, Speech
from balsas.core.words import Words
from balsas.diarization.diarizer import Talker
from balsas.formats.files import PathLike
from balsas.system.analyser import Voice
from balsas.system.base import System
from balsas.system.diarizers import diarizer_for
from balsas.workflows.selection import Choice, Found, choose, known_voices, questioned_voices

# Once for all known recordings, or once for each.
KnownSpeakers = str | int | Sequence[str | int | None] | None
KnownLabels = PathLike | Sequence[PathLike | None] | None

_Key = tuple[int, tuple[Interval, ...]]


@dataclass(frozen=True)
class Role:
    is_known: bool
    words: Words = ()
    choice: Choice = field(default_factory=Choice)
    each_voice: bool = False  # part a conversation even for a method that could take it whole

    @property
    def is_digit(self) -> bool:
        return len(self.words) == 1 and self.words[0].isdecimal() and self.choice == Choice()


def known_roles(
    sources: Sequence[Source],
    words: Sequence[Words],
    channel: int | None,
    speaker: KnownSpeakers,
    labels: KnownLabels,
) -> list[tuple[Source, Role]]:
    speakers = one_for_each(speaker, len(sources), "--known-speaker")
    files = one_for_each(labels, len(sources), "--known-labels")

    def described_by(file: PathLike | None) -> Iterator[str]:
        return (one.name for one, own in zip(sources, files, strict=True) if own == file)

    return [
        (source, Role(True, said, choose(channel, name, file, described_by(file))))
        for source, said, name, file in zip(sources, words, speakers, files, strict=True)
    ]


@dataclass(frozen=True)
class Listening:
    system: System
    recording: Recording
    _talkers: dict[_Key, list[Talker]] = field(default_factory=dict)
    _voices: dict[_Key, Voice] = field(default_factory=dict)

    def voices(self, role: Role) -> tuple[list[Found], list[Voice], list[str]]:
        """The voices that count in this role, their features, and any warnings."""
        one_voice = all(analyser.recipe.needs.one_voice for analyser in self.system.analysers)
        # A given text is one person's, and cutting it up would lose words.
        parted = not role.words and (
            role.is_known or role.each_voice or one_voice or role.choice.speaker
        )
        split = self._split if parted else lambda speech: [Talker(speech)]
        warnings: list[str] = []
        if role.is_known:
            found, warnings = known_voices(self.recording, split, role.choice)
        else:
            found = questioned_voices(self.recording, split, role.choice)
        warnings += role.choice.labels.doubts(self.recording) if role.choice.labels else []
        analysed, refusals = [], []
        for one in found:
            try:
                analysed.append((one, self._analyse(one.speech).saying(role.words)))
            except InputError as error:
                refusals.append(error)
                warnings.append(f"{error}, so {one} is left out")
        if not analysed:
            raise refusals[0]
        return [one for one, _ in analysed], [voice for _, voice in analysed], warnings

    def _split(self, speech: Speech) -> list[Talker]:
        if (key := (speech.channel, speech.intervals)) not in self._talkers:
            with naming(self.recording.name):
                self._talkers[key] = diarizer_for(self.system).split(speech)
        return self._talkers[key]

    def _analyse(self, speech: Speech) -> Voice:
        if (key := (speech.channel, speech.intervals)) not in self._voices:
            # Speech that proved to be one voice carries what that pass left behind.
            heard = self._talkers.get(key, [])
            with naming(self.recording.name):
                self._voices[key] = self.system.analyse(
                    heard[0].speech if len(heard) == 1 else speech
                )
        return self._voices[key]
