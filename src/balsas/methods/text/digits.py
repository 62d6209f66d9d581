"""Checking each digit of a reply against the speaker's other enrolled digits."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from balsas.core.arrays import Array
from balsas.core.words import Words
from balsas.learn.vectors import unit

Examples = Mapping[str, Sequence[Array]]  # each word's takes

MOST_DIGIT_REGRET = 0.35  # past this, another digit was said

_FEWEST_ENROLLED, _FEWEST_SAID = 6, 4
# Costs are in the usual distance from a frame to the nearest enrolled one.
_SKIP = 0.2  # of a frame left off either end of a take, since noise hides a word's faint edges
# Handicaps of the readings that add a digit or leave one out, in the unit of the regret.
_ADDED, _MISSING = 0.4, -0.25
_SLACK = 15  # frames by which a rival may move either end of a digit


def has_rivals(examples: Examples, words: Words) -> bool:
    """Whether so many digits are enrolled and said that other speech must lose somewhere."""
    enrolled = {word for word in examples if word.isdecimal()}
    return len(enrolled) >= _FEWEST_ENROLLED and len(words) >= _FEWEST_SAID and {*words} <= enrolled


def digit_regrets(examples: Examples, frames: Array, words: Words) -> Array:
    """Return, for each of `words`, how much better the frames fit with that one digit changed.

    It may be replaced by another digit, by two or by none. The gain is relative to the usual cost
    of one digit, and negative where the claimed digit wins.
    """
    takes = {word: [*map(unit, own)] for word, own in examples.items() if word.isdecimal()}
    # Each side was centred on its own digits, so the reply moves to the centre of those claimed.
    centre = np.concatenate([take for word in words for take in examples[word]]).mean(axis=0)
    frames = unit(frames + centre)
    nearest = np.max([(frames @ take.T).max(axis=1) for own in takes.values() for take in own], 0)
    usual = max(1 - float(nearest.mean()), 1e-3)

    def chain(frames: Array, slots: Iterable[Sequence[Array]]) -> Array:
        totals = [np.r_[0, np.full(len(frames), np.inf)]]
        for own in slots:
            totals.append(_after(totals[-1], frames, own, usual))
        return np.array(totals)

    # The least cost of the frames before and after each time, for each number of digits said.
    before = chain(frames, (takes[word] for word in words))
    backwards = ([take[::-1] for take in takes[word]] for word in reversed(words))
    after = chain(frames[::-1], backwards)[::-1, ::-1]
    if not np.isfinite(claimed := before[-1, -1]):
        return np.full(len(words), np.inf)

    # All the digits meet their rivals at once, each in a window of its own.
    cuts = (before + after).argmin(axis=1)
    width = min(int(np.diff(cuts).max()) + 2 * _SLACK, len(frames))
    times = (cuts[:-1] - _SLACK).clip(0, len(frames) - width)[:, None] + np.arange(width + 1)
    starts, ends = (np.take_along_axis(side, times, 1) for side in (before[:-1], after[1:]))
    windows = frames[times[:, :-1]]
    one = np.array([_after(starts, windows, own, usual) for own in takes.values()])
    two = _after(one.min(axis=0), windows, (t for own in takes.values() for t in own), usual)
    one[np.equal.outer(list(takes), words)] = np.inf

    def gain(totals: Array) -> Array:
        gained: Array = (claimed - (totals + ends).min(axis=1)) * len(words) / len(frames)
        return gained

    readings = gain(one.min(axis=0)), gain(two) - _ADDED, gain(starts) - _MISSING
    regrets: Array = np.max(readings, axis=0)
    return regrets


def _after(totals: Array, frames: Array, takes: Iterable[Array], usual: float) -> Array:
    """Extend the least costs up to each time by one word: the best of its `takes`, warped.

    `totals` is one longer than `frames` in time, and any leading axes are separate problems.
    """
    entering = totals[..., :-1]
    leaving = np.full(totals.shape, np.inf)
    for take in takes:
        costs = np.moveaxis(1 - frames @ take.T, -1, 0).astype(float, order="C") / usual
        sums = costs.cumsum(axis=-1)
        last, earlier = np.full((2, *totals.shape), np.inf)
        for row, (own, so_far) in enumerate(zip(sums, sums - costs, strict=True)):
            reached = np.minimum(last, earlier)[..., :-1]
            np.minimum(reached, entering + _SKIP * max(row - 1, 0), out=reached)
            # A running minimum covers every number of frames for which the path may stay here.
            last, earlier = earlier, last
            last[..., 1:] = own + np.minimum.accumulate(reached - so_far, axis=-1)
            np.minimum(leaving, last + _SKIP * max(len(take) - 2 - row, 0), out=leaving)
    return leaving
