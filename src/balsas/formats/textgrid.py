"""Reading Praat's TextGrid, long or short.

Both are one sequence of numbers, quoted texts and flags; Praat passes over everything else.
praatio misreads times below zero, and texts that look like the long form's headings.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""\s*+(?:"(?P<text>(?:[^"]++|"")*+)"|![^\n]*+"""
    r"""|(?P<number>[-+]?(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:[eE][-+]?\d++)?)(?!\S)"""
    r"""|(?P<flag><exists>|<absent>)|[^\s"=]*+=|[^\s"]++|"|\Z)"""
)


class Tier(NamedTuple):
    name: str
    intervals: list[tuple[float, float, str]]


def read_tiers(content: str) -> list[Tier]:
    """Parse the interval tiers, skipping point tiers. Raises ValueError if the file is damaged."""
    tokens: Iterator[re.Match[str]] = (one for one in _TOKEN.finditer(content) if one.lastgroup)

    def take(kind: str) -> str:
        if not (token := next(tokens, None)) or token.lastgroup != kind:
            raise ValueError(f"expected a {kind}")
        return token[kind]

    def text() -> str:
        return take("text").replace('""', '"')

    def number() -> float:
        return float(take("number").replace(",", "."))

    _, kind, _, _ = text(), text(), number(), number()
    if kind != "TextGrid":
        raise ValueError(kind)
    tiers = []
    for _ in range(int(take("number")) if take("flag") == "<exists>" else 0):
        kind, name, _, _, count = text(), text(), number(), number(), int(take("number"))
        if kind == "IntervalTier":
            tiers.append(Tier(name, [(number(), number(), text()) for _ in range(count)]))
        else:
            for _ in range(count):
                number(), text()
    return tiers
