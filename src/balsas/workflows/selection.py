"""The voices of a recording, and which of them the user or the evidence points to."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from balsas.audio.parts import frames_of
from balsas.audio.recording import Recording
from balsas.core.arrays import Array
from balsas.core.errors import InputError, UsageError
from balsas.core.speech import FRAME_RATE, MIN_SPEECH_SECONDS, Speech
from balsas.core.turns import spell_times
from balsas.diarization.diarizer import Talker
from balsas.formats.files import PathLike
from balsas.workflows.labelled import Labels, voice_name

Split = Callable[[Speech], list[Talker]]

_SEVERAL_SECONDS = 3.0
_RIVAL_SHARE = 0.5  # of the main voice's speech, from which it is unclear which one is meant
_SAME_SCENE = 0.75  # the share of their speech that two microphones on one talk have in common
_LISTED_VOICES = 25


@dataclass(frozen=True)
class Choice:
    """What the user says about one side's recording."""

    channel: int | None = None
    speaker: str | None = None
    labels: Labels | None = None
    side: str = "known"  # as its options are spelt, for a message that names them


@dataclass(frozen=True)
class Found:
    name: str
    speech: Speech
    is_clearly_other: bool = False

    @property
    def seconds(self) -> float:
        return self.speech.condition.speech_seconds

    def __str__(self) -> str:
        times = spell_times(self.speech.intervals)
        return f"{self.name} (channel {self.speech.channel}; {self.seconds:.1f} s; at {times})"


def choose(
    channel: int | None, speaker: object, labels: PathLike | None, recordings: Iterable[str] = ()
) -> Choice:
    """`recordings` names all those that the same label file is given for."""
    read = None if labels is None else Labels.read(labels, recordings)
    return Choice(channel, None if speaker is None else str(speaker), read)


def usable_speech(recording: Recording, channel: int | None) -> list[Speech]:
    """The chosen channel, or every distinct one, if it holds enough speech for a number."""
    name, found = recording.name, recording.distinct
    if channel is not None:
        if not 0 <= channel < len(recording.channels):
            last = len(recording.channels) - 1
            raise UsageError("bad_channel", f"{name}: no channel {channel}; it has 0 to {last}")
        name = f"{name}, channel {channel}"
        found = [speech for speech in recording.channels[channel : channel + 1] if speech]
    needed = f"at least {MIN_SPEECH_SECONDS} s of speech are needed"
    if recording.seconds < MIN_SPEECH_SECONDS:
        raise InputError("too_short", f"{name}: only {recording.seconds:.2f} s of audio; {needed}")
    if not found:
        raise InputError(
            "no_speech", f"{name}: no speech found in {recording.seconds:.1f} s of audio"
        )
    longest = max(speech.condition.speech_seconds for speech in found)
    if longest < MIN_SPEECH_SECONDS:
        raise InputError("too_short", f"{name}: only {longest:.2f} s of speech; {needed}")
    return [speech for speech in found if speech.condition.speech_seconds >= MIN_SPEECH_SECONDS]


def separate_scenes(channels: list[Speech]) -> list[Speech]:
    """Of microphones that all hear the same talk, only the clearest: each would repeat it."""
    if len(channels) == 1:
        return channels
    length = round(max(speech.intervals[-1][1] for speech in channels) * FRAME_RATE)
    kept: list[tuple[Speech, Array]] = []
    for speech in sorted(channels, key=lambda one: -one.condition.snr_db):
        own = frames_of(speech.intervals, length)
        if not any((own & other).sum() > _SAME_SCENE * (own | other).sum() for _, other in kept):
            kept.append((speech, own))
    return sorted((speech for speech, _ in kept), key=lambda speech: speech.channel)


def number_voices(talkers: Sequence[Talker]) -> list[Found]:
    return [
        Found(f"voice-{n}", one.speech, one.is_clearly_other) for n, one in enumerate(talkers, 1)
    ]


