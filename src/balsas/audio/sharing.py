"""Whether two recordings hold the very same sound, even re-encoded, filtered or cut."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from balsas.core.arrays import Array
from balsas.core.speech import FRAME_RATE, Speech
from balsas.features.filterbank import CENTRES_HZ

_BAND = (CENTRES_HZ > 300) & (CENTRES_HZ < 3300)  # what every line passes
_WINDOW, _STEP, _BLOCK = 500, 250, 2048  # frames
_WINDOWS_AT_ONCE = 16
_LEAST_SPOKEN = 0.25
SAME_SOUND = 0.18  # other words of one speaker on one occasion reach about 0.1


class Likeness(NamedTuple):
    correlation: float
    first_seconds: float
    second_seconds: float


def texture(speech: Speech) -> Array:
    """The spectrogram's fine detail, which no speaker can repeat. Pauses are zero."""
    length = round(speech.intervals[-1][1] * FRAME_RATE) + _BLOCK
    detail = np.zeros((length, _BAND.sum()), np.float32)
    for block in speech.blocks():
        energies = block.filterbank[:, _BAND]
        logs = np.log(energies + 0.2 * energies.mean(axis=0) + 1e-20)
        logs -= ndimage.uniform_filter1d(logs, 7, axis=0)
        logs -= ndimage.uniform_filter1d(logs, 5, axis=1)
        spoken = np.flatnonzero(block.is_speech[: len(logs)])
        detail[block.start + spoken] = np.tanh(logs[spoken] / (logs[spoken].std() + 1e-20))
    return detail


def likeness(first: Array, second: Array) -> Likeness:
    """The best correlation of any 5 s of one texture with any of the other."""
    hop = _BLOCK - _WINDOW
    blocks = sliding_window_view(first, _BLOCK, axis=0)[::hop]
    spectra = np.ascontiguousarray(fft.rfft(blocks).transpose(2, 0, 1))
    power = np.r_[0, np.cumsum((first**2).sum(axis=1, dtype=float))]
    power = (power[_WINDOW:] - power[:-_WINDOW])[: len(blocks) * hop]
    windows = sliding_window_view(second, _WINDOW, axis=0)[::_STEP]
    rows = np.flatnonzero(windows[:, 0].astype(bool).mean(axis=1) >= _LEAST_SPOKEN)
    # A nearly silent stretch would correlate with anything.
    scale = (np.maximum(power, power.max() / 3 + 1e-9) ** -0.5).astype(np.float32)
    best = Likeness(0.0, 0.0, 0.0)
    for start in range(0, len(rows), _WINDOWS_AT_ONCE):
        own = windows[rows[start : start + _WINDOWS_AT_ONCE]]
        own = own / np.linalg.norm(own, axis=(1, 2), keepdims=True)
        products = spectra @ np.ascontiguousarray(fft.rfft(own, _BLOCK).conj().transpose(2, 1, 0))
        found = fft.irfft(products.T)[..., :hop].reshape(len(own), -1) * scale
        row, lag = np.unravel_index(found.argmax(), found.shape)
        times = int(lag) / FRAME_RATE, int(rows[start + row]) * _STEP / FRAME_RATE
        best = max(best, Likeness(float(found[row, lag]), *times))
    return best
