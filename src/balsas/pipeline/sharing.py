"""Leaving out audio that two recordings share, since it is no evidence about either speaker."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.audio.fingerprint import Fingerprint, Match, Stretch
from balsas.audio.parts import frames_of, outside
from balsas.core.errors import InputError
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import FRAME_RATE, Interval
from balsas.core.turns import spell_times
from balsas.diarization.voice import Voice

_MARGIN_SECONDS = 0.15
_GRID = 2  # ends a second, so that one announcement is cut alike against most recordings
_STRAY_SECONDS = 0.25  # of speech that the detector may find in only one of two copies
_LEAST_SECONDS = 1.0  # of a voice that has lost some


@dataclass(frozen=True)
class Shared:
    """The stretches of one recording that also occur elsewhere, and are to be left out."""

    stretches: tuple[Stretch, ...] = ()
    where: str = ""  # where else that audio is, for messages

    @classmethod
    def of(cls, stretches: Iterable[Stretch], where: str) -> Self:
        """Build it from matched stretches, widened a little and merged."""
        widened = {
            Stretch(
                channel,
                max(math.floor((start - _MARGIN_SECONDS) * _GRID), 0) / _GRID,
                math.ceil((end + _MARGIN_SECONDS) * _GRID) / _GRID,
            )
            for channel, start, end in stretches
        }
        return cls(_joined(widened), where)

    def __bool__(self) -> bool:
        return bool(self.stretches)

    def __or__(self, other: "Shared") -> "Shared":
        return Shared(
            _joined([*self.stretches, *other.stretches]), self.where if self else other.where
        )

    @property
    def times(self) -> str:
        return spell_times(sorted(one[1:] for one in self.stretches))

    def spans(self, channel: int) -> list[Interval]:
        return _spans(self.stretches, channel)

    def left_of(self, name: str, voices: Sequence[Voice]) -> list[Voice]:
        """Cut the shared audio out of each voice. Refuses if too little is left of them all."""
        left = []
        for voice in voices:
            part = voice.within(outside(self.spans(voice.speech.channel))) if self else voice
            if part and (part is voice or part.seconds >= _LEAST_SECONDS):
                left.append(part)
        if not left:
            cause = (
                f"the audio at {self.times} is also in {self.where}, and too little else is left"
            )
            raise InputError("shared_audio", f"{name}: {cause}")
        return left

    def findings(self, name: str) -> list[AudioFinding]:
        return [
            AudioFinding(
                Code.SHARED_AUDIO, name, spans, channel, sum(b - a for a, b in spans), self.where
            )
            for channel in sorted({one.channel for one in self.stretches})
            for spans in [self.spans(channel)]
        ]


def is_one_recording(reference: Fingerprint, probe: Fingerprint, matches: Sequence[Match]) -> bool:
    """Whether the two hold the same speech and no other, as a file and its copy do."""
    sides = zip((reference, probe), zip(*matches, strict=True), strict=True)
    return bool(matches) and all(
        speech_outside(fingerprint, own) < _STRAY_SECONDS for fingerprint, own in sides
    )


def speech_outside(fingerprint: Fingerprint, stretches: Sequence[Stretch]) -> float:
    """Return the seconds of a recording's speech that lie outside `stretches`."""
    return (
        sum(
            np.count_nonzero(codes[~frames_of(_spans(stretches, channel), len(codes))])
            for channel, codes in fingerprint.channels.items()
        )
        / FRAME_RATE
    )


def _spans(stretches: Iterable[Stretch], channel: int) -> list[Interval]:
    return [(one.start, one.end) for one in stretches if one.channel == channel]


def _joined(stretches: Iterable[Stretch]) -> tuple[Stretch, ...]:
    joined: list[Stretch] = []
    for one in sorted(stretches):
        if joined and joined[-1].channel == one.channel and one.start <= joined[-1].end:
            last = joined.pop()
            one = last._replace(end=max(last.end, one.end))
        joined.append(one)
    return tuple(joined)