def questioned_voices(recording: Recording, split: Split, choice: Choice) -> list[Found]:
    """Every voice, or the chosen one. Labels that name no speakers only mark where to listen."""
    speech = usable_speech(recording, choice.channel)
    if choice.labels:
        labelled = _labelled(recording, speech, choice)
        if choice.speaker or any(found.name for found in labelled):
            return labelled
        speech = [found.speech for found in labelled]
    voices = _picked(recording, _diarized(speech, split), choice.speaker)
    return sorted(voices, key=lambda found: found.speech.channel)


def known_voices(
    recording: Recording, split: Split, choice: Choice
) -> tuple[list[Found], list[str]]:
    """The known person's speech in each channel that may hold it, and any warnings."""
    speech = usable_speech(recording, choice.channel)
    if choice.labels:
        labelled = _labelled(recording, speech, choice)
        if len({found.name for found in labelled}) > 1:
            cause = f"{choice.labels.path}: names several speakers"
            raise _several(cause, f"--{choice.side}-speaker", labelled)
        within = _diarized([found.speech for found in labelled], split)
        if any(found.is_clearly_other and found.seconds >= _SEVERAL_SECONDS for found in within):
            cause = f"{recording.name}: what {choice.labels.path} labels holds more than one voice"
            raise _several(cause, "narrower labels", within)
        return labelled, []
    voices = _diarized(speech, split)
    if choice.speaker:
        return _picked(recording, voices, choice.speaker), []
    mains = {found.speech.channel: found for found in sorted(voices, key=lambda one: one.seconds)}
    others = [found for found in voices if found is not mains[found.speech.channel]]
    for other in (found for found in others if found.is_clearly_other):
        if other.seconds >= min(
            _SEVERAL_SECONDS, _RIVAL_SHARE * mains[other.speech.channel].seconds
        ):
            options = f"--{choice.side}-speaker or --{choice.side}-labels"
            raise _several(f"{recording.name}: holds more than one voice", options, voices)
    warning = f"{recording.name}: left out of the voiceprint, as perhaps another person: "
    return [mains[channel] for channel in sorted(mains)], [warning + str(one) for one in others]


def several_channels(name: str, voices: Sequence[Found], side: str) -> InputError:
    return _several(f"{name}: its channels may hold different voices", f"--{side}-channel", voices)


def _several(cause: str, options: str, voices: Sequence[Found]) -> InputError:
    return InputError("several_voices", f"{cause}; choose one with {options}: {_listing(voices)}")


def _listing(voices: Sequence[Found]) -> str:
    return ", ".join(
        [*map(str, voices[:_LISTED_VOICES]), *["..."] * (len(voices) > _LISTED_VOICES)]
    )


def _diarized(speech: list[Speech], split: Split) -> list[Found]:
    """The channels that `diarize` uses come first, so that the numbers agree with its own."""
    first = {scene.channel for scene in separate_scenes(speech)}
    ordered = sorted(speech, key=lambda whole: whole.channel not in first)
    return _long_enough(number_voices([talker for whole in ordered for talker in split(whole)]))


def _picked(recording: Recording, voices: list[Found], speaker: str | None) -> list[Found]:
    if speaker is None:
        return voices
    if not (chosen := [found for found in voices if found.name == voice_name(speaker)]):
        message = f"{recording.name}: has no voice {speaker!r}, only {_listing(voices)}"
        raise UsageError("bad_speaker", message)
    return chosen


def _labelled(recording: Recording, speech: list[Speech], choice: Choice) -> list[Found]:
    assert choice.labels
    found = [Found(*named) for named in choice.labels.speech_of(recording, speech, choice.speaker)]
    if not (usable := _long_enough(found)):
        message = f"under {MIN_SPEECH_SECONDS} s of speech where {choice.labels.path} says"
        raise InputError("too_short" if found else "no_speech", f"{recording.name}: {message}")
    return usable


def _long_enough(voices: list[Found]) -> list[Found]:
    return [found for found in voices if found.seconds >= MIN_SPEECH_SECONDS]
