"""Who spoke when, as RTTM, Praat's TextGrid, Audacity's labels and JSON."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from balsas.core.errors import InputError, UsageError
from balsas.core.results import Diarization
from balsas.formats.label import Label, named, recording_id
from balsas.formats.label_rows import read_rows
from balsas.formats.text import CODE_PAGES, decode, read_bytes
from balsas.formats.textgrid import read_tiers

MAX_LABEL_BYTES = 2**28
_SPEAKER_TIERS = frozenset({"speaker", "speakers", "spk", "talker"})
_PRAAT_CODE_PAGES = CODE_PAGES[:2]  # it writes Unicode or Latin-1, and other tools Cyrillic too


def read_labels(path: Path) -> list[Label]:
    """Read a label file, detecting its format from its content. Zero-length labels are dropped."""
    content = read_bytes(path, MAX_LABEL_BYTES)
    if content.startswith(b"ooBinaryFile"):
        raise InputError("bad_labels", f"{path}: is binary; in Praat, save it as a text file")
    code_pages = _PRAAT_CODE_PAGES if b"ooTextFile" in content[:200] else CODE_PAGES
    text = decode(path, content, code="bad_labels", code_pages=code_pages)
    first = text.lstrip()
    try:
        if first.startswith("{"):
            labels = _from_json(text)
        elif "ooTextFile" in first[:200]:
            labels = _from_textgrid(text)
        else:
            labels = read_rows(path, text.split("\n"))
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        raise InputError("bad_labels", f"{path}: damaged, or not a label file") from error
    if not all(math.isfinite(label.start + label.end) for label in labels):
        raise InputError("bad_labels", f"{path}: holds a time that is not a number")
    if not (lasting := [label for label in labels if label.end > label.start]):
        raise InputError("bad_labels", f"{path}: labels no stretch of time")
    return lasting


def label_writer(path: Path) -> Callable[[Diarization], str]:
    writers = {
        ".rttm": as_rttm,
        "": as_rttm,
        ".textgrid": as_textgrid,
        ".txt": as_audacity,
        ".json": as_json,
    }
    if path.suffix.lower() not in writers:
        message = f"{path}: the name must end in .rttm, .TextGrid, .txt (for Audacity) or .json"
        raise UsageError("unwritable", message)
    return writers[path.suffix.lower()]


def as_rttm(found: Diarization) -> str:
    return "".join(
        f"SPEAKER {recording_id(found.path)} {turn.channel + 1} {turn.start:.3f} "
        f"{turn.end - turn.start:.3f} <NA> <NA> {turn.speaker} <NA> <NA>\n"
        for turn in found.turns
    )


def as_audacity(found: Diarization) -> str:
    return "".join(
        f"{turn.start:.6f}\t{turn.end:.6f}\t{_with_channel(found, turn.speaker, turn.channel)}\n"
        for turn in found.turns
    )


def as_json(found: Diarization) -> str:
    return json.dumps(found.to_dict()) + "\n"


def as_textgrid(found: Diarization) -> str:
    """Format a diarization as a Praat TextGrid, with a tier for each speaker."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    span = {"xmin": 0, "xmax": found.seconds}
    tiers = [
        {
            "class": "IntervalTier",
            "name": name,
            **span,
            "entries": [(t.start, t.end, name) for t in found.turns if t.speaker == voice.name],
        }
        for voice in found.speakers
        for name in [_with_channel(found, voice.name, voice.channel)]
    ]
    return str(getTextgridAsStr({**span, "tiers": tiers}, "long_textgrid", True))


def _from_json(text: str) -> list[Label]:
    found = json.loads(text)
    name = recording_id(found.get("path", ""))
    return [
        Label(
            float(turn["start"]),
            float(turn["end"]),
            str(turn["speaker"]),
            "",
            name,
            int(turn.get("channel", 0)),
        )
        for turn in found["turns"]
    ]


def _from_textgrid(text: str) -> list[Label]:
    """Read a TextGrid's labels. Tiers called "speaker", if there are any, are the only ones used.

    With a single tier, the intervals' texts name the speakers; with several, the tiers' names do.
    """
    tiers = [tier for tier in read_tiers(text) if any(said.strip() for *_, said in tier.intervals)]
    tiers = [tier for tier in tiers if tier.name.casefold() in _SPEAKER_TIERS] or tiers
    labels = []
    for tier in tiers:
        for start, end, written in tier.intervals:
            # Praat's own speech detector writes "silent" and "sounding".
            if (said := written.strip()) not in ("", "silent"):
                names = "" if said == "sounding" else said, tier.name
                label = named(start, end, *(names if len(tiers) == 1 else names[::-1]))
                labels.append(replace(label, is_tiered=True))
    return labels


def _with_channel(found: Diarization, name: str, channel: int) -> str:
    """Append the channel to a name if needed, since Praat and Audacity have no field for it."""
    several = any(voice.channel for voice in found.speakers)
    return f"{name} (channel {channel})" if several else name
