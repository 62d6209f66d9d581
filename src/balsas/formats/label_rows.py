"""Reading label files with one label per line: RTTM, Audacity's, and tables with a header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from balsas.core.errors import InputError
from balsas.formats.label import Label, channel_number, named, recording_id, seconds_of
from balsas.formats.tables import SEPARATORS, SPACES, Table, bad_line

_NUMBER = r"-?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_TIME = rf"(?:\d+:){{0,2}}{_NUMBER}"
# Audacity parts its columns with tabs; a spreadsheet may have saved them otherwise.
_SPAN = re.compile(rf"\s*({_TIME})(?:\s+|\s*;\s*)({_TIME})(?:[\s;]+(.*))?")
_COMMA_SPAN = re.compile(r"\s*([\d:]+(?:\.\d*)?),\s*([\d:]+(?:\.\d*)?)(?:,(\D[^\t]*|\d+|))?")
# After two numbers, a third that is a column of its own: which two are the times?
_THIRD_NUMBER = re.compile(rf"{_TIME}\s*[\t;]\s*\S.*|\d+[.,:]\d+(\s.*)?")
# Ids and names should hold no spaces, but do. A confidence and a look-ahead time may follow.
_RTTM = re.compile(
    rf"(?i)\s*SPEAKER\s+(?P<id>\S.{{0,255}}?)\s+(?P<channel>\S+)\s+(?P<start>{_NUMBER})"
    rf"\s+(?P<length>{_NUMBER})\s+[^\s\d]\S*\s+\S+\s+(?P<speaker>\S.{{0,255}}?)"
    rf"(?:\s+(?:<?NA>?|{_NUMBER}\*?)){{0,2}}\s*"
)
_OTHER_RTTM = frozenset(
    "# SPKR-INFO SEGMENT LEXEME NON-LEX NON-SPEECH NOSCORE NO_RT_METADATA FILLER EDIT IP SU".split()
)
_THOUSANDS = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3}\b)")
_TITLE_LINES = 10
_NO_TITLE = re.compile(rf"^\s*\d+[:.,]\d|[\t;]{_NUMBER}[\t;]")

_COLUMNS = {  # the headings that may stand for each, in order of preference
    "start": "start begin onset tmin xmin from beginning tbeg".split(),
    "end": "end stop tmax xmax to finish until tend".split(),
    "duration": "duration dur length tdur".split(),
    "offset": ["offset"],  # the end beside an onset, and otherwise the start
    "speaker": "speaker spk talker who participant name label voice tier".split(),
    "text": "text annotation label name".split(),
    "channel": "channel chan".split(),
    "recording": "recording file filename audio path".split(),
}
_UNITS = {
    "ms": 1e-3,
    "msec": 1e-3,
    "millis": 1e-3,
    "milliseconds": 1e-3,
    "min": 60.0,
    "minutes": 60.0,
}
_COUNTS = frozenset({"frame", "frames", "sample", "samples"})


def read_rows(path: Path, lines: Sequence[str]) -> list[Label]:
    try:
        table = Table.find(path, lines, _recognise, (*SEPARATORS, SPACES))
        labels = list(_from_table(table) if table else _from_lines(path, lines))
        if not table:
            _check_title(path, lines, labels)
    except InputError as error:
        raise InputError("bad_labels", error.message) from None
    return labels


def _from_table(table: Table) -> Iterator[Label]:
    cells_of = dict(zip(table.header, table.written, strict=True))
    times = [name for name in ("start", "end", "duration") if name in cells_of][:2]
    if len(times) < 2:
        raise bad_line(table.path, table.start, "has a start, but neither an end nor a duration")
    if any(_COUNTS & {*_words(cells_of[name])} for name in times):
        raise bad_line(table.path, table.start, "counts frames or samples; give times in seconds")
    units = [_unit(cells_of[name]) for name in times]
    rows = [
        (number, table.keyed(number, cells, times, ("speaker", "text")))
        for number, cells in table.rows()
        if len(cells) > 1 or not cells[0].startswith("#")
        if cells[0] not in ("#", "\\")
    ]
    first_channel = _first_channel(row.get("channel", "") for _, row in rows)
    for number, row in rows:
        if not all(re.fullmatch(_TIME, row[name]) for name in times):
            found = " and ".join(repr(row[name][:30]) for name in times)
            raise bad_line(table.path, number, f"expected seconds or h:mm:ss; found {found}")
        start, other = (
            seconds_of(row[name], unit) for name, unit in zip(times, units, strict=True)
        )
        names = [row[name] for name in ("speaker", "text") if name in row]
        label = named(start, other + start * (times[1] == "duration"), *(names or [""]))
        if (channel := channel_number(row.get("channel", ""), first_channel)) is not None:
            label = replace(label, channel=channel)
        file = recording_id(row["recording"]) if row.get("recording") else ""
        yield _checked(table.path, number, replace(label, recording=file))


def _recognise(cells: list[str]) -> list[str] | None:
    words = [_words(cell) for cell in cells]
    header = [f" {place}" for place in range(len(cells))]
    for column, headings in _COLUMNS.items():
        places = (p for one in headings for p, own in enumerate(words) if one in own)
        if (place := next((one for one in places if header[one][0] == " "), None)) is not None:
            header[place] = column
    if "offset" in header and not {"start", "end"} <= {*header}:
        header[header.index("offset")] = "end" if "start" in header else "start"
    found = {name for name in header if name[0] != " "}
    # A title, or a label's own text, may hold such words too.
    if 3 * len(found) < len(cells) or re.match(r"\s*[-.]?\d", cells[0]):
        return None
    return header if "start" in found and {"end", "duration", "speaker"} & found else None


def _first_channel(channels: Iterable[str]) -> int:
    """Guess the number of the first channel: RTTM counts from 1, and many tools from 0."""
    return int("0" not in channels)


def _words(cell: str) -> list[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-z])(?=time|name|id\b)", " ", cell)
    return re.findall(r"[^\W_]+", parted.casefold())


def _unit(cell: str) -> float:
    """A column's unit in seconds. ELAN writes "ss.msec" for seconds, "msec" for milliseconds."""
    words = _words(cell)
    is_seconds = "ss" in words or words == ["t", "min"]
    return 1.0 if is_seconds else next((_UNITS[word] for word in words if word in _UNITS), 1.0)


