"""Handling a method's InputError for one take or pair: name the file, or skip it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import InputError

Given = TypeVar("Given")
Made = TypeVar("Made")


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Prefix any InputError with `name`, since a method does not know which file it refuses."""
    try:
        yield
    except InputError as error:
        raise InputError(error.code, f"{name}: {error}") from None


def attempt(function: Callable[[Given], Made], argument: Given) -> Made | None:
    """Call `function`, and return None if it raises InputError."""
    try:
        return function(argument)
    except InputError:
        return None


def score_each(
    score: Callable[[Sequence[Given]], Array], known: Sequence[Given | None]
) -> tuple[Array, dict[int, InputError]]:
    """Score each of `known`, with NaN where it is None or refused; also return errors by row."""
    values = np.full(len(known), np.nan)
    present = {row: one for row, one in enumerate(known) if one is not None}
    refusals = {}
    try:
        if present:
            values[list(present)] = score(list(present.values()))
    except InputError:
        for row, one in present.items():
            try:
                values[row] = score([one])[0]
            except InputError as error:
                refusals[row] = error.with_traceback(None)
    return values, refusals
