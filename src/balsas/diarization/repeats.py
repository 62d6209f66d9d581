"""Voices that one channel repeats from another: a mix track, a second microphone, a loudspeaker."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from balsas.audio.fingerprint import FOLLOWING, Fingerprint, agreement, aligned
from balsas.audio.parts import frames_of
from balsas.core.arrays import Array
from balsas.diarization.voice import Voice
from balsas.dsp.framing import moving_mean

_MOST_LAG = 50  # frames
_LAG_FRAMES = 2000  # enough to find the lag
_LEAST_FRAMES = 50
_REPEATED = 0.6  # of a voice's speech
_LEAST_PART, _PART = 0.1, 0.9  # of a voice's speech, for another voice to be a part of it


def without_repeats(voices: Sequence[Voice], fingerprint: Fingerprint) -> list[Voice]:
    """Drop voices that repeat another channel's sound at the same time, keeping the best copy."""
    codes = []
    for voice in voices:
        own = fingerprint.channels[voice.speech.channel]
        codes.append(own * frames_of(voice.speech.intervals, len(own)))
    sizes, rows = [np.count_nonzero(own) for own in codes], range(len(voices))
    channels = [voice.speech.channel for voice in voices]
    repeated = [
        {
            other: _same_sound(codes[row], codes[other])
            for other in rows
            if channels[other] != channels[row]
        }
        for row in rows
    ]

    def is_repeated(row: int, others: Sequence[int]) -> bool:
        masks = [repeated[row][other] for other in others if other in repeated[row]]
        return bool(masks) and bool(np.any(masks, axis=0).mean() > _REPEATED)

    def merit(row: int) -> tuple[bool, int, float, int]:
        """Rank a copy: a mix of people is worst, then a shared channel, then poor quality."""
        parts = [
            other
            for other, same in repeated[row].items()
            if sizes[other] < _PART * sizes[row] and same.mean() > _LEAST_PART
        ]
        is_blend = len(parts) > 1 and is_repeated(row, parts)
        condition = voices[row].speech.condition
        quality = round(condition.snr_db + condition.clarity_db)
        return not is_blend, -Counter(channels)[channels[row]], quality, -row

    kept = list(rows)
    for row in sorted(rows, key=merit):
        if is_repeated(row, kept):
            kept.remove(row)
    return [voices[row] for row in kept]


def _same_sound(codes: Array, other: Array) -> Array:
    """For each frame of speech in `codes`, whether `other` holds it at about the same time."""
    spoken = np.flatnonzero(codes)
    both = spoken[other.take(spoken, mode="clip") > 0]
    if len(both) < _LEAST_FRAMES:
        return np.zeros(max(len(spoken), 1), bool)
    some, lags = both[:: -(-len(both) // _LAG_FRAMES)], np.arange(-_MOST_LAG, _MOST_LAG + 1)
    totals = agreement(codes[some], other.take(some + lags[:, None], mode="clip")).sum(axis=1)
    there = aligned(other, codes, int(lags[totals.argmax()]), 0, len(codes))[spoken]
    same: Array = moving_mean(agreement(codes[spoken], there), 101) > FOLLOWING
    return same
