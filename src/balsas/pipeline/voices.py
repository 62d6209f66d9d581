"""Joining channels and takes into the known person's voice, unless they hold several."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from balsas.audio.parts import part_of
from balsas.audio.recording import Recording
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.refusals import attempt, naming
from balsas.diarization.voice import Voice
from balsas.pipeline.diarizers import network_pooler, reference_system
from balsas.pipeline.selection import several
from balsas.pipeline.sharing import Shared
from balsas.system.base import System
from balsas.system.voiceprint import VoiceFeatures

# Two channels of one recording share a room and an occasion, which flatters any pair of voices.
_SAME_VOICE_LLR = math.log(40)
# Without a network, many of one person's recordings fall a little short of support.
_WITHOUT_NETWORK_LLR = -math.log(10)
_OWN_SPEECH_LLR = math.log(20)


def least_support(reference: System) -> float:
    """The log ratio that two takes must reach to count as one person's."""
    return 0.0 if network_pooler(reference) else _WITHOUT_NETWORK_LLR


def one_take(
    name: str,
    voices: Sequence[Voice],
    features: Sequence[VoiceFeatures],
    system: System,
    side: str = "known",
) -> VoiceFeatures:
    """Pool a known recording's channels into one take, provided that they hold one voice."""
    with naming(name):
        if len(voices) > 1 and agreements(voices, features, system)[1].min() < _SAME_VOICE_LLR:
            cause = "its channels may hold different voices"
            raise several(cause, f"--{side}-channel", voices)
        pooled = system.pool(features)
    # Two microphones on one occasion are not twice the speech.
    seconds = max(voice.condition.speech_seconds for voice in features)
    return replace(pooled, condition=replace(pooled.condition, speech_seconds=seconds))


def check_one_person(
    names: Sequence[str], voices: Sequence[Voice], features: Sequence[VoiceFeatures], system: System
) -> None:
    """Refuse known takes that fall into two groups which do not support one speaker."""
    if len(names) < 2:
        return
    reference, llrs = agreements(voices, features, system)
    if odd := odd_ones_out(llrs, least_support(reference)):
        rest = [name for row, name in enumerate(names) if row not in odd]
        whom = rest[0] if len(rest) == 1 else "the other known recordings"
        raise InputError(
            "several_voices",
            f"{', '.join(names[row] for row in odd)}: does not sound like the speaker of {whom}; "
            "leave it out, or pass --force if you know that they are one person",
        )


def is_own_speech(recording: Recording, shared: Shared, known: Voice, system: System) -> bool:
    """Whether what a known recording shares is its speaker's speech, and so no announcement."""
    parts = (
        part_of(whole, [(start, end)])
        for channel, start, end in shared.stretches
        if (whole := recording.channels[channel])
    )
    reference = reference_system(system) if shared else system
    others = [voice for part in parts if part and (voice := attempt(reference.analyse, part))]
    own = attempt(reference.analyse, known.speech) if others else None
    return (
        any(reference.agreement(own, other) > _OWN_SPEECH_LLR for other in others) if own else False
    )


def own_speech_error(name: str, shared: Shared) -> InputError:
    cause = f"the known speaker's speech at {shared.times} is also in {shared.where}"
    return InputError("shared_audio", f"{name}: {cause}, so comparing them shows nothing")


def agreements(
    voices: Sequence[Voice], features: Sequence[VoiceFeatures], system: System
) -> tuple[System, Array]:
    """Return the reference system, and its log ratio for each pair; the diagonal is infinite."""
    if (reference := reference_system(system)) is not system:
        features = [reference.analyse(one.speech) for one in voices]
    llrs = np.full((len(features), len(features)), np.inf)
    for first, second in combinations(range(len(features)), 2):
        llrs[first, second] = llrs[second, first] = reference.agreement(
            features[first], features[second]
        )
    return reference, llrs


def odd_ones_out(llrs: Array, least: float) -> list[int]:
    """Cluster takes by their llrs, and return the rows outside the largest group.

    Two groups join while their mean llr reaches `least`.
    """
    groups, sums = [[row] for row in range(len(llrs))], np.where(np.isfinite(llrs), llrs, 0)
    while len(groups) > 1:
        sizes = np.array([*map(len, groups)])
        means = np.where(np.eye(len(groups), dtype=bool), -np.inf, sums / np.outer(sizes, sizes))
        kept, gone = sorted(divmod(int(means.argmax()), len(groups)))
        if means[kept, gone] < least:
            break
        groups[kept] += groups.pop(gone)
        sums[kept] += sums[gone]
        sums[:, kept] += sums[:, gone]
        sums = np.delete(np.delete(sums, gone, axis=0), gone, axis=1)
    return sorted({*range(len(llrs))} - {*max(groups, key=len)})
