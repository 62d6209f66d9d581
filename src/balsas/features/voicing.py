"""The fundamental frequency, from the window-corrected autocorrelation (Boersma, 1993)."""

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.framing import frame
from balsas.dsp.peaks import find_peaks, first_of_each
from balsas.dsp.spectrum import fft_size

_CANDIDATES = 5
_VOICING = 0.45
_SILENCE = 0.03  # of the highest amplitude
_OCTAVE_COST = 0.01
_JUMP_COST = 0.35  # for each octave between neighbouring frames
_SWITCH_COST = 0.14
_FRAMES_AT_ONCE = 512


def pitch(
    samples: Array, rate: int, *, low: float = 75.0, high: float = 500.0, hop_seconds: float = 0.01
) -> Array:
    """Track the fundamental frequency, in frames that span three periods of `low`.

    Args:
        samples: A mono signal.
        rate: Its sample rate in Hz.
        low: The lowest F0 to look for, in Hz.
        high: The highest F0 to look for, in Hz.
        hop_seconds: The time from one frame's start to the next.

    Returns:
        F0 in Hz for each frame, with NaN where it is unvoiced.
    """
    frames = frame(samples, length=round(3 * rate / low), hop=round(hop_seconds * rate))
    if not len(frames):
        return np.zeros(0)
    loudest = np.abs(samples - samples.mean()).max() + 1e-30
    batches = (frames[i : i + _FRAMES_AT_ONCE] for i in range(0, len(frames), _FRAMES_AT_ONCE))
    found = [_candidates(batch, rate, low, high, loudest) for batch in batches]
    hertz, strengths = (np.concatenate(part) for part in zip(*found, strict=True))
    track: Array = hertz[np.arange(len(hertz)), _best_path(hertz, strengths, 0.01 / hop_seconds)]
    return track


def _candidates(
    frames: Array, rate: int, low: float, high: float, loudest: float
) -> tuple[Array, Array]:
    """Find F0 candidates and their strengths, as (frames, candidates). The first is "unvoiced"."""
    length, lags = frames.shape[1], int(rate / low) + 2
    window = np.hanning(length)
    centred = frames - frames.mean(axis=1, keepdims=True)
    spectra = np.fft.rfft(np.vstack([window, centred * window]), fft_size(length + lags))
    correlations = np.fft.irfft(spectra.real**2 + spectra.imag**2)[:, :lags]
    correlations /= correlations[:, :1] + 1e-30
    rows, periods, heights = find_peaks(correlations[1:] / correlations[0])
    hertz = rate / periods
    strengths = np.minimum(heights, 1 / np.maximum(heights, 1e-9)) + _OCTAVE_COST * np.log2(
        hertz / high
    )
    order = np.lexsort((-strengths, rows))
    order = order[(hertz[order] >= low) & (hertz[order] <= high)]
    tables = [
        first_of_each(rows[order], x[order], (len(frames), _CANDIDATES)) for x in (hertz, strengths)
    ]
    level = np.abs(centred * window).max(axis=1) / loudest
    unvoiced = _VOICING + np.maximum(0, 2 - level * (1 + _VOICING) / _SILENCE)
    return (
        np.column_stack([np.full(len(frames), np.nan), tables[0]]),
        np.column_stack([unvoiced, np.nan_to_num(tables[1], nan=-np.inf)]),
    )


def _best_path(hertz: Array, strengths: Array, cost_scale: float) -> Array:
    """Choose each frame's candidate by Viterbi, with costs for jumps and voicing switches."""
    octaves, voiced = np.log2(hertz).astype(np.float32), ~np.isnan(hertz)
    costs = _JUMP_COST * np.nan_to_num(np.abs(octaves[:-1, :, None] - octaves[1:, None]))
    costs[voiced[:-1, :, None] != voiced[1:, None]] = _SWITCH_COST
    costs *= cost_scale
    totals, origins = strengths[0], np.zeros(hertz.shape, np.int8)
    for t, cost in enumerate(costs, 1):
        options = totals[:, None] - cost
        origins[t] = options.argmax(axis=0)
        totals = options.max(axis=0) + strengths[t]
    path = [int(totals.argmax())]
    for origin in origins[:0:-1].tolist():
        path.append(origin[path[-1]])
    return np.array(path[::-1])
