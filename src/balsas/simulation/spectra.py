"""Short-time spectra of whole clips, for the simulations that rebuild speech from them."""

import numpy as np
from scipy import fft

from balsas.core.arrays import Array
from balsas.dsp.framing import frame

OVERLAP = 4  # frames that cover each sample


def analyse(samples: Array, size: int) -> Array:
    """Compute the STFT, shaped (frames, size / 2 + 1). Frame t is centred on sample t·size / 4."""
    padded = np.pad(samples.astype(np.float32), (size // 2, size))
    spectra: Array = fft.rfft(frame(padded, length=size, hop=size // OVERLAP) * _window(size))
    return spectra


def synthesise(spectra: Array, length: int) -> Array:
    """The inverse of `analyse`, by overlapping and adding."""
    size = 2 * (spectra.shape[1] - 1)
    frames = (fft.irfft(spectra) * _window(size)).reshape(len(spectra), OVERLAP, -1)
    summed = np.zeros((len(frames) + OVERLAP - 1, frames.shape[2]), frames.dtype)
    for part in range(OVERLAP):
        summed[part : part + len(frames)] += frames[:, part]
    return summed.ravel()[size // 2 :][:length] / 1.5  # the sum of the squared windows


def log_envelope(spectra: Array, coefficients: int) -> Array:
    """Log magnitudes without the harmonics' ripple: only the first cepstral coefficients stay."""
    cepstra = fft.dct(np.log(np.abs(spectra) + 1e-4 * np.abs(spectra).mean() + 1e-20), type=1)
    cepstra[:, coefficients:] = 0
    smooth: Array = fft.idct(cepstra, type=1)
    return smooth


def _window(size: int) -> Array:
    return np.hanning(size + 1)[:-1].astype(np.float32)
