"""Trial lists in Kaldi's and VoxCeleb's order, and score lines in the list's own form."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from balsas.core.errors import UsageError
from balsas.formats.files import PathLike
from balsas.formats.pairs import Layout, Row

LABELS = dict.fromkeys(["target", "tgt", "same", "true", "yes", "1"], True) | dict.fromkeys(
    ["nontarget", "non-target", "imp", "impostor", "different", "false", "no", "0"], False
)


class Texts(NamedTuple):
    is_target: bool | None
    questioned: str
    known: str


@dataclass(frozen=True)
class TrialList:
    """A trial list, stored by column so that millions of trials stay small and quick."""

    known: list[str]
    questioned: list[str]
    is_target: list[bool | None]
    folder: Path = Path()  # that the names are relative to
    separator: str = " "
    texts: Mapping[int, Texts] = field(default_factory=dict)  # by row, for those that have any

    def locate(self, name: str) -> str:
        """Resolve a listed name to a path, allowing for the backslashes of lists from Windows."""
        path = self.folder / name
        if "\\" in name and not os.path.lexists(path):
            path = self.folder / name.replace("\\", "/")
        return str(path)

    def score_lines(self, values: Iterable[float]) -> Iterator[str]:
        spelt = {name: self._quoted(name) for name in {*self.known, *self.questioned}}
        gap = self.separator
        for known, questioned, value in zip(self.known, self.questioned, values, strict=True):
            yield f"{spelt[known]}{gap}{spelt[questioned]}{gap}{value:.6f}\n"

    def _quoted(self, name: str) -> str:
        splits = len(name.split()) > 1 if self.separator == " " else self.separator in name
        doubled = name.replace('"', '""')
        return f'"{doubled}"' if splits or name.startswith(('"', "'")) else name


def read_trials(path: Path, audio_root: PathLike | None = None) -> TrialList:
    """Read a trial list. Its names are relative to `audio_root`, or else to its own folder."""
    folder = path.parent if audio_root is None else Path(audio_root)
    if audio_root is not None and not folder.is_dir():
        raise UsageError("bad_option", f"--audio-root: {folder} is not a folder")
    rows, separator = _LAYOUT.read(path)
    known, questioned = [row[0] for row in rows], [row[1] for row in rows]
    thirds = [row[2] for row in rows]
    texts = {row: third for row, third in enumerate(thirds) if isinstance(third, Texts)}
    labels = [third.is_target if isinstance(third, Texts) else third for third in thirds]
    return TrialList(known, questioned, labels, folder, separator, texts)


def _parse(cells: list[str]) -> Row[Texts | bool | None] | None:
    """Parse a row of a headerless list: two names, an optional label and optional digits.

    Returns None if there is any other column, since its meaning is unknown.
    """
    if len(cells) < 3 or not cells[1]:
        is_pair = len(cells) == 2 and cells[0] and cells[1].casefold() not in LABELS
        return (cells[0], cells[1], None) if is_pair else None
    first, second, third, *words = cells
    if (label := LABELS.get(third.casefold())) is None:
        if (label := LABELS.get(first.casefold())) is None:
            words.insert(0, third)
        else:
            first, second = second, third
    elif third.isdecimal() and words and len(words[0]) == 1:
        return None  # a label, or the first of several spaced digits?
    if not words:
        return (first, second, label) if first else None
    text = " ".join(words)
    return (first, second, Texts(label, text, "")) if first and _DIGITS.fullmatch(text) else None


def _parse_columns(cells: list[str]) -> Row[Texts | bool | None] | None:
    known, questioned, label, text, known_text = cells
    is_target = LABELS.get(label.casefold())
    if not (known and questioned) or (label and is_target is None):
        return None
    return (
        known,
        questioned,
        Texts(is_target, text, known_text) if text or known_text else is_target,
    )


_DIGITS = re.compile(r"\d( *\d)+")
_LAYOUT = Layout(
    "trials",
    "two paths, then optionally a label (target or nontarget, 1 or 0) and digits, as in 40719",
    (
        {"label", "target", "truth", "key", "targettype"},
        {"text", "prompt", "phrase", "digits", "questionedtext", "testtext"},
        {"knowntext", "enroltext", "enrolltext", "enrolmenttext", "enrollmenttext"},
    ),
    _parse,
    _parse_columns,
)
