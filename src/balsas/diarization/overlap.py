"""The segmentation's local speakers, matched with the voices that clustering found."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from balsas.audio.parts import frames_of
from balsas.core.arrays import Array
from balsas.core.turns import Interval
from balsas.diarization.segmentation import PAIRS, Window
from balsas.dsp.runs import bridge, find_runs, mask_of

_LIKELY = 0.5
_PAUSE_FRAMES = 100  # the network detects every pause, which a turn is meant to include
_MARGIN_FRAMES, _LEAST_FRAMES = 10, 80
_IN_OVERLAP = 0.1  # how much a frame tells about a speaker who is not alone in it


def overlap_and_silence(windows: Sequence[Window], length: int) -> tuple[Array, Array]:
    """For each frame: whether two people talk, and whether it is well away from all speech."""
    is_overlap, is_spoken = np.zeros(length, bool), np.ones(length, bool)
    for window in windows:
        is_overlap[window.frames] = window.together.sum(axis=1) > _LIKELY
        is_spoken[window.frames] = window.probabilities[:, 0] < _LIKELY
    turns = find_runs(bridge(is_spoken, gap=_PAUSE_FRAMES))
    return is_overlap, ~mask_of(turns + np.array([-_MARGIN_FRAMES, _MARGIN_FRAMES]), length)


def who_talks(windows: Sequence[Window], cells: Array, labels: Array, scores: Array) -> Array:
    """Whether each voice talks in each frame, shaped (voices + 1, frames).

    `cells` has each frame's cell or −1. `labels` has each cell's voice, or −1 where it was left
    out, and `scores` its likeness to every voice. The last row is for whoever talks
    over a voice that is the only one.
    """
    owners = np.r_[labels, -1][cells]
    talks: Array = owners == np.arange(scores.shape[1] + 1)[:, None]
    is_in_turn = np.any([bridge(own, gap=_PAUSE_FRAMES) for own in talks], axis=0)
    for window in windows:
        frames = np.arange(window.frames.start, window.frames.stop)
        with_another = window.together @ np.eye(3)[PAIRS].sum(axis=1)
        weights = (window.alone + _IN_OVERLAP * with_another) * (cells[frames, None] >= 0)
        voices = _assign(weights.T @ scores[cells[frames]])
        first, second, _ = voices[np.argsort(-window.alone - with_another, axis=1)].T
        if scores.shape[1] == 2:  # a third local speaker is one of them, under a new label
            first, second = (
                np.where(first < 0, 1 - second, first),
                np.where(second < 0, 1 - first, second),
            )
        elif scores.shape[1] == 1:
            first, second = np.zeros_like(first), np.ones_like(second)
        is_overlap = window.together.sum(axis=1) > _LIKELY
        # Beside overlaps, the network adds the quiet speech that lies outside every turn.
        is_active = is_overlap | (window.probabilities[:, 0] < _LIKELY) & ~is_in_turn[frames]
        talks[:, frames[is_overlap]] = False
        talks[first[is_active], frames[is_active]] = talks[
            second[is_overlap], frames[is_overlap]
        ] = True
    return talks


def tells_apart(
    windows: Sequence[Window], first: Sequence[Interval], second: Sequence[Interval]
) -> bool:
    """Whether segmentation mostly finds two speakers in the windows that hold both voices."""
    length = max((window.frames.stop for window in windows), default=0)
    masks, likeness = np.array([frames_of(first, length), frames_of(second, length)]), []
    for window in windows:
        if (own := masks[:, window.frames]).sum(axis=1).min() >= _LEAST_FRAMES:
            likeness.append(window.alone[own[0]].mean(axis=0) @ window.alone[own[1]].mean(axis=0))
    return bool(likeness) and bool(np.mean(likeness) < _LIKELY)


def _assign(affinities: Array) -> Array:
    """A different voice for each of the three local speakers, or −1 where the voices run out."""
    affinities = affinities - affinities.mean(axis=1, keepdims=True)
    near = np.unique(np.argsort(-affinities, axis=1)[:, :3]).tolist()
    options = np.array([*permutations(near + [-1] * (3 - len(near)), 3)])
    totals = np.pad(affinities, ((0, 0), (0, 1)))[np.arange(3), options].sum(axis=1)
    best: Array = options[totals.argmax()]
    return best
