"""Formants and antiformants: the maxima of the LPC spectrum, and the minima that follow them."""

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.peaks import find_peaks, first_of_each
from balsas.features.prediction import lpc_spectrum

_STEPS = 512


def formants(predictor: Array, rate: int, *, count: int = 4) -> Array:
    """Estimate formant frequencies, as the lowest maxima of the LPC spectrum.

    Args:
        predictor: Coefficients from `lpc` without warping, shaped (frames, order).
        rate: The sample rate in Hz.
        count: The number of formants.

    Returns:
        Frequencies in Hz, shaped (frames, count), with NaN for those that a frame lacks.
    """
    rows, places, _ = find_peaks(np.log(lpc_spectrum(predictor, steps=_STEPS)))
    return first_of_each(rows, places * rate / 2 / _STEPS, (len(predictor), count))


def antiformants(predictor: Array, rate: int, *, count: int = 4) -> Array:
    """Estimate antiformant frequencies, as the LPC spectrum's minimum after each formant.

    Args:
        predictor: Coefficients from `lpc` without warping, shaped (frames, order).
        rate: The sample rate in Hz.
        count: The number of antiformants.

    Returns:
        Frequencies in Hz, shaped (frames, count): `rate / 2` where no minimum follows a frame's
        last formant, and NaN where the formant is missing.
    """
    peaks = formants(predictor, rate, count=count)
    rows, places, _ = find_peaks(-np.log(lpc_spectrum(predictor, steps=_STEPS)))
    hertz = places * rate / 2 / _STEPS
    after_first = hertz > peaks[rows, 0]
    dips = first_of_each(rows[after_first], hertz[after_first], peaks.shape)
    return np.where(np.isnan(peaks), np.nan, np.nan_to_num(dips, nan=rate / 2))
