"""Speech that leaks from one channel into another, as line echo or a neighbour's microphone."""

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.framing import local_peaks

_REACH_STEPS = 5  # covers the delay of an echo
_OTHER_LOUDER_DB = 6.0
_BELOW_OWN_DB = 10.0
_BELOW_USUAL_LEAD_DB = 15.0
_SAME_ENVELOPE = 0.7
_SILENT = 1e-3


def find_crosstalk(levels: Array, is_speech: Array) -> Array:
    """Mark the steps of each channel that leak from another. Arrays are (channels, steps).

    A leak is louder elsewhere, and quieter than the channel's own speaker. Two microphones on one
    speaker keep their usual difference, so neither counts as a leak of the other.
    """
    leaks = np.zeros(levels.shape, bool)
    if len(levels) < 2:
        return leaks
    peaks = 10 * np.log10(local_peaks(levels, reach=_REACH_STEPS) + 1e-30)
    for channel in np.flatnonzero(is_speech.any(axis=1)):
        own, spoken = peaks[channel], is_speech[channel]
        lead = own - np.delete(peaks, channel, axis=0).max(axis=0)
        leaks[channel] = (
            (lead < -_OTHER_LOUDER_DB)
            & (own < np.quantile(own[spoken], 0.98) - _BELOW_OWN_DB)
            & (lead < np.quantile(lead[spoken], 0.98) - _BELOW_USUAL_LEAD_DB)
        )
    return leaks


def hold_one_speaker(samples: Array, step: int) -> bool:
    """Whether every audible channel of (samples, channels) rises and falls with the strongest."""
    steps = samples[: len(samples) // step * step].reshape(-1, step, samples.shape[1]).std(axis=1)
    steps -= steps.sum(axis=0) / max(len(steps), 1)
    energies = (steps**2).sum(axis=0)
    strongest = energies.argmax()
    follows = steps[:, strongest] @ steps >= _SAME_ENVELOPE * np.sqrt(
        energies * energies[strongest]
    )
    return bool((follows | (energies < _SILENT * energies[strongest])).all())
