"""Which of a recording's voices the user, or the evidence, points to."""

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
    """What the user says about one side's recording."""

    channel: int | None = None
    speaker: str | None = None
    labels: Labels | None = None


def choose(
    channel: int | None, speaker: object, labels: PathLike | None, recordings: Iterable[str] = ()
) -> Choice:
    """`recordings` names all those that the same label file is given for."""
    read = None if labels is None else Labels.read(labels, recordings)
    return Choice(channel, None if speaker is None else str(speaker), read)


def by_number(recording: Recording, voices: list[Voice], speaker: str) -> Voice:
    for found in voices:
        if found.name == voice_name(speaker):
            return found
    message = f"{recording.name}: has no voice {speaker!r}, only {_listing(voices)}"
    raise UsageError("bad_speaker", message)


def main_voices(
    recording: Recording, voices: list[Voice], side: str
) -> tuple[list[Voice], list[AudioFinding]]:
    """The longest voice of each channel, unless another one there is too long to ignore."""
    mains = {found.speech.channel: found for found in sorted(voices, key=lambda one: one.seconds)}
    others = [found for found in voices if found is not mains[found.speech.channel]]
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
    """Those that can be compared, if there are any."""
    if not (usable := [found for found in voices if found.seconds >= MIN_SPEECH_SECONDS]):
        message = f"{recording.name}: under {MIN_SPEECH_SECONDS} s of speech {where}"
        raise InputError("too_short" if voices else "no_speech", message)
    return usable


def several(cause: str, options: str, voices: Sequence[Voice]) -> InputError:
    return InputError("several_voices", f"{cause}; choose one with {options}: {_listing(voices)}")


def _listing(voices: Sequence[Voice]) -> str:
    return ", ".join(
        [*map(str, voices[:_LISTED_VOICES]), *["..."] * (len(voices) > _LISTED_VOICES)]
    )
