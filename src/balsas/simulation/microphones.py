"""What a microphone and its electronics do to sound."""

import numpy as np
from scipy import ndimage, signal

from balsas.core.arrays import Array
from balsas.core.speech import RATE


def coloration(frequencies: Array, depth_db: float, rng: np.random.Generator) -> Array:
    """Draw a frequency response: gains with a tilt, broad bumps and a few narrow resonances."""
    octaves = np.log2(np.maximum(frequencies, 50) / 1000)
    level = rng.normal(0, 0.25) * octaves
    for width in (1.0, 0.7, 0.4, 0.15, 0.1):
        level += rng.normal(0, 0.7) * np.exp(-0.5 * ((octaves - rng.uniform(-3, 3)) / width) ** 2)
    gains: Array = 10 ** (depth_db * level / 20)
    return gains


def band_pass(samples: Array, low_hz: float, high_hz: float, rng: np.random.Generator) -> Array:
    sections = [signal.butter(rng.integers(2, 6), low_hz, "high", fs=RATE, output="sos")]
    if high_hz < RATE / 2:
        sections.append(signal.butter(rng.integers(4, 13), high_hz, fs=RATE, output="sos"))
    filtered: Array = signal.sosfilt(np.concatenate(sections), samples)
    return filtered


def overdrive(samples: Array, rng: np.random.Generator) -> Array:
    """Hard or soft clipping of the loudest samples."""
    ceiling = np.quantile(np.abs(samples[::5]), rng.uniform(0.9, 0.999)) + 1e-9
    clipped: Array = (
        np.clip(samples / ceiling, -1, 1) if rng.random() < 0.6 else np.tanh(samples / ceiling)
    )
    return clipped


def automatic_gain(samples: Array, rng: np.random.Generator) -> Array:
    """Raise quiet stretches toward the loud ones, as automatic gain control does."""
    power = ndimage.uniform_filter1d(samples**2, int(rng.uniform(0.05, 0.6) * RATE))
    power = np.maximum(power, 0) + 0.01 * power.mean() + 1e-12
    levelled: Array = samples * power ** -rng.uniform(0.1, 0.35)
    return levelled
