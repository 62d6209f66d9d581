"""A simulated recording chain: room, noise, microphone, line and codec."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import soxr
from scipy import fft

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.features.denoising import suppress_noise
from balsas.simulation import microphones
from balsas.simulation.codecs import TELEPHONE_CODECS, WIDEBAND_CODECS, Codec, transmit
from balsas.simulation.rooms import clarity_db, reverberation_seconds, room_response
from balsas.simulation.sounds import BACKGROUNDS

DRY_CLARITY_DB = 30.0

_MEASURED_SHARE = 0.45  # of rooms, where there are measured ones


@dataclass(frozen=True)
class Surroundings:
    """Recordings that simulation uses beside its synthetic noises and rooms."""

    noises: Sequence[Array] = ()
    rooms: Sequence[Array] = ()  # impulse responses


@dataclass(frozen=True)
class Chain:
    """One simulated condition. The defaults leave a recording as it is."""

    rt60: float = 0.0
    direct_db: float = 0.0
    snr_db: float = np.inf
    coloration_db: float = 0.0
    band_hz: tuple[float, float] | None = None
    suppressed: bool = False
    levelled: bool = False
    overdriven: bool = False
    codec: Codec | None = None
    response: Array | None = field(default=None, compare=False)  # of a room that was measured


@dataclass(frozen=True)
class Rendering:
    samples: Array
    speech_power: float  # of the two parts as they reach the electronics
    noise_power: float
    clarity_db: float


def draw_chain(
    rng: np.random.Generator, rooms: Sequence[Array] = (), *, telephone_share: float = 0.45
) -> Chain:
    """A random condition, from a studio to a distant, noisy call."""

    def chance(share: float) -> bool:
        return bool(rng.random() < share)

    band: tuple[float, float] | None = None
    codec: Codec | None = None
    telephone = chance(telephone_share)
    if telephone:
        band = (rng.uniform(200, 350), rng.uniform(3200, 3800)) if chance(0.75) else None
        codec = TELEPHONE_CODECS[rng.integers(len(TELEPHONE_CODECS))]
    else:
        if chance(0.3):
            band = (10 ** rng.uniform(1.7, 2.6), rng.uniform(4000, 10_000))
        if chance(0.35):
            codec = WIDEBAND_CODECS[rng.integers(len(WIDEBAND_CODECS))]
    rt60, response = rng.uniform(0.15, 1.0) * chance(0.3 if telephone else 0.65), None
    if rt60 and rooms and chance(_MEASURED_SHARE):
        response = rooms[int(rng.integers(len(rooms)))]
        rt60 = max(reverberation_seconds(response), 0.1)
    return Chain(
        rt60=rt60,
        direct_db=rng.uniform(-6, 12),
        snr_db=rng.triangular(0, 14, 35) if chance(0.8) else np.inf,
        coloration_db=rng.uniform(1, 8) if chance(0.6) else 0.0,
        band_hz=band,
        suppressed=chance(0.08),
        levelled=chance(0.1),
        overdriven=chance(0.08),
        codec=codec,
        response=response,
    )


def draw_noise(length: int, clips: Sequence[Array], rng: np.random.Generator) -> Array:
    """Draw a background noise: one of the recorded `clips`, or a synthetic one."""
    if clips and rng.random() < 0.4:
        return vary(clips[int(rng.integers(len(clips)))], length, rng)
    return BACKGROUNDS[rng.integers(len(BACKGROUNDS))](length, rng)


def vary(clip: Array, length: int, rng: np.random.Generator, *, octaves: float = 0.3) -> Array:
    """Change a clip's speed at random, and loop it from a random start to `length` samples."""
    varied = soxr.resample(clip, RATE * 2 ** rng.uniform(-octaves, octaves), RATE, "MQ")
    return np.resize(np.roll(varied, rng.integers(len(varied))), length)


def render(speech: Array, noise: Array, chain: Chain, rng: np.random.Generator) -> Rendering:
    """Pass `speech` through `chain`, with `noise` of the same length in the room."""
    response = np.ones(1)
    if chain.rt60:
        measured = chain.response
        response = room_response(chain.rt60, chain.direct_db, rng) if measured is None else measured
    parts = np.stack([speech, noise]).astype(np.float32)
    if chain.rt60 or chain.coloration_db:
        parts = _room_and_microphone(parts, response, chain.coloration_db, rng)
    parts /= parts.std(axis=1, keepdims=True) + 1e-12
    parts[1] *= 10 ** (-chain.snr_db / 20)
    if chain.band_hz:
        parts = microphones.band_pass(parts, *chain.band_hz, rng)
    samples = parts.sum(axis=0)
    if chain.suppressed:
        samples = suppress_noise(
            samples, RATE, strength=rng.uniform(2, 6), floor=rng.uniform(0.05, 0.3)
        )
    if chain.levelled:
        samples = microphones.automatic_gain(samples, rng)
    if chain.overdriven:
        samples = microphones.overdrive(samples, rng)
    samples *= rng.uniform(0.2, 0.9) / (np.abs(samples).max() + 1e-12)
    samples = transmit(samples, chain.codec) if chain.codec else np.round(samples * 2**15) / 2**15
    speech_power, noise_power = parts.var(axis=1).tolist()
    clarity = min(clarity_db(response), DRY_CLARITY_DB)
    return Rendering(samples.astype(np.float32), speech_power, noise_power, clarity)


def _room_and_microphone(
    parts: Array, response: Array, coloration_db: float, rng: np.random.Generator
) -> Array:
    length = parts.shape[1]
    size = fft.next_fast_len(length + len(response), real=True)
    spectra = fft.rfft(parts, size)
    spectra[0] *= fft.rfft(response.astype(np.float32), size)
    grid = np.linspace(0, RATE / 2, 1024)
    gains = microphones.coloration(grid, coloration_db, rng)
    spectra *= np.interp(fft.rfftfreq(size, 1 / RATE), grid, gains).astype(np.float32)
    filtered: Array = fft.irfft(spectra, size)[:, :length]
    return filtered
