"""Acoustic fingerprints, which find the very same sound in two recordings.

As in Haitsma and Kalker (2002), each 10 ms frame gets 32 bits: the signs of the spectrogram's
finest detail. A codec keeps most of them, and no speaker can repeat them. Level, spectral
envelope and phase are gone, so neither the words nor the voice can be rebuilt.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.speech import FRAME_RATE, Interval, Speech
from balsas.dsp.framing import moving_mean
from balsas.dsp.runs import bridge, find_runs

FOLLOWING = 0.11  # agreement that shows one sound, where its lag is known

_BITS = 32
_BINS = slice(8, 44)  # 300 to 2,000 Hz, which every line passes, and two more on each side
_ORDER = np.r_[2:34:2, 3:34:2]  # neighbours are alike, so each half of a code has every other one
_DETAIL = (np.eye(36, dtype=np.float32) - moving_mean(np.eye(36), 7)).T[:, _ORDER]  # across bins
_BLOCK = 4096  # frames that share a lookup table
_THOROUGH_FRAMES = 1800 * FRAME_RATE  # the work grows with the product of two lengths
_MARGIN, _CONTEXT = 100, 1500  # frames around a hit: for its sieves, and to follow it
_ONE_BIT = np.r_[0, 2 ** np.arange(16)]  # the ways in which half a code may be nearly right
_PAUSE_FRAMES = 15
_BRIEF_FRAMES, _EXCERPT_SHARE = 800, 0.75
# The mean agreement times the root of the number of frames: for other words, and for the same.
_EXCERPT_EVIDENCE = 3.0, 5.0
_CHANCE = 0.19  # agreement, from −1 to 1, that other words of one speaker seldom keep up
_EVIDENCE = 22.0  # agreement above chance, summed over a stretch's frames
_LEAST_FRAMES = 80  # one speaker can repeat a single word closely, but not a phrase
# The frames around a hit that are compared, and the agreement that they must reach.
_SIEVES = (np.array([-10, 10]), 0.24), (np.array([-20, -6, 6, 20]), 0.25), (np.r_[-46:47:4], 0.27)


@dataclass(frozen=True)
class Fingerprint:
    """For each channel, a 32-bit code for each frame, which is 0 where there is no speech."""

    channels: Mapping[int, Array]

    @classmethod
    def of(cls, channels: Sequence[Speech]) -> Self:
        return cls({speech.channel: _codes(speech) for speech in channels})

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        return cls({int(channel): codes.astype(np.uint32) for channel, codes in arrays.items()})

    def arrays(self) -> Arrays:
        return {str(channel): codes for channel, codes in self.channels.items()}


class Stretch(NamedTuple):
    channel: int
    start: float
    end: float


class Match(NamedTuple):
    """The same audio in two recordings: where it lies in the reference and in the probe."""

    reference: Stretch
    probe: Stretch


def find_matches(
    references: Sequence[Fingerprint], probe: Fingerprint, *, thorough: bool = False
) -> list[list[Match]]:
    """For each reference, the stretches of about 1 s or more that it shares with the probe.

    Each answer depends on that pair alone. Matches may overlap. A `thorough` search takes ten
    times as long, and finds short stretches through worse lines.
    """
    if not references:
        return []
    owners = [(row, channel) for row, one in enumerate(references) for channel in one.channels]
    gap = np.zeros(_MARGIN, np.uint32)
    parts = [references[row].channels[channel] for row, channel in owners]
    # Every part starts at an even frame, so that the same frames are looked up in any company.
    padded = [own for part in parts for own in (part, gap[: _MARGIN - len(part) % 2])]
    joined = np.concatenate([gap, *padded])
    starts = _MARGIN + np.cumsum([0, *map(len, padded)])[::2]
    found: list[list[Match]] = [[] for _ in references]
    for channel, codes in probe.channels.items():
        is_thorough = thorough and len(codes) <= _THOROUGH_FRAMES
        size, flips = (_BLOCK // 8, _ONE_BIT) if is_thorough else (_BLOCK, _ONE_BIT[:1])
        reached: dict[tuple[int, int], float] = {}  # how far each part and lag has been compared
        for first in range(0, len(codes), size):
            for part, lag in _candidates(joined, starts, codes[first : first + size], flips):
                lag -= first
                if reached.get((part, lag), 0) >= first + size:
                    continue
                start, stop = max(first - _CONTEXT, 0), first + size + _CONTEXT
                reached |= {(part, lag + step): stop - _MARGIN for step in range(-2, 3)}
                (row, own), shift = owners[part], lag / FRAME_RATE
                found[row] += [
                    Match(Stretch(own, onset + shift, end + shift), Stretch(channel, onset, end))
                    for onset, end in _same_sound(parts[part], codes, lag, start, stop)
                ]
    return found


def is_excerpt(reference: Fingerprint, probe: Fingerprint, *, same_words: bool) -> bool:
    """Whether nearly all of a brief probe is in the reference, by trying every lag.

    This works on audio too degraded for `find_matches`, which is enough for a long probe.
    """
    for codes in (one for one in probe.channels.values() if len(one) <= _BRIEF_FRAMES):
        spoken = np.flatnonzero(codes)
        for other in reference.channels.values():
            for first in range(0, len(other), _BLOCK - _BRIEF_FRAMES):
                own, there = (
                    np.fft.rfft(_signs(one), 2 * _BLOCK) for one in (codes, other[first:][:_BLOCK])
                )
                products = own.conj() * there
                sums, counts = np.fft.irfft([products[:-1].mean(axis=0), products[-1]])
                is_whole = counts > _EXCERPT_SHARE * len(spoken)
                if (
                    sums[is_whole] > _EXCERPT_EVIDENCE[same_words] * np.sqrt(counts[is_whole])
                ).any():
                    return True
    return False


def _signs(codes: Array) -> Array:
    """Unpack codes to a row of ±1 for each bit, plus a row of 1; all 0 where there is no speech."""
    bits = np.unpackbits(np.ascontiguousarray(codes).view(np.uint8).reshape(-1, 4), axis=1).T
    signs: Array = np.vstack([2 * bits.astype(np.float32) - 1, np.ones(len(codes), np.float32)])
    return signs * (codes > 0)


def agreement(first: Array, second: Array) -> Array:
    """The bit agreement of two runs of codes per frame: −1 to 1, or 0 if either has no speech."""
    shares = 1 - np.bitwise_count(first ^ second) * np.float32(2 / _BITS)
    return np.where(np.minimum(first, second) > 0, shares, 0)


def aligned(reference: Array, codes: Array, lag: int, start: int, stop: int) -> Array:
    """The reference's codes that lie `lag` frames after `codes[start:stop]`, with 0 outside it."""
    found = np.zeros(len(codes[start:stop]), np.uint32)
    own = reference[max(start + lag, 0) : max(start + lag + len(found), 0)]
    found[max(-start - lag, 0) :][: len(own)] = own
    return found


