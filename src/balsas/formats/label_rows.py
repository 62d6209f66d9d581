"""Labels with one to a line: RTTM, Audacity's, and tables with a header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from balsas.core.errors import InputError
from balsas.formats.label import Label, channel_number, named, recording_id
from balsas.formats.tables import SEPARATORS, SPACES, Table, bad_line

_NUMBER = r"-?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_TIME = rf"(?:\d+:){{0,2}}{_NUMBER}"
# Audacity parts its columns with tabs; a spreadsheet may have saved them otherwise.
_SPAN = re.compile(rf"\s*({_TIME})(?:\s+|\s*;\s*)({_TIME})(?:[\s;]+(.*))?")
_COMMA_SPAN = re.compile(r"\s*([\d:]+(?:\.\d*)?),\s*([\d:]+(?:\.\d*)?)(?:,(\D[^\t]*|\d+|))?")
# After two numbers, a third that is a column of its own: which two are the times?
_THIRD_NUMBER = re.compile(rf"{_TIME}\s*[\t;]\s*\S.*|\d+[.,]\d+(\s.*)?")
# Ids and names should hold no spaces, but do. A confidence and a look-ahead time may follow.
_RTTM = re.compile(
    rf"(?i)\s*SPEAKER\s+(?P<id>\S.{{0,255}}?)\s+(?P<channel>\S+)\s+(?P<start>{_NUMBER})"
    rf"\s+(?P<length>{_NUMBER})\s+[^\s\d]\S*\s+\S+\s+(?P<speaker>\S.{{0,255}}?)"
    rf"(?:\s+(?:<?NA>?|{_NUMBER}\*?)){{0,2}}\s*"
)
_OTHER_RTTM = frozenset(
    "# SPKR-INFO SEGMENT LEXEME NON-LEX NON-SPEECH NOSCORE NO_RT_METADATA FILLER EDIT IP SU".split()
)
_TITLE_LINES = 10
_NO_TITLE = re.compile(rf"^\s*\d+[:.,]\d|[\t;]{_NUMBER}[\t;]")

_COLUMNS = {  # the headings that may stand for each, in order of preference
    "start": "start begin onset tmin xmin from beginning tbeg in".split(),
    "end": "end stop tmax xmax to finish until tend out".split(),
    "duration": "duration dur length tdur".split(),
    "offset": ["offset"],  # the end beside an onset, and otherwise the start
    "speaker": "speaker speakername spk talker who participant name label voice tier".split(),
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
_FILLERS = frozenset({"time", "id", "s", "sec", "secs", "seconds", "ss", "mm", "hh", "h", "m"})


def read_rows(path: Path, lines: Sequence[str]) -> list[Label]:
    try:
        table = Table.find(path, lines, _recognise, (*SEPARATORS, SPACES))
        labels = list(_from_table(table) if table else _from_lines(path, lines))
    except InputError as error:
        raise InputError("bad_labels", error.message) from None
    return labels


def _from_table(table: Table) -> Iterator[Label]:
    cells_of = dict(zip(table.header, table.written, strict=True))
    times = [name for name in ("start", "end", "duration") if name in cells_of][:2]
    if len(times) < 2:
        raise bad_line(table.path, table.start, "has a start, but neither an end nor a duration")
    units = [_unit(cells_of[name]) for name in times]
    for number, cells in table.rows():
        if cells[0].startswith(("#", "\\")):
            continue
        row = table.keyed(number, cells, times, ("speaker", "text"))
        if not all(re.fullmatch(_TIME, row[name]) for name in times):
            found = " and ".join(repr(row[name][:30]) for name in times)
            raise bad_line(table.path, number, f"expected seconds or h:mm:ss; found {found}")
        start, other = (_seconds(row[name], unit) for name, unit in zip(times, units, strict=True))
        names = [row[name] for name in ("speaker", "text") if name in row]
        label = named(start, other + start * (times[1] == "duration"), *(names or [""]))
        if row.get("channel") and (channel := channel_number(row["channel"])) is not None:
            label = replace(label, channel=channel)
        file = recording_id(row["recording"]) if row.get("recording") else ""
        yield _checked(table.path, number, replace(label, recording=file))


def _recognise(cells: list[str]) -> list[str] | None:
    plain = [
        "".join(word for word in _words(cell) if word not in {*_FILLERS, *_UNITS}) for cell in cells
    ]
    plain = [re.sub("(?<=.)time$", "", name) for name in plain]
    header = [f" {place}" for place in range(len(cells))]
    for column, headings in _COLUMNS.items():
        places = (plain.index(one) for one in headings if one in plain)
        if (place := next((one for one in places if header[one][0] == " "), None)) is not None:
            header[place] = column
    if "offset" in header and not {"start", "end"} <= {*header}:
        header[header.index("offset")] = "end" if "start" in header else "start"
    found = [name for name in header if name[0] != " "]
    # A title, or a label's own text, may hold such words too.
    is_header = (
        "start" in found and 3 * len(found) >= len(cells) and not re.match(r"\s*[-.]?\d", cells[0])
    )
    return header if is_header and ({"end", "duration"} & {*found} or "speaker" in found) else None


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+", cell.casefold())


def _unit(cell: str) -> float:
    """ELAN writes "ss.msec" for seconds, and "msec" for milliseconds."""
    words = _words(cell)
    is_seconds = "ss" in words or words == ["t", "min"]
    return 1.0 if is_seconds else next((_UNITS[word] for word in words if word in _UNITS), 1.0)


def _from_lines(path: Path, lines: Sequence[str]) -> Iterator[Label]:
    records = [_RTTM.fullmatch(line) for line in lines]
    # The standard counts channels from 1, and many tools from 0.
    first_channel = int(not any(record and record["channel"] == "0" for record in records))
    started = False
    for number, (line, record) in enumerate(zip(lines, records, strict=True), 1):
        kind = next(iter(line.upper().split()), "")
        bare = line.replace('"', "") if line.startswith('"') else line
        if record:
            start, length = _seconds(record["start"]), _seconds(record["length"])
            channel, name = channel_number(record["channel"], first_channel), record["id"]
            label = Label(
                start, start + length, record["speaker"], "", "_".join(name.split()), channel
            )
        elif found := _SPAN.fullmatch(bare) or _COMMA_SPAN.fullmatch(bare):
            if _THIRD_NUMBER.fullmatch(name := (found[3] or "").strip(' \t;,"')):
                remedy = "add a header that names the `start` and `end` columns"
                raise bad_line(path, number, f"starts with three numbers; {remedy}")
            label = named(_seconds(found[1]), _seconds(found[2]), name)
        elif not line.strip("; \t,") or kind.startswith(("\\", ";;")) or kind in _OTHER_RTTM:
            continue  # Audacity's frequency ranges, comments, and records that are no speech
        elif started or number > _TITLE_LINES or kind == "SPEAKER" or _NO_TITLE.search(line):
            expected = "expected an RTTM record, or a start and an end in seconds and a name"
            raise bad_line(path, number, f"{expected}; found {line[:99]!r}")
        else:
            continue
        started = True
        yield _checked(path, number, label)


def _checked(path: Path, number: int, label: Label) -> Label:
    if label.end < label.start:
        raise bad_line(path, number, "ends before it starts")
    return label


def _seconds(text: str, unit: float = 1.0) -> float:
    """A clock's time is in seconds, whatever the column's `unit`."""
    parts = [float(part) for part in reversed(text.replace(",", ".").split(":"))]
    return (
        parts[0] * unit
        if len(parts) == 1
        else sum(p * 60.0**place for place, p in enumerate(parts))
    )
