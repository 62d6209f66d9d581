"""Selecting among a recording's voices, by the user's choice or by their lengths."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from balsas.audio.recording import Recording
from balsas.core.errors import InputError, UsageError
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import MIN_SPEECH_SECONDS
from balsas.diarization.voice import Voice
from balsas.formats.files import PathLike
from balsas.pipeline.labelled import Labels, voice_name

_SEVERAL_SECONDS = 3.0
# Of the main voice's speech, from which it is unclear which one is meant: for a voice that may be
# the same person's, and for one that is not.
_RIVAL_SHARES = 0.5, 0.15
_LISTED_VOICES = 25


@dataclass(frozen=True)
class Choice:
    """The channel, speaker and labels by which the user selects speech in a recording."""

    channel: int | None = None
    speaker: str | None = None
    labels: Labels | None = None


def choose(
    channel: int | None, speaker: object, labels: PathLike | None, recordings: Iterable[str] = ()
) -> Choice:
    """Build a `Choice`, reading its label file. `recordings` names all that the file is for."""
    read = None if labels is None else Labels.read(labels, recordings)
    return Choice(channel, None if speaker is None else str(speaker), read)


def by_number(recording: Recording, voices: list[Voice], speaker: str) -> Voice:
    for voice in voices:
        if voice.name == voice_name(speaker):
            return voice
    message = f"{recording.name}: has no voice {speaker!r}, only {_listing(voices)}"
    raise UsageError("bad_speaker", message)


def main_voices(
    recording: Recording, voices: list[Voice], side: str
) -> tuple[list[Voice], list[AudioFinding]]:
    """Return the longest voice of each channel, and a finding for each other voice.

    Raises InputError if another voice is too long to ignore.
    """
    mains = {voice.speech.channel: voice for voice in sorted(voices, key=lambda one: one.seconds)}
    others = [voice for voice in voices if voice is not mains[voice.speech.channel]]
    for other in others:
        main = mains[other.speech.channel]
        if other.seconds >= min(
            _SEVERAL_SECONDS, _RIVAL_SHARES[other.is_clearly_other] * main.seconds
        ):
            options = f"--{side}-speaker or --{side}-labels"
            raise several(f"{recording.name}: holds more than one voice", options, voices)
    findings = [other.finding(Code.OTHER_VOICE, recording) for other in others]
    return [mains[channel] for channel in sorted(mains)], findings


def long_enough(recording: Recording, voices: Sequence[Voice], where: str) -> list[Voice]:
    """Return the voices that have enough speech to compare. Raises InputError if none has."""
    if not (usable := [voice for voice in voices if voice.seconds >= MIN_SPEECH_SECONDS]):
        message = f"{recording.name}: under {MIN_SPEECH_SECONDS} s of speech {where}"
        raise InputError("too_short" if voices else "no_speech", message)
    return usable


def several(cause: str, options: str, voices: Sequence[Voice]) -> InputError:
    """Build the error that asks the user to choose one of several voices."""
    return InputError("several_voices", f"{cause}; choose one with {options}: {_listing(voices)}")


def _listing(voices: Sequence[Voice]) -> str:
    return ", ".join(
        [*map(str, voices[:_LISTED_VOICES]), *["..."] * (len(voices) > _LISTED_VOICES)]
    )
