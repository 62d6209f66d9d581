"""Selecting time spans of a channel's speech as a `Speech` of their own."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import FRAME_RATE, Block, Interval, PooledSums, Speech
from balsas.dsp.runs import find_runs, mask_of


def part_of(
    speech: Speech, spans: Sequence[Interval], pooled: PooledSums | None = None
) -> Speech | None:
    """The speech within `spans`, which may overlap; None if there is none."""
    length = round(speech.intervals[-1][1] * FRAME_RATE)
    kept = frames_of(speech.intervals, length) & frames_of(spans, length)
    if not (intervals := tuple(intervals_of(kept))):
        return None
    blocks = partial(_masked, speech, kept)
    return Speech(
        speech.channel, intervals, speech.measure(intervals), blocks, speech.measure, pooled
    )


def outside(spans: Sequence[Interval]) -> list[Interval]:
    """The complement of sorted, disjoint spans, from 0 to infinity."""
    ends = [0.0, *(time for span in spans for time in span), math.inf]
    return list(zip(ends[::2], ends[1::2], strict=True))


def frames_of(spans: Sequence[Interval], length: int) -> Array:
    runs = np.reshape(spans, (-1, 2)).clip(0, length / FRAME_RATE)
    return mask_of(np.round(runs * FRAME_RATE).astype(int), length)


def intervals_of(frames: Array) -> list[Interval]:
    return [(start, end) for start, end in (find_runs(frames) / FRAME_RATE).tolist()]


def _masked(speech: Speech, kept: Array) -> Iterator[Block]:
    for block in speech.blocks():
        own = kept[block.start :][: len(block.is_speech)]
        if (is_speech := block.is_speech & np.pad(own, (0, len(block.is_speech) - len(own)))).any():
            # The quiet around a part may be another voice, so it gives no context.
            yield replace(block, is_speech=is_speech, is_context=is_speech)
