"""Lists with a known and a questioned name in each row, however they were separated or headed."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Generic, TypeVar

from balsas.core.errors import InputError
from balsas.formats.files import read_lines
from balsas.formats.tables import HEADER_WITHIN, SEPARATORS, bad_line, heading, split_rows

Third = TypeVar("Third")
Row = tuple[str, str, Third]

_KNOWN = {"known", "enrol", "enroll", "enrolment", "enrollment", "reference", "model", "file1"}
_QUESTIONED = {"questioned", "test", "probe", "segment", "file2"}
_KNOWN_TEXT = re.compile(r"(?i)(?<= )(known|enroll?(?:ment)?) (?=text\b)")
_WORD = re.compile(r""""((?:[^"]|"")*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")


@dataclass(frozen=True)
class Layout(Generic[Third]):
    """What sets one kind of list apart: its columns after the two names."""

    contents: str
    expected: str
    headings: Sequence[Collection[str]]  # the names of each further column
    parse: Callable[[list[str]], Row[Third] | None]
    # Under a header, a row has a cell for each column, empty where it lacks one.
    parse_columns: Callable[[list[str]], Row[Third] | None]

    def read(self, path: Path) -> tuple[list[Row[Third]], str]:
        """The rows, and the separator that they use."""
        lines = [
            "" if line[:1] == "#" and _is_comment(path, line) else line for line in read_lines(path)
        ]
        sample = list(islice(filter(str.strip, lines), 4 * HEADER_WITHIN))
        separator = max((*SEPARATORS, " "), key=lambda gap: self._fitness(path, sample, gap))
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

    def _fitness(self, path: Path, lines: list[str], separator: str) -> tuple[int, int]:
        """How many names, then how many rows, make sense if `separator` is the right one."""
        rows = [row for _, row in self._rows(path, lines, separator) if row]
        # Unlike Path.exists, this one takes over-long names calmly.
        present = sum(os.path.lexists(path.parent / name) for row in rows for name in row[:2])
        return present, len(rows)

    def _rows(
        self, path: Path, lines: list[str], separator: str
    ) -> Iterator[tuple[int, Row[Third] | None]]:
        for start, cells in _cells(path, lines[:HEADER_WITHIN], separator):
            names = _KNOWN_TEXT.sub(r"\1_", " ".join(cells)).split() if separator == " " else cells
            if columns := self._columns(names):
                for number, row in _cells(path, lines, separator):
                    if number > start and row != cells:
                        # With spaces between the columns, the words of a last one run on.
                        last = len(names) - 1 if separator == " " else len(row)
                        padded = [*row[:last], " ".join(row[last:]), *[""] * len(cells)]
                        yield number, self.parse_columns([padded[column] for column in columns])
                    elif number < start and (parsed := self.parse(row)) and parsed[2] is not None:
                        yield number, parsed  # two lists were joined, and the first had no header
                return
        parse = self.parse
        for number, row in _cells(path, lines, separator):
            yield number, parse(row)

    def _columns(self, cells: list[str]) -> list[int] | None:
        """Where a header row puts the known side, the questioned side, and the rest or −1."""
        names = [re.sub("(?<=.)(file|path)$", "", heading(cell)) for cell in cells]
        columns = [
            next((i for i, name in enumerate(names) if name in words), -1)
            for words in (_KNOWN, _QUESTIONED, *self.headings)
        ]
        return columns if min(columns[:2]) >= 0 else None


def _is_comment(path: Path, line: str) -> bool:
    return not os.path.lexists(path.parent / re.split(r"[\s,;|]", line)[0])


def _cells(path: Path, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator != " ":
        return split_rows(path, lines, separator)
    split = _words if any('"' in line or "'" in line for line in lines) else str.split
    return filter(itemgetter(1), enumerate(map(split, lines), 1))


def _words(line: str) -> list[str]:
    found = _WORD.findall(line)
    return [double.replace('""', '"') or single or bare for double, single, bare in found]
