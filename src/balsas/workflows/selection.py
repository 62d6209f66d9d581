"""The voices of a recording, and which of them the user or the evidence points to."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from balsas.audio.parts import part_of
from balsas.audio.recording import Recording
from balsas.core.errors import InputError, UsageError
from balsas.core.speech import MIN_SPEECH_SECONDS, Speech
from balsas.core.turns import spell_times
from balsas.diarization.diarizer import Talker
from balsas.formats.files import PathLike
from balsas.formats.labels import Label, read_labels, recording_id

Split = Callable[[Speech], list[Talker]]

_SEVERAL_SECONDS = 3.0
_LISTED_VOICES = 25
_LABEL_SLACK_SECONDS = 1.0
_EVERY_LABEL = "all"


@dataclass(frozen=True)
class Labels:
    path: Path
    labels: list[Label]
    is_shared: bool  # between several recordings, so each must be named in it

    def of(self, recording: Recording) -> list[Label]:
        name = recording_id(recording.name)
        own = [
            label for label in self.labels if label.recording in (name, Path(recording.name).name)
        ]
        if not own and (self.is_shared or len({label.recording for label in self.labels}) > 1):
            message = f"{self.path}: has no labels for the recording {name!r}"
            raise InputError("bad_labels", f"{message}; only RTTM can describe several recordings")
        own = own or self.labels
        if (end := max(label.end for label in own)) > recording.seconds + _LABEL_SLACK_SECONDS:
            message = (
                f"reaches to {end:.1f} s, but {recording.name} lasts {recording.seconds:.1f} s"
            )
            raise InputError("bad_labels", f"{self.path}: {message}")
        return own


@dataclass(frozen=True)
class Choice:
    """What the user says about one side's recording."""

    channel: int | None = None
    speaker: str | None = None
    labels: Labels | None = None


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
    channel: int | None, speaker: object, labels: PathLike | None, *, is_shared: bool = False
) -> Choice:
    read = None if labels is None else Labels(Path(labels), read_labels(Path(labels)), is_shared)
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
    return _picked(recording, _diarized(speech, split), choice.speaker)


def known_voices(
    recording: Recording, split: Split, choice: Choice
) -> tuple[list[Found], list[str]]:
    """The known person's speech in each channel that may hold it, and any warnings."""
    speech = usable_speech(recording, choice.channel)
    if choice.labels:
        labelled = _labelled(recording, speech, choice)
        if len({found.name for found in labelled}) > 1:
            raise _several(
                f"{choice.labels.path}: names several speakers", "--known-speaker", labelled
            )
        return labelled, []
    voices = _diarized(speech, split)
    if choice.speaker:
        return _picked(recording, voices, choice.speaker), []
    if any(found.is_clearly_other and found.seconds >= _SEVERAL_SECONDS for found in voices):
        options = "--known-speaker or --known-labels"
        raise _several(f"{recording.name}: holds more than one voice", options, voices)
    mains = {found.speech.channel: found for found in sorted(voices, key=lambda one: one.seconds)}
    doubtful = [found for found in voices if found is not mains[found.speech.channel]]
    warning = f"{recording.name}: left out of the voiceprint, as perhaps another person: "
    return [mains[channel] for channel in sorted(mains)], [warning + str(one) for one in doubtful]


def several_channels(name: str, voices: Sequence[Found]) -> InputError:
    return _several(f"{name}: its channels may hold different voices", "--known-channel", voices)


def _several(cause: str, options: str, voices: Sequence[Found]) -> InputError:
    return InputError(
        "several_voices", f"{cause}; choose the known one with {options}: {_listing(voices)}"
    )


def _listing(voices: Sequence[Found]) -> str:
    return ", ".join(
        [*map(str, voices[:_LISTED_VOICES]), *["..."] * (len(voices) > _LISTED_VOICES)]
    )


def _diarized(speech: list[Speech], split: Split) -> list[Found]:
    return _long_enough(number_voices([talker for whole in speech for talker in split(whole)]))


def _picked(recording: Recording, voices: list[Found], speaker: str | None) -> list[Found]:
    if speaker is None:
        return voices
    number = speaker.casefold().strip().removeprefix("voice").lstrip("-_ ")
    if not (chosen := [found for found in voices if found.name == f"voice-{number}"]):
        message = f"{recording.name}: has no voice {speaker!r}, only {_listing(voices)}"
        raise UsageError("bad_speaker", message)
    return chosen


def _labelled(recording: Recording, speech: list[Speech], choice: Choice) -> list[Found]:
    """Each labelled speaker's speech in each channel."""
    assert choice.labels
    labels, path = choice.labels.of(recording), choice.labels.path
    groups = _by_speaker(labels)
    if choice.speaker is not None:
        wanted = _plain(choice.speaker)
        chosen = groups.get(wanted) or [label for label in labels if _plain(label.text) == wanted]
        if not (chosen := chosen or (labels if wanted == _EVERY_LABEL else [])):
            names = ", ".join(
                repr(own[0].speaker) for own in list(groups.values())[:_LISTED_VOICES]
            )
            raise UsageError(
                "bad_speaker", f"{path}: has no speaker {choice.speaker!r}, only {names}"
            )
        groups = {wanted: chosen}
    # Most tools write channel 1 whatever they heard.
    by_channel = any(label.channel for label in labels)
    found = []
    for whole in speech:
        here = [label for label in labels if not by_channel or label.channel == whole.channel]
        present = set(here)
        for own in groups.values():
            spans = [(label.start, label.end) for label in own if label in present]
            if part := part_of(whole, spans):
                found.append(Found(choice.speaker or own[0].speaker, part))
    if not (usable := _long_enough(found)):
        message = f"{recording.name}: under {MIN_SPEECH_SECONDS} s of speech where {path} says"
        raise InputError("too_short" if found else "no_speech", message)
    return usable


def _by_speaker(labels: Sequence[Label]) -> dict[str, list[Label]]:
    groups = defaultdict(list)
    for label in labels:
        groups[_plain(label.speaker)].append(label)
    return groups


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _long_enough(voices: list[Found]) -> list[Found]:
    return [found for found in voices if found.seconds >= MIN_SPEECH_SECONDS]