def _codes(speech: Speech) -> Array:
    codes = np.zeros(round(speech.intervals[-1][1] * FRAME_RATE), np.uint32)
    for block in speech.blocks():
        energies = moving_mean(block.filterbank[:, _BINS], 5)
        # What is faint beside the second around it is the first that noise and codecs change.
        logs = np.log(energies + moving_mean(energies, 101) + 1e-20)
        logs -= moving_mean(logs, 15)
        own = np.packbits(logs @ _DETAIL > 0).view("<u4") * block.is_speech[: len(logs)]
        place = codes[block.start : block.start + len(own)]
        place[:] = own[: len(place)]
    return codes


def _candidates(joined: Array, starts: Array, block: Array, flips: Array) -> list[tuple[int, int]]:
    """Find (part of `joined`, lag) pairs where half a code matches and nearby frames agree."""
    block = np.pad(block, _MARGIN)
    spoken = np.flatnonzero(block)
    halves, own_halves = joined.view(np.uint16), block.view(np.uint16).reshape(-1, 2)
    hits = []
    for half in (0, 1):
        table = np.zeros(2**16, np.int16)
        table[own_halves[spoken, half] ^ flips[::-1, None]] = spoken
        table[0] = 0
        places = table.take(halves[half::4])
        rows = np.flatnonzero(places)
        hits.append(np.array([2 * rows, places[rows]]))
    there, here = np.hstack(hits)
    for offsets, least in _SIEVES:
        around = joined.take(there + offsets[:, None]), block.take(here + offsets[:, None])
        scores = agreement(*around).mean(axis=0)
        there, here, scores = (values[scores > least] for values in (there, here, scores))
    parts = np.searchsorted(starts, there, side="right") - 1
    lags = there - starts[parts] - here + _MARGIN
    best_first = np.argsort(-scores, kind="stable")
    found = np.column_stack([parts, lags])[best_first].tolist()
    return list(dict.fromkeys(map(tuple, found)))


def _same_sound(
    reference: Array, codes: Array, lag: int, start: int, stop: int
) -> Iterator[Interval]:
    """Yield the intervals, from frame `start` to `stop`, in which the codes agree at this lag."""
    own, other = codes[start:stop], aligned(reference, codes, lag, start, stop)
    spoken: Array = np.flatnonzero(np.minimum(own, other))
    shares = agreement(own[spoken], other[spoken])
    if not _is_evidence(shares):
        return
    # With the lag known, far less agreement shows how far the sound goes on.
    for first, last in find_runs(bridge(moving_mean(shares, 61) > FOLLOWING, gap=30)).tolist():
        if _is_evidence(shares[first:last]):
            begin, end, _ = _best_run(shares[first:last] - FOLLOWING)
            frames = start + spoken[first + begin : first + end]
            # The first frames after a pause agree too easily to count by themselves.
            parts = np.split(frames, np.flatnonzero(np.diff(frames) > _PAUSE_FRAMES) + 1)
            parts = [part for part in parts if len(part) > _PAUSE_FRAMES] or parts
            yield int(parts[0].min()) / FRAME_RATE, int(parts[-1].max() + 1) / FRAME_RATE


def _is_evidence(shares: Array) -> bool:
    begin, end, total = _best_run(shares - _CHANCE)
    return total > _EVIDENCE and end - begin >= _LEAST_FRAMES


def _best_run(values: Array) -> tuple[int, int, float]:
    """The start, the end and the sum of the run of values with the greatest sum."""
    sums = np.r_[0, np.cumsum(values)]
    end = int((sums - np.minimum.accumulate(sums)).argmax())
    begin = int(sums[: end + 1].argmin())
    return begin, end, float(sums[end] - sums[begin])
