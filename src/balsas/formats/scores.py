"""Score files: `known questioned value` or the value first, from Balsas or any other tool."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.formats.pairs import Layout, Row
from balsas.formats.trials import LABELS, TrialList


def read_scores(path: Path, listed: TrialList) -> Array:
    """Read the score of each listed trial, matched by its two names; NaN where there is none."""
    try:
        return _joined(path, _LAYOUT.read(path)[0], listed)
    except InputError as error:
        try:  # VoxCeleb's tools write the score first
            return _joined(path, _SCORE_FIRST.read(path)[0], listed)
        except InputError:
            raise error from None


def _joined(path: Path, rows: list[Row[float]], listed: TrialList) -> Array:
    values = [row[2] for row in rows]
    known, questioned = [row[0] for row in rows], [row[1] for row in rows]
    if known != listed.known or questioned != listed.questioned:
        given: dict[tuple[str, str], float] = {}
        for first, second, value in rows:
            if given.setdefault((first, second), value) != value and not math.isnan(value):
                raise InputError("bad_list", f"{path}: two different scores for {first} {second}")
        values = [
            given.get(pair, np.nan) for pair in zip(listed.known, listed.questioned, strict=True)
        ]
    found = np.array(values, float)
    if np.isnan(found).all():
        example = f"{listed.known[0]} {listed.questioned[0]}"
        raise InputError("bad_list", f"{path}: has no score for any trial, such as {example}")
    return found


def _parse(cells: list[str]) -> Row[float] | None:
    # WeSpeaker appends the trial's label.
    if len(cells) != 3 and (len(cells) != 4 or cells[3].casefold() not in LABELS):
        return None
    if len(cells) == 4 and cells[3].isdecimal() and cells[2].lstrip("-").isdecimal():
        return None  # a label, or what followed a decimal comma?
    try:
        value = float(cells[2].replace(",", "."))
    except ValueError:
        return None
    return None if math.isinf(value) else (cells[0], cells[1], value)


_HEADINGS = {"score", "llr", "value"}
_LAYOUT = Layout("scores", "two names and a finite score", [_HEADINGS], _parse, _parse)
_SCORE_FIRST = replace(_LAYOUT, parse=lambda cells: _parse([*cells[1:3], cells[0], *cells[3:]]))
