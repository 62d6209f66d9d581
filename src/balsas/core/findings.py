"""Findings about a recording, such as clipping, damage or overlap, and their messages."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from balsas.core.turns import Interval, spell_times


class Code(StrEnum):
    CLIPPING = "clipping"
    CUT_OFF = "cut_off"
    DAMAGED = "damaged"
    GAP = "gap"
    UNREAD_PART = "unread_part"
    UNREAD_TRACK = "unread_track"
    OVERLAP = "overlap"
    OVERLAP_UNCHECKED = "overlap_unchecked"
    SHARED_AUDIO = "shared_audio"
    SAME_RECORDING = "same_recording"
    OTHER_VOICE = "other_voice"
    UNUSABLE_VOICE = "unusable_voice"
    OTHER_LABELS = "other_labels"


@dataclass(frozen=True)
class AudioFinding:
    code: Code
    path: str
    intervals: list[Interval] = field(default_factory=list)  # where, if it has a place
    channel: int | None = None
    seconds: float = 0.0  # how much of the recording it concerns
    subject: str = ""  # the voice, track, file or speaker that it is about

    def __str__(self) -> str:
        times = spell_times(self.intervals)
        return _WORDS[self.code].format(**vars(self), times=times)


_WORDS = {
    Code.CLIPPING: "{path}: {subject} of its samples are clipped",
    Code.CUT_OFF: "{path}: ends {seconds:.1f} s sooner than its header promises; it may be cut off",
    Code.DAMAGED: "{path}: {seconds:.2f} s are damaged and count as silence",
    Code.GAP: "{path}: holds no audio at {times}; those {seconds:.1f} s count as silence",
    Code.UNREAD_PART: "{path}: a part at {times} could not be read; "
    "the result says nothing about it",
    Code.UNREAD_TRACK: "{path}: {subject} could not be read; the result says nothing about it",
    Code.OVERLAP: "{path}: {seconds:.1f} s in which two people talk at once are left out",
    Code.OVERLAP_UNCHECKED: "overlapping speech is not left out, as the segmentation model is "
    "missing; run `balsas model fetch` while online, or set BALSAS_SEGMENTATION to a copy",
    Code.SHARED_AUDIO: "{path}: the audio at {times} is also in {subject}, and is left out",
    Code.SAME_RECORDING: "{path}: is also {subject}; the same audio on both sides is no evidence",
    Code.OTHER_VOICE: "{path}: left out of the voiceprint, as perhaps another person: {subject} "
    "(channel {channel}; {seconds:.1f} s; at {times})",
    Code.UNUSABLE_VOICE: "{path}: {subject} (channel {channel}; {seconds:.1f} s; at {times}) "
    "gives this method too little to go on, and is left out",
    Code.OTHER_LABELS: "{subject}, but is used for {path}",
}


def is_read_in_part(findings: Iterable[AudioFinding], path: str) -> bool:
    """Whether some of the recording could not be decoded, so that speech may have been missed."""
    unread = Code.UNREAD_PART, Code.UNREAD_TRACK, Code.CUT_OFF, Code.DAMAGED
    return any(one.path == path and one.code in unread for one in findings)


def warnings_of(findings: Iterable[AudioFinding]) -> list[str]:
    """Turn findings into distinct warnings. Overlaps are normal in conversation, and get none."""
    return list(dict.fromkeys(str(one) for one in findings if one.code is not Code.OVERLAP))
