"""Tables with a header, as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from balsas.core.errors import InputError
from balsas.formats.files import read_lines

SEPARATORS = ("\t", ";", ",", "|")
HEADER_WITHIN = 50  # lines; titles and notes may stand above the header


def read_table(path: Path, required: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row with its line number, keyed by the header's plain names."""
    header, rows = find_table(path, required, lambda cells: [heading(cell) for cell in cells])
    return [(number, keyed(path, number, header, cells, required)) for number, cells in rows]


def find_table(
    path: Path, required: Collection[str], rename: Callable[[list[str]], list[str]]
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, as `rename` spells it, and the rows below it."""
    lines = read_lines(path)
    for separator in SEPARATORS:
        for number, cells in split_rows(path, lines[:HEADER_WITHIN], separator):
            if set(required) <= set(header := rename(cells)):
                rows = split_rows(path, lines[number:], separator, first=number + 1)
                return header, [(line, row) for line, row in rows if row != cells]
    names = " and ".join(f"`{name}`" for name in required)
    raise InputError("bad_list", f"{path}: no header row with the columns {names}")


def split_rows(
    path: Path, lines: Sequence[str], separator: str, *, first: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, with their line numbers and without trailing empty cells."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num + first - 1, cells
    except csv.Error as error:
        raise bad_line(path, reader.line_num + first - 1, str(error)) from error


def heading(cell: str) -> str:
    """A column's name without letter case, spacing or a final "id"."""
    return re.sub(r"[\s_-]|(?<=.)id$", "", cell.casefold())


def bad_line(path: Path, number: int, cause: str) -> InputError:
    return InputError("bad_list", f"{path}, line {number}: {cause}")


def keyed(
    path: Path, number: int, header: list[str], cells: list[str], required: Collection[str]
) -> dict[str, str]:
    row = dict(zip(header, cells + [""] * len(header), strict=False))
    for name in required:
        if not row.get(name):
            raise bad_line(path, number, f"the `{name}` column is empty")
    return row
