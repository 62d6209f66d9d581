"""Which speech of a recording stands for the known person, and which is in question."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from balsas.audio.recording import Recording
from balsas.core.errors import InputError, UsageError
from balsas.core.refusals import naming
from balsas.core.speech import MIN_SPEECH_SECONDS, Speech
from balsas.system.analyser import Voice
from balsas.system.base import System

# Two channels of one recording share a room and an occasion, which flatters any pair of voices.
_SAME_VOICE_LLR = math.log(100)
_OTHER_VOICE_LLR = -math.log(300)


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


def one_take(name: str, channels: dict[int, Voice], system: System) -> Voice:
    """A known recording's channels as one take, provided that they hold one voice."""
    voices = list(channels.values())
    with naming(name):
        agreements = [system.agreement(*pair) for pair in combinations(voices, 2)]
    if min(agreements, default=math.inf) < _SAME_VOICE_LLR:
        listed = ", ".join(
            f"{channel} ({voice.condition.speech_seconds:.1f} s of speech)"
            for channel, voice in channels.items()
        )
        raise InputError(
            "several_voices",
            f"{name}: its channels may hold different voices; "
            f"choose the known one with --known-channel: {listed}",
        )
    with naming(name):
        pooled = system.pool(voices)
    # Two microphones on one occasion are not twice the speech.
    seconds = max(voice.condition.speech_seconds for voice in voices)
    return replace(pooled, condition=replace(pooled.condition, speech_seconds=seconds))


def one_person(takes: Sequence[tuple[str, Voice]], system: System) -> Voice:
    """Named known takes as one voice, unless one of them is clearly somebody else's."""
    voices = [voice for _, voice in takes]
    if len(voices) > 1:
        others = (system.pool(voices[:i] + voices[i + 1 :]) for i in range(len(voices)))
        fits = [system.agreement(rest, voice) for rest, voice in zip(others, voices, strict=True)]
        if min(fits) < _OTHER_VOICE_LLR:
            names = [name for name, _ in takes]
            odd = names.pop(fits.index(min(fits)))
            rest = names[0] if len(names) == 1 else "the other known recordings"
            raise InputError(
                "several_voices",
                f"{odd}: does not sound like the speaker of {rest}; "
                "leave one out, or compare with each separately",
            )
    return system.pool(voices)
