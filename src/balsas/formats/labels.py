"""Who spoke when, as RTTM, Praat's TextGrid, Audacity's labels and JSON."""

import codecs
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from balsas.core.errors import InputError, UsageError, unreadable
from balsas.core.results import Diarization

MAX_LABEL_BYTES = 2**28
_TIME = r"-?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
# Audacity parts its columns with tabs; a spreadsheet may have saved them otherwise.
_SPAN = re.compile(rf"\s*({_TIME})(?:\s+|\s*;\s*)({_TIME})(?:[\s;]+(.*))?")
_COMMA_SPAN = re.compile(r"\s*(\d+(?:\.\d*)?),\s*(\d+(?:\.\d*)?)(?:,(\D[^\t]*|\d+|))?")
# Ids and names should hold no spaces, but do.
_RTTM = re.compile(
    rf"(?i)\s*SPEAKER\s+(?P<id>\S.{{0,255}}?)\s+(?P<channel>\S+)\s+(?P<start>{_TIME})"
    rf"\s+(?P<length>{_TIME})\s+[^\s\d]\S*\s+\S+\s+(?P<speaker>\S.{{0,255}}?)"
    r"(?:\s+(?:<NA>|[01]\.\d+)){0,2}\s*"
)
_OTHER_RTTM = frozenset(
    "# SPKR-INFO SEGMENT LEXEME NON-LEX NON-SPEECH NOSCORE NO_RT_METADATA FILLER EDIT IP SU".split()
)
_TEXTGRID_TIME = re.compile(r"(?m)^([ \t]*(?:\w+ = )?)(\d+,\d+|[\d.]+[eE][-+]?\d+)(?=[ \t]*$)")
_SPEAKER_TIERS = frozenset({"speaker", "speakers", "spk", "talker"})
_TITLE_LINES = 10
_NO_TITLE = re.compile(rf"^\s*\d+[:.,]\d|[\t;]{_TIME}[\t;]")


@dataclass(frozen=True)
class Label:
    start: float
    end: float
    speaker: str
    text: str = ""  # where the speaker is a tier's name, what the interval itself says
    recording: str = ""  # where one file may describe several
    channel: int | None = None
    is_tiered: bool = False  # from a file whose tiers may describe one stretch in several ways


def read_labels(path: Path) -> list[Label]:
    """The content tells the format. Labels without a duration are left out."""
    text = _read_text(path)
    first = text.lstrip()
    try:
        if first.startswith("{"):
            labels = _from_json(text)
        elif "ooTextFile" in first[:200]:
            labels = _from_textgrid(text)
        else:
            labels = list(_from_lines(path, text.split("\n")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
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


def recording_id(name: str) -> str:
    """RTTM's fields are parted by spaces."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", "_", PurePath(name).stem) or "audio"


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
    """A tier for each voice."""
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


def _read_text(path: Path) -> str:
    """Praat saves UTF-16 as soon as a label is not ASCII, or Latin-1 if it is told to."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_LABEL_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from error
    if len(content) > MAX_LABEL_BYTES:
        raise InputError("too_large", f"{path}: label files are limited to 256 MiB")
    if content.startswith(b"ooBinaryFile"):
        raise InputError("bad_labels", f"{path}: is binary; in Praat, save it as a text file")
    is_wide = content.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    try:
        text = content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("latin-1")
    return re.sub("\r\n?", "\n", text)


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
    """The texts of a single tier, or of one called "speaker", name the speakers; else tiers do."""
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    # praatio reads neither exponents nor decimal commas.
    plain = _TEXTGRID_TIME.sub(lambda found: f"{found[1]}{_seconds(found[2]):.9f}", text)
    try:
        tiers = parseTextgridStr(plain.lstrip() + "\n")["tiers"]
    except PraatioException as error:
        raise ValueError(error) from error
    tiers = [tier for tier in tiers if tier["class"] == "IntervalTier" and tier["entries"]]
    tiers = [tier for tier in tiers if tier["name"].casefold() in _SPEAKER_TIERS] or tiers
    labels = []
    for tier in tiers:
        for start, end, said in (entry for entry in tier["entries"] if entry[2] != "silent"):
            # Praat's own speech detector writes "silent" and "sounding".
            names = "" if said == "sounding" else said, tier["name"]
            speaker, other = names if len(tiers) == 1 else names[::-1]
            label = _named(float(start), float(end), speaker, other)
            labels.append(replace(label, is_tiered=True))
    return labels


def _from_lines(path: Path, lines: Sequence[str]) -> Iterator[Label]:
    started = False
    for number, line in enumerate(lines, 1):
        kind = next(iter(line.upper().split()), "")
        bare = line.replace('"', "") if line.startswith('"') else line
        if found := _RTTM.fullmatch(line):
            start, length = _seconds(found["start"]), _seconds(found["length"])
            channel = max(int(found["channel"]) - 1, 0) if found["channel"].isdecimal() else None
            name = "_".join(found["id"].split())
            label = Label(start, start + length, found["speaker"], "", name, channel)
        elif found := _SPAN.fullmatch(bare) or _COMMA_SPAN.fullmatch(bare):
            label = _named(_seconds(found[1]), _seconds(found[2]), (found[3] or "").strip(' \t;,"'))
        elif not line.strip("; \t,") or kind.startswith(("\\", ";;")) or kind in _OTHER_RTTM:
            continue  # Audacity's frequency ranges, comments, and records that are no speech
        elif started or number > _TITLE_LINES or kind == "SPEAKER" or _NO_TITLE.search(line):
            expected = "expected an RTTM record, or a start and an end in seconds and a name"
            raise InputError(
                "bad_labels", f"{path}, line {number}: {expected}; found {line[:99]!r}"
            )
        else:
            continue
        if label.end < label.start:
            raise InputError("bad_labels", f"{path}, line {number}: ends before it starts")
        started = True
        yield label


def _with_channel(found: Diarization, name: str, channel: int) -> str:
    """Praat and Audacity have no field for it."""
    several = any(voice.channel for voice in found.speakers)
    return f"{name} (channel {channel})" if several else name


def _named(start: float, end: float, speaker: str, text: str = "") -> Label:
    if found := re.fullmatch(r"(.*) \(channel (\d\d?)\)", speaker):
        return Label(start, end, found[1], text, channel=int(found[2]))
    return Label(start, end, speaker, text)


def _seconds(text: str) -> float:
    return float(text.replace(",", "."))