def _from_lines(path: Path, lines: Sequence[str]) -> Iterator[Label]:
    records = [_RTTM.fullmatch(line) for line in lines]
    first_channel = _first_channel(record["channel"] for record in records if record)
    started = False
    for number, (line, record) in enumerate(zip(lines, records, strict=True), 1):
        kind = next(iter(line.upper().split()), "")
        bare = line.replace('"', "") if line.startswith('"') else line
        bare = _THOUSANDS.sub("", bare)
        if record:
            start, length = seconds_of(record["start"]), seconds_of(record["length"])
            channel, name = channel_number(record["channel"], first_channel), record["id"]
            label = Label(
                start,
                start + length,
                record["speaker"].partition(" <NA>")[0],
                "",
                "_".join(name.split()),
                channel,
            )
        elif found := _SPAN.fullmatch(bare) or _COMMA_SPAN.fullmatch(bare):
            name, is_spaced = (found[3] or "").strip(' \t;,"'), not re.search("[\t;]", line)
            if _THIRD_NUMBER.fullmatch(name) or (is_spaced and re.match(rf"{_TIME}\s", name)):
                remedy = "add a header that names the `start` and `end` columns"
                raise bad_line(path, number, f"starts with three numbers; {remedy}")
            label = named(seconds_of(found[1]), seconds_of(found[2]), name)
        elif not line.strip("; \t,") or kind.startswith(("\\", ";;")) or kind in _OTHER_RTTM:
            continue  # Audacity's frequency ranges, comments, and records that are no speech
        elif started or number > _TITLE_LINES or kind == "SPEAKER" or _NO_TITLE.search(line):
            expected = "expected an RTTM record, or a start and an end in seconds and a name"
            raise bad_line(path, number, f"{expected}; found {line[:99]!r}")
        else:
            continue
        started = True
        yield _checked(path, number, label)


def _check_title(path: Path, lines: Sequence[str], labels: Sequence[Label]) -> None:
    """Refuse an unrecognised header if the second column could be a duration, not an end."""
    above = (line for line in lines[:_TITLE_LINES] if not re.match(r"\W*\d|\s*(SPEAKER|\\)", line))
    header = next(
        (line for line in above if re.search(r"\w\s*[\t;,]\s*\w.*[\t;,]\s*\w", line)), None
    )
    if (
        header
        and labels
        and not labels[0].recording
        and all(a.start + a.end <= b.start + 0.5 for a, b in pairwise(labels))
    ):
        remedy = "name its columns `start`, and `end` or `duration`"
        raise bad_line(path, lines.index(header) + 1, f"is a header in unknown words; {remedy}")


def _checked(path: Path, number: int, label: Label) -> Label:
    if label.end < label.start:
        raise bad_line(path, number, "ends before it starts")
    return label
