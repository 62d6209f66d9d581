"""A labelled stretch of a recording, whatever file it came from."""

import re
from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Label:
    start: float
    end: float
    speaker: str
    text: str = ""  # where the speaker is a tier's name, what the interval itself says
    recording: str = ""  # where one file may describe several
    channel: int | None = None
    is_tiered: bool = False  # from a file whose tiers may describe one stretch in several ways


def named(start: float, end: float, speaker: str, text: str = "") -> Label:
    """Build a label, taking its channel from a name that ends in " (channel N)".

    Praat and Audacity have no field for the channel.
    """
    if found := re.fullmatch(r"(.*) \(channel (\d\d?)\)", speaker):
        return Label(start, end, found[1], text, channel=int(found[2]))
    return Label(start, end, speaker, text)


def channel_number(written: str, first: int = 0) -> int | None:
    """Parse a channel to an index from 0: a number counted from `first`, or A/B, L/R; or None."""
    if written.isdecimal():
        return max(int(written[:9]) - first, 0)
    return {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}.get(written.casefold())


def recording_id(name: str) -> str:
    """Turn a file name into an RTTM id: its stem, without the spaces that separate fields."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", "_", PurePath(name).stem) or "audio"


def seconds_of(text: str, unit: float = 1.0) -> float:
    """Parse a time to seconds. `unit` scales a plain number, but not h:mm:ss."""
    parts = [float(part) for part in reversed(text.replace(",", ".").split(":"))]
    return (
        parts[0] * unit
        if len(parts) == 1
        else sum(p * 60.0**place for place, p in enumerate(parts))
    )
