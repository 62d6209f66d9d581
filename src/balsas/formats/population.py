"""Populations of speakers: nested folders, a manifest, or a Kaldi data directory."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from balsas.core.errors import InputError
from balsas.formats.folders import walk
from balsas.formats.label import channel_number, seconds_of
from balsas.formats.tables import bad_line, heading, read_table
from balsas.formats.text import read_lines

_MANIFESTS = ("manifest.tsv", "manifest.csv", "manifest.xlsx")  # in order of preference
_OTHER_MANIFESTS = ("manifest.xls", "manifest.ods")  # refused, and not passed over
_REQUIRED = "path", "speaker"
_SEXES = {"m": "m", "male": "m", "man": "m", "f": "f", "female": "f", "woman": "f", "w": "f"}

_Segment = tuple[str, float, float, int | None]  # a recording, a start, an end and a channel


@dataclass(frozen=True)
class Utterance:
    path: Path
    speaker: str
    session: str  # the occasion of the recording, or empty where unknown
    sex: str = ""  # "m", "f", another label as given, or empty where unknown
    start: float = 0.0
    end: float = math.inf
    text: str = ""  # what is said, where that is known
    traits: Mapping[str, str] = field(default_factory=dict, compare=False)  # a manifest's row
    channel: int | None = None
    name: str = field(default="", compare=False)  # its id in a Kaldi directory


def read_population(path: Path, *, needs_audio: bool = True) -> list[Utterance]:
    """List the utterances of a population, given its folder or its manifest.

    Without `needs_audio`, a Kaldi directory may lack wav.scp or have commands in it.
    """
    path = path.parent if path.name == "utt2spk" else path
    if path.is_file():
        utterances = list(_from_manifest(path))
    elif not path.is_dir():
        raise InputError("not_found", f"{path}: no such folder")
    elif manifest := manifest_in(path):
        utterances = list(_from_manifest(manifest))
    elif (path / "wav.scp").is_file() or (not needs_audio and (path / "utt2spk").is_file()):
        utterances = list(_from_kaldi(path, needs_audio))
    else:
        utterances = list(_from_folders(path))
    if not utterances:
        raise InputError(
            "bad_population",
            f"{path}: no recordings; expected speaker/session/files, a manifest.tsv, or wav.scp",
        )
    return utterances


def manifest_in(folder: Path) -> Path | None:
    files = {file.name.lower(): file for file in folder.iterdir()}
    return next((files[name] for name in _MANIFESTS + _OTHER_MANIFESTS if name in files), None)


def recordings_under(folder: Path) -> list[Path]:
    """Files at any depth, less hidden ones and those that are plainly documents."""
    return sorted(Path(one.path, name) for one in walk(str(folder)) for name in one.files())


def plain_sex(label: str) -> str:
    return _SEXES.get(label.casefold(), label.casefold())


def _from_folders(folder: Path) -> Iterator[Utterance]:
    for speaker in sorted(folder.iterdir()):
        if speaker.is_dir() and not speaker.name.startswith("."):
            for file in recordings_under(speaker):
                *folders, _ = file.relative_to(speaker).parts
                yield Utterance(file, speaker.name, folders[0] if folders else "")


def _from_manifest(path: Path) -> Iterator[Utterance]:
    table = read_table(path, _REQUIRED, _rename)
    for number, cells in table.rows():
        row = table.keyed(number, cells, _REQUIRED)
        sex = row.get("sex") or row.get("gender", "")
        if "session" in row and not row["session"]:
            raise bad_line(path, number, "the `session` column is empty")
        session = row.get("session") or row.get("take", "")
        file = path.parent / row["path"].replace("\\", "/")
        text = row.get("text", "")
        try:
            start, end = _span(row)
        except ValueError:
            raise bad_line(
                path, number, "expected a start, and a later end or a duration"
            ) from None
        channel = channel_number(row.get("channel", "")) if "start" in row else None
        yield Utterance(
            file, row["speaker"], session, plain_sex(sex), start, end, text, row, channel
        )


def _rename(cells: list[str]) -> list[str]:
    header = [*map(heading, cells)]
    others = (name for name in ("file", "filename", "filepath", "audio", "wav") if name in header)
    if "path" not in header and (other := next(others, None)):
        header[header.index(other)] = "path"
    return header


def _span(row: Mapping[str, str]) -> tuple[float, float]:
    """Parse a row's start and end. Without a start it is the whole file, whatever the duration."""
    if not row.get("start"):
        return 0.0, math.inf
    start, end = seconds_of(row["start"]), math.inf
    if row.get("end") or row.get("duration"):
        end = seconds_of(row["end"]) if row.get("end") else start + seconds_of(row["duration"])
    if not 0 <= start < end:
        raise ValueError(end)
    return start, end


