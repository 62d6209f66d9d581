"""The band that speech really occupies, whatever the file's sample rate."""

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.features.filterbank import CENTRES_HZ

_CORE = (CENTRES_HZ > 400) & (CENTRES_HZ < 3000)
_EMPTY_DB = 27.0
_EDGE_DB = 15.0
_SHOULDER_BINS = 8


def bandwidth_hz(mean_energies: Array) -> float:
    """Estimate the upper band edge of speech, up to 8 kHz, from its mean mel energies."""
    # The filterbank's pre-emphasis and widening filters offset the natural fall of speech,
    # so a full band looks level and a filter's edge looks like a cliff.
    level = 10 * np.log10(mean_energies + 1e-30)
    end = np.flatnonzero(level >= np.median(level[_CORE]) - _EMPTY_DB)[-1] + 1
    if end == len(level):
        return RATE / 2
    # A poor resampler leaves an image at the foot of the cliff; the edge is further up.
    shoulder = level[max(0, end - _SHOULDER_BINS) : end].max()
    return round(float(CENTRES_HZ[np.flatnonzero(level[:end] >= shoulder - _EDGE_DB)[-1]]))
