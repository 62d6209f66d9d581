"""Distortions too rare to calibrate for, which make different voices sound alike."""

from collections.abc import Callable
from functools import partial

import numpy as np
import soxr
from scipy import signal

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.simulation.codecs import Codec, transmit
from balsas.simulation.microphones import band_pass
from balsas.simulation.rooms import room_response

Oddity = Callable[[Array, np.random.Generator], Array]


def _at_speed(low: float, high: float, samples: Array, rng: np.random.Generator) -> Array:
    """A wrong sample rate, a disguise, or a voice unlike any adult's in the population."""
    changed: Array = soxr.resample(samples, RATE * rng.uniform(low, high), RATE)
    return changed


def _clipped(low: float, high: float, samples: Array, rng: np.random.Generator) -> Array:
    ceiling = np.quantile(np.abs(samples), 1 - rng.uniform(low, high))
    clipped: Array = np.clip(samples, -ceiling, ceiling)
    return clipped


def _in_hall(samples: Array, rng: np.random.Generator) -> Array:
    response = room_response(rng.uniform(1.2, 3), rng.uniform(-25, -5), rng)
    heard: Array = signal.fftconvolve(samples, response)[: len(samples)]
    return heard


def _tinny(samples: Array, rng: np.random.Generator) -> Array:
    return band_pass(samples, rng.uniform(500, 1000), rng.uniform(2500, 8000), rng)


def _robotic(samples: Array, rng: np.random.Generator) -> Array:
    carrier = np.sin(2 * np.pi * rng.uniform(30, 200) * np.arange(len(samples)) / RATE)
    modulated: Array = samples * carrier
    return modulated


def _aliased(samples: Array, rng: np.random.Generator) -> Array:
    """Resampled down and up again without a filter."""
    step = rng.uniform(2, 5.5)
    held: Array = samples[(np.arange(len(samples)) // step * step).astype(int)]
    return held


def _coarse(samples: Array, rng: np.random.Generator) -> Array:
    step = samples.std() * rng.uniform(0.3, 1.2) + 1e-9
    rounded: Array = np.round(samples / step) * step
    return rounded


def _lopsided(samples: Array, rng: np.random.Generator) -> Array:
    """An amplifier that loses or folds one half of the wave."""
    bent: Array = np.maximum(samples, rng.uniform(-1, 0.2) * samples)
    bent -= bent.mean()
    return bent


def _fluttering(samples: Array, rng: np.random.Generator) -> Array:
    wave = np.sin(2 * np.pi * rng.uniform(5, 25) * np.arange(len(samples)) / RATE)
    faded: Array = samples * (1 + rng.uniform(0.6, 1) * wave)
    return faded


def _mistuned(sign: int, samples: Array, rng: np.random.Generator) -> Array:
    """A single-sideband radio off its frequency."""
    turns = sign * rng.uniform(50, 250) * np.arange(len(samples)) / RATE
    shifted: Array = (signal.hilbert(samples) * np.exp(2j * np.pi * turns)).real
    return shifted


def _combed(samples: Array, rng: np.random.Generator) -> Array:
    summed: Array = samples + rng.uniform(0.8, 1) * np.roll(samples, rng.integers(30, 250))
    return summed


def _starved(samples: Array, rng: np.random.Generator) -> Array:
    """A music codec at far too few bits."""
    codec = Codec(*(("mp2", "mp2"), ("libmp3lame", "mp3"))[int(rng.random() < 0.3)], RATE, 8000)
    return transmit(0.7 * samples / (np.abs(samples).max() + 1e-9), codec)


def _choppy(samples: Array, rng: np.random.Generator) -> Array:
    """Lost packets that nothing conceals."""
    size = RATE // 50
    kept = np.repeat(rng.random(len(samples) // size + 1) > rng.uniform(0.1, 0.35), size)
    chopped: Array = samples * kept[: len(samples)]
    return chopped


def _smeared(samples: Array, rng: np.random.Generator) -> Array:
    """Its phase thrown away, as by a crude vocoder."""
    size = int(rng.choice([256, 512, 1024]))
    if len(samples) < size:
        return samples
    spectra = np.abs(signal.stft(samples, nperseg=size)[2])
    rebuilt: Array = signal.istft(spectra * np.exp(2j * np.pi * rng.random(spectra.shape)))[1]
    return rebuilt


# A method's `needs` say how many of these its cohort has room for.
ODDITIES: dict[str, Oddity] = {
    "much slower": partial(_at_speed, 0.65, 0.8),
    "slower": partial(_at_speed, 0.8, 0.9),
    "faster": partial(_at_speed, 1.1, 1.22),
    "much faster": partial(_at_speed, 1.22, 1.4),
    "fastest": partial(_at_speed, 1.4, 1.7),
    "clipped": partial(_clipped, 0.15, 0.4),
    "crushed": partial(_clipped, 0.4, 0.8),
    "hall": _in_hall,
    "tinny": _tinny,
    "robotic": _robotic,
    "aliased": _aliased,
    "coarse": _coarse,
    "lopsided": _lopsided,
    "fluttering": _fluttering,
    "mistuned up": partial(_mistuned, 1),
    "mistuned down": partial(_mistuned, -1),
    "combed": _combed,
    "starved": _starved,
    "choppy": _choppy,
    "smeared": _smeared,
}
