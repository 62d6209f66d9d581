"""Synthetic room impulse responses, and the RT60 and C50 of any response."""

import numpy as np
from scipy import signal

from balsas.core.arrays import Array
from balsas.core.speech import RATE

_EARLY = RATE // 20


def room_response(rt60: float, direct_db: float, rng: np.random.Generator) -> Array:
    """Draw a room impulse response. `direct_db` is its direct-to-reverberant energy ratio."""
    time = np.arange(int(rt60 * RATE) + _EARLY) / RATE
    diffuse = rng.standard_normal(len(time))
    # Reflections start sparse and thicken; a mixing time near zero is diffuse at once.
    density = np.minimum(1, (time / rng.uniform(0.001, 0.07)) ** 2 + 0.01)
    diffuse *= (rng.random(len(time)) < density) / np.sqrt(density)
    low = signal.lfilter(*signal.butter(1, rng.uniform(500, 3000), fs=RATE), diffuse)
    absorption = rng.uniform(1, 1.8)  # walls and air take high frequencies first
    decay = 10 ** (-3 * time / rt60)
    response: Array = low * decay + (diffuse - low) * decay**absorption
    response[: int(rng.uniform(0, 0.008) * RATE) + 1] = 0
    response /= np.linalg.norm(response)
    response[0] = 10 ** (direct_db / 20)
    return response


def from_direct_path(response: Array) -> Array:
    """Trim the silence before a measured response's first strong arrival."""
    return response[np.argmax(np.abs(response) >= np.abs(response).max() / 4) :]


def reverberation_seconds(response: Array) -> float:
    """RT60, from the time in which the energy that remains after 50 ms falls by 15 dB."""
    remaining = np.cumsum(response[::-1] ** 2, dtype=float)[::-1][_EARLY:]
    return 4 * int((remaining > remaining[:1] * 10**-1.5).sum()) / RATE


def clarity_db(response: Array) -> float:
    """C50: the energy of the first 50 ms over the rest."""
    energy = response**2
    return float(10 * np.log10(energy[:_EARLY].sum() / (energy[_EARLY:].sum() + 1e-9)))
