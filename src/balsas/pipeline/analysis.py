"""The one analysis of a recording: its voices, as channels and intervals, and its findings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from balsas.audio.fingerprint import Fingerprint
from balsas.audio.recording import Recording
from balsas.core.errors import InputError, UsageError
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import MIN_SPEECH_SECONDS, Interval, Speech
from balsas.diarization.diarizer import Parting
from balsas.diarization.repeats import without_repeats
from balsas.diarization.voice import Voice

Split = Callable[[Speech, int | None], Parting]


@dataclass(frozen=True)
class Analysis:
    voices: list[Voice]  # by channel, and in the order that they first talk
    findings: list[AudioFinding]
    is_segmented: bool = False  # whether overlaps were looked for
    # By channel, the turns of people who talk only over another voice, and so cannot be compared.
    unnamed: Mapping[int, list[Interval]] = field(default_factory=dict)


def analyse(
    recording: Recording, channels: Sequence[Speech], split: Split, count: int | None = None
) -> Analysis:
    """Diarize the `channels` with `split`, and number the voices. `count` fixes how many."""
    partings = {one.channel: split(one, count if len(channels) == 1 else None) for one in channels}
    voices = [voice for parting in partings.values() for voice in parting.voices]
    if not voices:
        raise InputError("no_speech", "no speech found in which one person talks alone")
    if len(channels) > 1:
        voices = without_repeats(voices, Fingerprint.of(channels))
        voices = _counted(voices, channels, split, count) if count else voices
    with_voices = sorted({voice.speech.channel for voice in voices})
    return Analysis(
        [replace(one, name=f"voice-{n}") for n, one in enumerate(voices, 1)],
        [
            one
            for own in with_voices
            for one in overlap_findings(recording, own, partings[own].overlaps)
        ],
        any(parting.is_segmented for parting in partings.values()),
        {own: partings[own].unnamed for own in with_voices if partings[own].unnamed},
    )


def overlap_findings(
    recording: Recording, channel: int, overlaps: list[Interval] | None
) -> list[AudioFinding]:
    """Report a channel's overlapped speech. `overlaps` is None if it could not be looked for."""
    if overlaps is None:
        return [AudioFinding(Code.OVERLAP_UNCHECKED, recording.name)]
    seconds = round(sum(end - start for start, end in overlaps), 2)
    return [AudioFinding(Code.OVERLAP, recording.name, overlaps, channel, seconds)] * bool(overlaps)


def usable_speech(recording: Recording, channel: int | None) -> list[Speech]:
    """Return the speech of the chosen channel, or of each distinct one that has enough to score.

    Raises InputError if none has enough.
    """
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


def _counted(
    voices: list[Voice], channels: Sequence[Speech], split: Split, count: int
) -> list[Voice]:
    """Bring the voices of several channels to `count`, by diarizing the most crowded one again."""
    by_channel = {
        whole.channel: (own, whole)
        for whole in channels
        if (own := [voice for voice in voices if voice.speech.channel == whole.channel])
    }
    if count <= len(by_channel):  # the rest leaks in from other channels
        return [max(own, key=lambda one: _seconds(one.speech)) for own, _ in by_channel.values()]
    if excess := len(voices) - count:
        own, whole = max(by_channel.values(), key=lambda pair: (len(pair[0]), _seconds(pair[1])))
        by_channel[whole.channel] = split(whole, max(len(own) - excess, 1)).voices, whole
    return [voice for own, _ in by_channel.values() for voice in own]


def _seconds(speech: Speech) -> float:
    return speech.condition.speech_seconds
