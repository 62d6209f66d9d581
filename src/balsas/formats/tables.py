"""Tables with a header, as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from balsas.core.errors import InputError
from balsas.formats.text import read_lines

SEPARATORS = ("\t", ";", ",", "|")
SPACES = " "
HEADER_WITHIN = 50  # lines; titles and notes may stand above the header

# From a row's cells to its columns' names; None unless it is the header.
Recognise = Callable[[list[str]], list[str] | None]

_WORD = re.compile(r""""((?:[^"]|"")*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")


@dataclass(frozen=True)
class Table:
    path: Path
    lines: Sequence[str]
    separator: str
    start: int  # the header's line, counted from 1
    written: list[str]  # the header's own cells
    header: list[str]

    @classmethod
    def find(
        cls,
        path: Path,
        lines: Sequence[str],
        recognise: Recognise,
        separators: Sequence[str] = SEPARATORS,
    ) -> "Table | None":
        for separator in separators:
            for number, cells in split_rows(path, lines[:HEADER_WITHIN], separator, is_sample=True):
                if header := recognise(cells):
                    return cls(path, lines, separator, number, cells, header)
        return None

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield (line number, cells) for the rows below the header, skipping repeats of it."""
        rows = split_rows(self.path, self.lines[self.start :], self.separator, first=self.start + 1)
        return (row for row in rows if row[1] != self.written)

    def filled(self, number: int, cells: list[str], runs_on: Collection[str] = ()) -> list[str]:
        """Pad a row to one cell for each column, or raise InputError if it has too many.

        In a space-separated table, a last column that is among `runs_on` takes the extra words.
        """
        if (excess := len(cells) - len(self.header)) <= 0:
            return cells + [""] * -excess
        if self.separator == SPACES and self.header[-1] in runs_on:
            return [*cells[: -excess - 1], " ".join(cells[-excess - 1 :])]
        cause = f"has more fields than the header, {len(cells)} for {len(self.header)}"
        remedy = "quote a cell that holds the separator, as a decimal comma does"
        raise bad_line(self.path, number, f"{cause}; {remedy}")

    def keyed(
        self,
        number: int,
        cells: list[str],
        required: Collection[str],
        runs_on: Collection[str] = (),
    ) -> dict[str, str]:
        row = dict(zip(self.header, self.filled(number, cells, runs_on), strict=True))
        for name in required:
            if not row[name]:
                raise bad_line(self.path, number, f"the `{name}` column is empty")
        return row


def read_table(
    path: Path, required: Collection[str], rename: Callable[[list[str]], list[str]] | None = None
) -> Table:
    """Read a table with the `required` columns, named by `rename` or else by `heading`."""

    def recognise(cells: list[str]) -> list[str] | None:
        header = rename(cells) if rename else [*map(heading, cells)]
        return header if set(required) <= set(header) else None

    if table := Table.find(path, read_lines(path), recognise):
        return table
    names = " and ".join(f"`{name}`" for name in required)
    raise InputError("bad_list", f"{path}: no header row with the columns {names}")


def split_rows(
    path: Path, lines: Sequence[str], separator: str, *, first: int = 1, is_sample: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Split the non-empty lines into (line number, cells), without trailing empty cells.

    A sample may be cut within a cell, or have another separator, so its quotes are not checked.
    """
    if separator == SPACES:
        split = _words if any('"' in line or "'" in line for line in lines) else str.split
        return filter(itemgetter(1), enumerate(map(split, lines), first))
    return _separated(path, lines, separator, first, is_sample)


def heading(cell: str) -> str:
    """A column's name without letter case, spacing or a final "id"."""
    return re.sub(r"[\s_-]|(?<=.)id$", "", cell.casefold())


def bad_line(path: Path, number: int, cause: str) -> InputError:
    return InputError("bad_list", f"{path}, line {number}: {cause}")


def _separated(
    path: Path, lines: Sequence[str], separator: str, first: int, is_sample: bool
) -> Iterator[tuple[int, list[str]]]:
    def read(some: Sequence[str], *, strict: bool) -> Any:
        ended = (f"{line}\n" for line in some)
        return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)

    reader, start = read(lines, strict=False), 0
    try:
        for row in reader:
            # Only a quote lets a cell hold a line's end.
            if not is_sample and (reader.line_num > start + 1 or (row and row[-1].endswith("\n"))):
                next(read(lines[start : reader.line_num], strict=True))
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield start + first, cells
            start = reader.line_num
    except csv.Error as error:
        if not is_sample:
            is_quoted = '"' in "".join(islice(lines, start, start + 1))
            cause = "opens a quote that is not closed" if is_quoted else str(error)
            raise bad_line(path, start + first, cause) from error


def _words(line: str) -> list[str]:
    found = _WORD.findall(line)
    return [double.replace('""', '"') or single or bare for double, single, bare in found]
