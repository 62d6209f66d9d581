"""Speech rebuilt from a few of its parameters, as by the codecs of radios and satellite phones."""

import numpy as np
import soxr

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.features.prediction import lpc, lpc_spectrum
from balsas.features.voicing import pitch
from balsas.simulation import spectra

_NARROW_RATE = 8000
_SIZE = 256  # of a frame at the narrow rate


def linear_predictive(samples: Array, rng: np.random.Generator) -> Array:
    """Resynthesise from pulses or noise and a coarse LPC filter, like LPC-10, MELP or Codec 2."""
    order, held, grain = int(rng.integers(8, 13)), int(rng.integers(2, 6)), rng.uniform(0, 0.5)
    cutoff, is_dispersed = rng.uniform(0.3, 1.2), rng.random() < 0.5
    narrow = _narrow(samples)
    envelope = np.log(_all_pole(spectra.analyse(narrow, _SIZE), order))
    envelope = _sent_seldom(envelope + _ripple(envelope.shape, grain, rng), held)
    source = _source(narrow, cutoff, rng)
    if is_dispersed:
        source *= np.exp(1j * np.cumsum(rng.normal(0, 0.6, source.shape[1])))
    return _wide(spectra.synthesise(source * np.exp(envelope), len(narrow)), len(samples))


def code_excited(samples: Array, rng: np.random.Generator) -> Array:
    """Resynthesise from an LPC filter and little of the true excitation, like low-rate CELP."""
    kept, held, grain = rng.uniform(0.3, 1.2), int(rng.integers(2, 4)), rng.uniform(0.1, 0.5)
    reach = rng.uniform(0.1, 0.5)
    narrow = _narrow(samples)
    stft = spectra.analyse(narrow, _SIZE)
    envelope = _all_pole(stft, 10)
    noise = _flat(spectra.analyse(rng.standard_normal(len(narrow)), _SIZE))
    share = kept * np.exp(-np.linspace(0, 1, stft.shape[1]) / reach)
    source = _flat(3 * share * _flat(stft / envelope) + noise * (1 - share).clip(0.2))
    sent = _sent_seldom(np.log(envelope) + _ripple(envelope.shape, grain, rng), held)
    return _wide(spectra.synthesise(source * np.exp(sent), len(narrow)), len(samples))


def channel_vocoder(samples: Array, rng: np.random.Generator) -> Array:
    """Resynthesise from the levels of a few bands, applied to a buzz that follows the pitch."""
    bands, cutoff = int(rng.integers(10, 25)), rng.uniform(0.5, 1.2)
    narrow = _narrow(samples)
    envelope = _in_bands(np.abs(spectra.analyse(narrow, _SIZE)), bands)
    rebuilt = spectra.synthesise(_source(narrow, cutoff, rng) * envelope, len(narrow))
    return _wide(rebuilt, len(samples))


def from_magnitudes(samples: Array, rng: np.random.Generator) -> Array:
    """Discard the phase, and estimate it again in a few rounds (Griffin and Lim, 1984)."""
    size, rounds, bands = int(rng.choice([512, 1024])), rng.integers(4), int(rng.integers(40, 200))
    magnitudes = _in_bands(np.abs(spectra.analyse(samples, size)), bands)
    guess = rng.standard_normal(len(samples))
    for _ in range(rounds + 1):
        found = spectra.analyse(guess, size)
        guess = spectra.synthesise(magnitudes * found / (np.abs(found) + 1e-20), len(samples))
    return guess


def whispered(samples: Array, rng: np.random.Generator) -> Array:
    """Simulate a whisper: noise through the speaker's LPC envelope, without low frequencies."""
    order, corner_hz = int(rng.integers(16, 28)), rng.uniform(300, 900)
    envelope = _all_pole(spectra.analyse(samples, 2 * _SIZE), order)
    hertz = np.linspace(0, RATE / 2, envelope.shape[1])
    breath = spectra.analyse(rng.standard_normal(len(samples)), 2 * _SIZE)
    shaped = breath * envelope * hertz**2 / (hertz**2 + corner_hz**2)
    return spectra.synthesise(shaped, len(samples))


def _all_pole(stft: Array, order: int) -> Array:
    """The LPC magnitude envelope of each frame of an STFT."""
    frames = np.fft.irfft(stft)
    predictor, residual = lpc(frames + 1e-4 * frames.std() * np.eye(1, frames.shape[1]), order)
    power = residual[:, None] * lpc_spectrum(predictor, steps=stft.shape[1] - 1)
    magnitudes: Array = np.sqrt(power + 1e-20, dtype=np.float32)
    return magnitudes


def _source(narrow: Array, cutoff: float, rng: np.random.Generator) -> Array:
    """Flat excitation spectra: pulses where voiced, up to `cutoff` of the band; else noise."""
    track = np.append(pitch(np.pad(narrow, 160), _NARROW_RATE), np.nan)
    hertz = track[(np.arange(len(narrow)) // (_NARROW_RATE // 100)).clip(max=len(track) - 1)]
    cycles = np.cumsum(np.nan_to_num(hertz) / _NARROW_RATE).astype(int)
    pulses = np.diff(cycles, prepend=0) * np.sqrt(_NARROW_RATE / np.nan_to_num(hertz, nan=1))
    noise = rng.standard_normal(len(narrow))
    buzz = spectra.analyse(np.where(np.isnan(hertz), noise, pulses), _SIZE)
    is_low = np.linspace(0, 1, buzz.shape[1]) < cutoff
    return np.where(is_low, buzz, spectra.analyse(noise, _SIZE))


def _in_bands(magnitudes: Array, bands: int) -> Array:
    """Replace each bin by its band's level. Bands widen with frequency, as auditory ones do."""
    scale = np.log1p(np.linspace(0, 8, magnitudes.shape[1]))
    starts = np.unique(np.searchsorted(scale, np.linspace(0, scale[-1], bands, endpoint=False)))
    widths = np.diff(starts, append=len(scale))
    levels: Array = np.sqrt(np.add.reduceat(magnitudes**2, starts, axis=1) / widths)
    return levels.repeat(widths, axis=1)


def _ripple(shape: tuple[int, ...], size: float, rng: np.random.Generator) -> Array:
    """Draw a smooth error for each log spectrum, like that of a small codebook."""
    waves = np.cos(np.outer(np.arange(10), np.linspace(0, np.pi, shape[1])))
    ripple: Array = rng.normal(0, size / 2, (shape[0], len(waves))) @ waves
    return ripple


def _sent_seldom(rows: Array, held: int) -> Array:
    """Keep every `held`-th row, and interpolate linearly between them."""
    before = np.arange(len(rows)) // held * held
    share = (np.arange(len(rows)) % held / held)[:, None]
    line: Array = (1 - share) * rows[before] + share * rows[(before + held).clip(max=len(rows) - 1)]
    return line


def _flat(stft: Array) -> Array:
    flat: Array = stft / (np.sqrt((np.abs(stft) ** 2).mean(axis=1, keepdims=True)) + 1e-20)
    return flat


def _narrow(samples: Array) -> Array:
    narrow: Array = soxr.resample(samples, RATE, _NARROW_RATE)
    return narrow


def _wide(narrow: Array, length: int) -> Array:
    return np.resize(soxr.resample(narrow, _NARROW_RATE, RATE), length)