def _from_kaldi(folder: Path, needs_audio: bool) -> Iterator[Utterance]:
    listed = _read_map(folder / "wav.scp") if (folder / "wav.scp").is_file() else {}
    files = {}
    if not listed:  # the ids stand for the recordings
        segments = _read_map(folder / "segments") if (folder / "segments").exists() else {}
        ids = [rest.split()[0] for _, rest in segments.values()] or _read_map(folder / "utt2spk")
        files = {} if needs_audio else {name: Path(name) for name in ids}
    for recording, (number, location) in listed.items():
        if location.endswith("|") and not needs_audio:
            location = recording
        elif location.endswith("|"):
            cause = "commands are never run; decode this recording to a file and name that"
            raise bad_line(folder / "wav.scp", number, cause)
        # Kaldi itself reads relative paths from the working directory.
        files[recording] = folder / location if (folder / location).exists() else Path(location)
    spans: dict[str, _Segment] = {
        recording: (recording, 0.0, math.inf, None) for recording in files
    }
    if (folder / "segments").exists():
        spans = dict(_read_segments(folder / "segments", files))
    sexes = _read_map(folder / "spk2gender") if (folder / "spk2gender").exists() else {}
    texts = _read_texts(folder / "text") if (folder / "text").is_file() else {}

    speakers = {}
    parents = defaultdict(set)
    for utterance, (number, speaker) in _read_map(folder / "utt2spk").items():
        if utterance not in spans:
            raise bad_line(folder / "utt2spk", number, f"no audio is listed for {utterance!r}")
        speakers[utterance] = speaker
        parents[speaker].add(files[spans[utterance][0]].parent)
    # Kaldi has no sessions. Corpora that are cut into utterances keep each in a folder.
    by_folder = any(len(found) > 1 for found in parents.values())
    for utterance, speaker in speakers.items():
        recording, start, end, channel = spans[utterance]
        session = str(files[recording].parent) if by_folder else recording
        sex = plain_sex(sexes.get(speaker, (0, ""))[1])
        yield Utterance(
            files[recording],
            speaker,
            session,
            sex,
            start,
            end,
            texts.get(utterance, ""),
            channel=channel,
            name=utterance,
        )


def _read_segments(path: Path, files: dict[str, Path]) -> Iterator[tuple[str, _Segment]]:
    for utterance, (number, rest) in _read_map(path).items():
        recording, *times = rest.split()
        try:
            start, end = (float(time.replace(",", ".")) for time in times[:2])
        except ValueError:
            raise bad_line(path, number, "expected `utterance recording start end`") from None
        end = math.inf if end == -1 else end
        if not 0 <= start < end:
            raise bad_line(path, number, "the end must come after the start")
        if recording not in files:
            raise bad_line(path, number, f"{recording!r} is not in wav.scp")
        if (channel := channel_number(times[2]) if times[2:] else None) is None and times[2:]:
            raise bad_line(path, number, "expected a channel after the end, as 0, 1, A or B")
        yield utterance, (recording, start, end, channel)


def _read_texts(path: Path) -> dict[str, str]:
    rows = (line.split(maxsplit=1) for line in read_lines(path))
    return {row[0]: row[1] for row in rows if len(row) == 2}


def _read_map(path: Path) -> dict[str, tuple[int, str]]:
    """Read a Kaldi table: map each line's first word to (line number, rest of the line)."""
    entries: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(read_lines(path), 1):
        match line.strip().split(maxsplit=1):
            case [key, value] if entries.setdefault(key, (number, value))[1] != value:
                raise bad_line(path, number, f"{key!r} is listed twice")
            case [_]:
                raise bad_line(path, number, "expected an id and a value")
    return entries
