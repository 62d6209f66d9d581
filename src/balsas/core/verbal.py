"""Likelihood ratios in figures and words. The words rate the evidence, never the identity."""

import math
from collections.abc import Sequence

# Each band's greatest ratio; the reciprocals support the other proposition.
SCALE = (
    (2, "no"),
    (10, "weak"),
    (100, "moderate"),
    (1_000, "moderately strong"),
    (10_000, "strong"),
    (1_000_000, "very strong"),
    (math.inf, "extremely strong"),
)

# The bands of Bastys, Kisel and Šalna (2010), which begin at log ratios of 2, 3, 4.6 and 6.
PUBLISHED_SCALE = (
    (math.exp(2), "no"),
    (math.exp(3), "limited"),
    (math.exp(4.6), "moderate"),
    (math.exp(6), "moderately strong"),
    (math.inf, "strong"),
)


def band_of(llr: float, scale: Sequence[tuple[float, str]] = SCALE) -> int:
    """Return the index of the ratio's verbal band, rounding as in print so that the two agree."""
    return next(band for band, (greatest, _) in enumerate(scale) if two_figures(llr) <= greatest)


def published_strength(llr: float) -> str:
    """Describe a log likelihood ratio by the highest band of `PUBLISHED_SCALE` that it reaches."""
    times = math.exp(min(abs(llr), 100))
    strength = next(words for limit, words in PUBLISHED_SCALE if times < limit)
    if strength == "no":
        return "inconclusive"
    return f"{strength} support for {'this' if llr > 0 else 'another'} speaker"


def two_figures(llr: float) -> float:
    """The ratio, or its reciprocal if that is the larger, to two significant figures."""
    return float(f"{math.exp(abs(llr)):.2g}")


def describe(llr: float, *, is_read_in_part: bool = False) -> str:
    where = "the readable part of " * is_read_in_part + "the questioned recording"
    times = two_figures(llr)
    strength = SCALE[band_of(llr)][1]
    if strength == "no":
        return (
            "The findings are about as probable whether or not the known speaker talks in "
            f"{where}: no support for either proposition."
        )
    present, absent = "the known speaker talks", "only other people talk"
    favoured, other = (present, absent) if llr > 0 else (absent, present)
    return (
        f"The findings are about {times:,.10g} times more probable if {favoured} in {where} "
        f"than if {other}: {strength} support for "
        f"{'the same speaker' if llr > 0 else 'different speakers'}."
    )
