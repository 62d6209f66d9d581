"""Joining channels and takes into the known person's voice, unless they hold several."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from balsas.core.errors import InputError
from balsas.core.refusals import naming
from balsas.system.analyser import Voice
from balsas.system.base import System
from balsas.workflows.selection import Found, several_channels

# Two channels of one recording share a room and an occasion, which flatters any pair of voices.
_SAME_VOICE_LLR = math.log(40)
_OTHER_VOICE_LLR = -math.log(300)


def one_take(
    name: str, found: Sequence[Found], voices: Sequence[Voice], system: System, side: str = "known"
) -> Voice:
    """A known recording's channels as one take, provided that they hold one voice."""
    with naming(name):
        agreements = [system.agreement(*pair) for pair in combinations(voices, 2)]
    if min(agreements, default=math.inf) < _SAME_VOICE_LLR:
        raise several_channels(name, found, side)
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
