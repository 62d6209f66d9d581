"""Kaldi's mel filterbank: 16 kHz, 25 ms frames every 10 ms, snipped edges, no dither."""

from functools import cache
from typing import Literal

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import HOP, RATE
from balsas.dsp.framing import frame, pre_emphasize
from balsas.dsp.spectrum import fft_size, filtered_power, triangular_filters

Window = Literal["povey", "hamming", "hann"]
Filters = Literal["kaldi", "slaney"]

BINS = 80
FRAME_LENGTH = 400
_EMPHASIS = 0.97
_FLOOR = np.finfo(np.float32).eps


def _mel(hertz: Array | float) -> Array:
    return np.asarray(1127 * np.log1p(hertz / 700))


CENTRES_HZ = 700 * np.expm1(np.linspace(_mel(20), _mel(RATE / 2), BINS + 2)[1:-1] / 1127)


@cache
def _window_and_filters(
    window: Window, filters: Filters, bins: int, rate: int
) -> tuple[Array, Array]:
    length = rate * FRAME_LENGTH // RATE
    shape = (
        np.hamming(length)
        if window == "hamming"
        else np.hanning(length) ** (0.85 if window == "povey" else 1)
    )
    hertz = np.fft.rfftfreq(fft_size(length), 1 / rate)
    if filters == "kaldi":
        weights = triangular_filters(_mel(hertz), float(_mel(20)), float(_mel(rate / 2)), bins)
    else:  # on a scale that is linear up to 1 kHz, and of equal area
        mels = np.linspace(0, 15 + 27 * np.log(rate / 2000) / np.log(6.4), bins + 2)
        edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
        places = np.interp(hertz, edges, np.arange(bins + 2))
        weights = triangular_filters(places, 0, bins + 1, bins) * 2 / (edges[2:] - edges[:-2])
    return shape.astype(np.float32), weights


def mel_energies(
    samples: Array,
    *,
    window: Window = "povey",
    filters: Filters = "kaldi",
    bins: int = BINS,
    rate: int = RATE,
) -> Array:
    """Mel energies before the logarithm, as (frames, bins). `filters="slaney"` gives librosa's."""
    samples, hop = samples.astype(np.float32, copy=False), rate * HOP // RATE
    shape, weights = _window_and_filters(window, filters, bins, rate)
    plain = frame(samples, length=len(shape), hop=hop)
    # Kaldi centres and emphasises each frame. Emphasising the signal once differs only by a
    # constant per frame, and in a frame's first sample, where the Povey window is zero.
    frames = frame(pre_emphasize(samples, coefficient=_EMPHASIS), length=len(shape), hop=hop)
    if shape[0]:
        frames = frames.copy()
        frames[:, 0] = (1 - _EMPHASIS) * plain[:, 0]
    offsets = (1 - _EMPHASIS) * plain.mean(axis=1)
    return filtered_power(frames, shape, weights, offsets=offsets)


def log_energies(energies: Array) -> Array:
    """Take the logarithm of mel energies, with Kaldi's floor."""
    logs: Array = np.log(np.maximum(energies, _FLOOR))
    return logs
