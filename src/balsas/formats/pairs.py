"""Lists with a known and a questioned name in each row, however they were separated or headed."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from balsas.core.errors import InputError
from balsas.formats.tables import (
    HEADER_WITHIN,
    SEPARATORS,
    SPACES,
    Table,
    bad_line,
    heading,
    split_rows,
)
from balsas.formats.text import read_lines

Third = TypeVar("Third")
Row = tuple[str, str, Third]

_KNOWN = {"known", "enrol", "enroll", "enrolment", "enrollment", "reference", "model", "file1"}
_QUESTIONED = {"questioned", "test", "probe", "segment", "file2"}
_KNOWN_TEXT = re.compile(r"(?i)(?<=.\0)(known|enroll?(?:ment)?)\0(?=text\b)")  # parted by a space


@dataclass(frozen=True)
class Layout(Generic[Third]):
    """The format of one kind of list: the columns after the two names, and how to parse them."""

    contents: str
    expected: str
    headings: Sequence[Collection[str]]  # the names of each further column
    parse: Callable[[list[str]], Row[Third] | None]
    # Under a header, a row has a cell for each column, empty where it lacks one.
    parse_columns: Callable[[list[str]], Row[Third] | None]

    def read(self, path: Path) -> tuple[list[Row[Third]], str]:
        """Read a list, and return its rows and the separator that was detected."""
        lines = [
            "" if line[:1] == "#" and _is_comment(path, line) else line for line in read_lines(path)
        ]
        sample = list(islice(filter(str.strip, lines), 4 * HEADER_WITHIN))
        separator = max((*SEPARATORS, SPACES), key=lambda gap: self._fitness(path, sample, gap))
        rows = []
        for number, row in self._rows(path, lines, separator):
            if row is None:
                advice = "quote paths that hold spaces, or separate the columns with tabs"
                found = lines[number - 1][:200]
                raise bad_line(path, number, f"expected {self.expected}; {advice}; found {found!r}")
            rows.append(row)
        if not rows:
            raise InputError("bad_list", f"{path}: holds no {self.contents}")
        return rows, separator

    def _fitness(self, path: Path, lines: list[str], separator: str) -> tuple[bool, int, int]:
        """Rate a separator by (whether a header is found, files that exist, rows that parse)."""
        table = Table.find(path, lines, self._recognise, [separator])
        rows: list[Row[Third]] = []
        with suppress(InputError):
            rows.extend(row for _, row in self._rows(path, lines, separator) if row)
        # Unlike Path.exists, this one takes over-long names calmly.
        present = sum(os.path.lexists(path.parent / name) for row in rows for name in row[:2])
        return bool(table) and separator != SPACES, present, len(rows)

    def _rows(
        self, path: Path, lines: list[str], separator: str
    ) -> Iterator[tuple[int, Row[Third] | None]]:
        parse = self.parse
        if not (table := Table.find(path, lines, self._recognise, [separator])):
            yield from ((number, parse(row)) for number, row in split_rows(path, lines, separator))
            return
        for number, row in split_rows(path, lines[: table.start - 1], separator, is_sample=True):
            if (parsed := parse(row)) and parsed[2] is not None:
                yield number, parsed  # two lists were joined, and the first had no header
        header = table.header
        columns = [
            header.index(n) if n in header else -1 for n in map(str, range(len(self.headings) + 2))
        ]
        # Between spaces, the words of a text or a note run on. A name, label or score cannot.
        runs_on = {*header} - {"0", "1", "2"}
        for number, row in table.rows():
            filled = [*table.filled(number, row, runs_on), ""]
            yield number, self.parse_columns([filled[column] for column in columns])

    def _recognise(self, cells: list[str]) -> list[str] | None:
        """Map a header row to column ids, or return None if the row is not a header.

        The ids are "0" and "1" for the two sides, and "2" onward for `headings`.
        """
        joined = _KNOWN_TEXT.sub(r"\1_", "\0".join(cells)).split("\0")
        names = [re.sub("(?<=.)(file|path)$", "", heading(cell)) for cell in joined]
        header = [""] * len(names)
        for column, words in enumerate((_KNOWN, _QUESTIONED, *self.headings)):
            if places := [place for place, name in enumerate(names) if name in words]:
                header[places[0]] = str(column)
        return header if {"0", "1"} <= {*header} else None


def _is_comment(path: Path, line: str) -> bool:
    return not os.path.lexists(path.parent / re.split(r"[\s,;|]", line)[0])
