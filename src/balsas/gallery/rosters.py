"""Who to enrol from which recordings: a folder, or a spreadsheet."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.names import clean_name
from balsas.formats.population import manifest_in, recordings_under
from balsas.formats.tables import bad_line, heading, read_table

_COLUMNS = {  # the headings that may stand for each, in order of preference
    "name": ("speaker", "name", "speakername", "person", "id"),
    "path": ("path", "file", "audio", "recording", "filename", "filepath", "audiofile", "wav"),
    "text": ("text",),
}
_REQUIRED = "name", "path"
_OF_A_RECORDING = frozenset({"session", "take", "seconds"})


@dataclass
class RosterEntry:
    files: list[tuple[Path, str]] = field(default_factory=list)  # with what each says, if given
    metadata: dict[str, str] = field(default_factory=dict)


def read_roster(path: Path, refuse: Callable[[InputError], None]) -> dict[str, RosterEntry]:
    """Read each speaker's recordings and metadata. A bad row goes to `refuse`, and is skipped."""
    table = manifest_in(path) if path.is_dir() else path
    if not (roster := _from_table(table, refuse) if table else _from_folder(path)):
        raise InputError("bad_list", f"{path}: names no recordings, or has a fault in every row")
    return roster


def _from_folder(folder: Path) -> dict[str, RosterEntry]:
    """Read a roster from a folder that has a subfolder or a file for each speaker."""
    roster: dict[str, RosterEntry] = defaultdict(RosterEntry)
    for file in recordings_under(folder):
        first, *deeper = file.relative_to(folder).parts
        try:
            roster[clean_name(first if deeper else file.stem)].files.append((file, ""))
        except UsageError as error:
            raise InputError("bad_list", f"{file}: {error}") from None
    return dict(roster)


def _from_table(path: Path, refuse: Callable[[InputError], None]) -> dict[str, RosterEntry]:
    """Read a roster from a spreadsheet.

    Other columns become metadata. A speaker's different values are all kept.
    """
    roster: dict[str, RosterEntry] = defaultdict(RosterEntry)
    values: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    table = read_table(path, _REQUIRED, _rename)
    for number, cells in table.rows():
        try:
            row = table.keyed(number, cells, _REQUIRED)
            name = clean_name(row.pop("name"))
        except BalsasError as error:
            refuse(error if isinstance(error, InputError) else bad_line(path, number, str(error)))
            continue
        file = path.parent / row.pop("path").replace("\\", "/")
        roster[name].files.append((file, row.pop("text", "")))
        for key, value in row.items():
            if key.strip() and value and heading(key) not in _OF_A_RECORDING:
                values[name, key.strip()][value] = None
    for (name, key), found in values.items():
        roster[name].metadata[key] = "; ".join(found)
    return dict(roster)


def _rename(cells: list[str]) -> list[str]:
    # The space keeps a second "name" column apart from the one that names the speaker.
    plain, header = [heading(cell) for cell in cells], [f" {cell.casefold()}" for cell in cells]
    for column, headings in _COLUMNS.items():
        if found := [plain.index(one) for one in headings if one in plain]:
            header[found[0]] = column
    return header
