"""Bringing numbered lines, and names without a colon, to the layout `Name: speech`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

_LINE_NUMBER = re.compile(r"\s*+(\d{1,5})[.)]?\s++(?!:)")
_CLOCK = r"[\[(]?\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,3})?[\])]?"
_NAME = r"(?P<name>[^\W\d_][\w'-]{0,30}+(?:[.,]? \w[\w'-]{0,30}+){0,2})"
# Ways to name a speaker without a colon. Speech can look like any of them, but not line after line.
_LAYOUTS = [
    re.compile(rf"\s*+(?:{_CLOCK}\s++)?{layout}")
    for layout in (
        rf"\[{_NAME}\](?!\s*+:)",
        rf"{_NAME} *+\t",
        rf"{_NAME} [-\u2013\u2014] ",
        r"(?P<name>[QA])\.\s",
        rf"{_NAME}(?:\s++{_CLOCK})?\s*+$",
    )
]
_LEAST_TURNS, _LINES_A_TURN, _LEAST_NUMBERS = 3, 5, 10


def in_plain_layout(lines: Iterable[str]) -> list[str]:
    return _with_colons(_unnumbered(lines))


def _unnumbered(lines: Iterable[str]) -> list[str]:
    """Keep the lines with words, less their numbers if most have one, as in a court's record."""
    lines = [line for line in lines if any(map(str.isalpha, line))]
    found = [*map(_LINE_NUMBER.match, lines)]
    numbers = [one[1] for one in found if one]
    if 2 * len(numbers) <= len(lines) or len(set(numbers)) < _LEAST_NUMBERS:
        return lines
    return [line[one.end() :] if one else line for line, one in zip(lines, found, strict=True)]


def _with_colons(lines: list[str]) -> list[str]:
    """Rewrite speakers' names as `Name:`, if two or more take turns in another layout."""
    for layout in _LAYOUTS:
        found = [
            one if one and one["name"][0].isupper() else None for one in map(layout.match, lines)
        ]
        counts = Counter(one["name"] for one in found if one)
        turns = [count for count in counts.values() if count >= _LEAST_TURNS]
        if len(turns) < 2 or _LINES_A_TURN * sum(turns) < len(lines):
            continue
        if layout is _LAYOUTS[-1]:
            # A line such as "Thanks" looks like a name too, but it is rare, or stands next to one.
            found = [one if one and counts[one["name"]] >= _LEAST_TURNS else None for one in found]
            if not found[0] or any(all(pair) for pair in pairwise(found)):
                continue
        return [
            f"{one['name']}: {line[one.end() :]}" if one else line
            for line, one in zip(lines, found, strict=True)
        ]
    return lines
