"""Windowed frames, and the choice of those loud enough to analyse."""

from typing import Literal

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.framing import frame, pre_emphasize

Window = Literal["hann", "hamming"]
# A coefficient, or "adaptive" for each frame's own r₁/r₀.
Emphasis = float | Literal["adaptive"]

_WINDOWS = {"hann": np.hanning, "hamming": np.hamming}


def window_of(name: Window, length: int) -> Array:
    return _WINDOWS[name](length).astype(np.float32)


def emphasized_frames(
    samples: Array, rate: int, emphasis: Emphasis, frame_seconds: float, hop_seconds: float
) -> Array:
    length, hop = round(frame_seconds * rate), round(hop_seconds * rate)
    if not isinstance(emphasis, str):
        return frame(pre_emphasize(samples, coefficient=emphasis), length=length, hop=hop)
    padded = np.r_[np.float32(0), samples]
    present, past = (frame(x, length=length, hop=hop) for x in (padded[1:], padded[:-1]))
    ratios = np.vecdot(present[:, 1:], present[:, :-1]) / (np.vecdot(present, present) + 1e-30)
    frames: Array = present - ratios[:, None] * past
    return frames


def windowed_frames(
    samples: Array,
    rate: int,
    *,
    window: Window = "hann",
    emphasis: Emphasis = 0.95,
    frame_seconds: float = 0.03,
    hop_seconds: float = 0.01,
) -> Array:
    """Pre-emphasise a signal, cut it into frames and apply a window to each.

    Args:
        samples: A mono signal.
        rate: Its sample rate in Hz.
        window: "hann" or "hamming".
        emphasis: The pre-emphasis coefficient, or "adaptive" for each frame's own r₁/r₀.
        frame_seconds: The length of a frame.
        hop_seconds: The time from one frame's start to the next.

    Returns:
        Every whole frame, shaped (frames, samples in a frame).

    Raises:
        KeyError: `window` is unknown.
    """
    frames = emphasized_frames(samples, rate, emphasis, frame_seconds, hop_seconds)
    windowed: Array = frames * window_of(window, frames.shape[1])
    return windowed


def loud_frames(energies: Array, *, range_db: float = 30.0) -> Array:
    """Select the frames that are loud enough to analyse.

    Args:
        energies: Each frame's energy, on a linear scale.
        range_db: How far below the 95th-percentile energy a frame may lie.

    Returns:
        A boolean for each frame; always false where the energy is zero.
    """
    floor = np.quantile(energies, 0.95) * 10 ** (-range_db / 10) if len(energies) else 0
    loud: Array = (energies >= floor) & (energies > 0)
    return loud
