"""Synthetic sounds that are not speech: noise, signalling tones, music, cries and knocks."""

from collections.abc import Callable

import numpy as np
import soxr
from scipy import ndimage, signal

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.simulation.microphones import coloration

Sound = Callable[[int, np.random.Generator], Array]

_CALL_TONES = ((425,), (400, 450), (440, 480), (480, 620), (350, 440), (400,), (1000,), (2100,))


def steady_noise(length: int, rng: np.random.Generator) -> Array:
    white = rng.standard_normal(length)
    if rng.random() < 0.5:
        noise: Array = signal.lfilter([1], [1, -(1 - 10 ** rng.uniform(-2.3, 0))], white)
        return noise
    return _colour(signal.lfilter([1], [1, -rng.uniform(0, 0.95)], white), 8, rng)


def gusts(length: int, rng: np.random.Generator) -> Array:
    """Noise that swells and fades, or throbs like an engine."""
    swell = np.exp(rng.uniform(0.3, 1.5) * wander(length, rng.uniform(0.3, 8), rng))
    throb = 1 + rng.random() * np.sin(2 * np.pi * rng.uniform(1, 30) * np.arange(length) / RATE)
    noise: Array = steady_noise(length, rng) * swell * throb
    return noise


def hum(length: int, rng: np.random.Generator) -> Array:
    """Mains hum, or a motor whose speed drifts."""
    pitch = np.full(length, rng.choice([50.0, 60.0, 100.0, 120.0]))
    if rng.random() < 0.6:
        drift = rng.uniform(0, 0.3) * wander(length, rng.uniform(0.3, 3), rng)
        pitch = rng.uniform(30, 300) * np.exp(drift)
    tone = _colour(_harmonics(pitch, rng.uniform(0.3, 1.5), rng), 10, rng)
    return _unit(tone) + _unit(steady_noise(length, rng)) * 10 ** rng.uniform(-2, 0)


def tones(length: int, rng: np.random.Generator) -> Array:
    """Ringing, busy and dialling tones, beeps and sirens."""
    time = np.arange(length) / RATE
    kind = rng.integers(4)
    if kind == 0:
        sweep = rng.uniform(0.05, 0.5) * np.sin(2 * np.pi * rng.uniform(0.2, 12) * time)
        return _harmonics(rng.uniform(400, 1500) * np.exp(sweep), rng.uniform(1, 4), rng)
    on, off = 10 ** rng.uniform(-1.2, 0.4), 10 ** rng.uniform(-1.2, 0.5)
    beeps = (time // (on + off)).astype(int)
    if kind == 1:
        keys = rng.integers(4, size=(2, beeps[-1] + 1))[:, beeps]
        pitches = [
            np.take([697, 770, 852, 941], keys[0]),
            np.take([1209, 1336, 1477, 1633], keys[1]),
        ]
    else:
        chosen = (
            _CALL_TONES[rng.integers(len(_CALL_TONES))] if kind == 2 else rng.uniform(200, 3000, 1)
        )
        pitches = [np.array(pitch) for pitch in chosen]
    beeping: Array = np.sum([np.sin(2 * np.pi * pitch * time) for pitch in pitches], axis=0)
    beeping *= time % (on + off) < on
    return beeping


def music(length: int, rng: np.random.Generator) -> Array:
    """One to four plucked, struck or bowed parts, sometimes over drums."""
    beat, key = rng.uniform(0.12, 0.6), rng.uniform(42, 66)
    mix = np.zeros(length)
    for _ in range(rng.choice([1, 1, 1, 2, 3, 4])):
        mix += _unit(_melody(length, beat, key + 12 * rng.integers(-1, 2), rng)) * rng.uniform(
            0.3, 1
        )
    if rng.random() < 0.35:
        mix += _unit(knocks(length, rng)) * rng.uniform(0.2, 1)
    return mix


def cries(length: int, rng: np.random.Generator) -> Array:
    """Calls with a gliding pitch and resonances, as of animals, infants or hinges."""
    base, slope = 10 ** rng.uniform(2.3, 3.0), rng.uniform(0.3, 2.5)
    usual, roughness = 10 ** rng.uniform(-1, 0.1), 10 ** rng.uniform(-1.5, 0.2)
    throat = rng.integers(2**32)
    sound, start = np.zeros(length), int(rng.uniform(0, 0.3) * length)
    while start < length:
        size = int(usual * rng.uniform(0.5, 1.5) * RATE)
        arch = np.sin(np.pi * np.linspace(0, 1, size) ** rng.uniform(0.3, 1.2)).clip(0)
        glide = rng.uniform(0, 0.6) * (arch - 0.6) + rng.uniform(0, 0.1) * wander(size, 12, rng)
        jitter = 0.08 * roughness * wander(size, 300, rng)
        call = _unit(_harmonics(base * np.exp(glide + jitter + rng.normal(0, 0.1)), slope, rng))
        call += roughness * _unit(steady_noise(size, np.random.default_rng(throat)))
        call = _resonate(call, np.random.default_rng(throat))
        _add(sound, start, _unit(call) * arch ** rng.uniform(0.2, 1.5) * rng.uniform(0.3, 1))
        start += size + int(rng.exponential(0.3) * RATE)
    return sound


def yelps(speech: Array, length: int, rng: np.random.Generator) -> Array:
    """Barks, coughs and sneezes, made from single vowels raised beyond any speaking voice.

    They have the texture of a recording, so a detector cannot get by on "real or synthetic".
    """
    raised = soxr.resample(speech[: 6 * RATE], RATE * rng.uniform(1.5, 3), RATE, "MQ")
    power = ndimage.uniform_filter1d(raised**2, RATE // 20)
    loud = np.flatnonzero(power >= np.quantile(power, 0.8))
    usual, breath = rng.uniform(0.1, 0.45) * RATE, 10 ** rng.uniform(-1.5, 0.3)
    gap, throat, centre = 10 ** rng.uniform(-1.2, 0.3) * RATE, rng.integers(2**32), rng.choice(loud)
    sound, start = np.zeros(length), int(rng.uniform(0, 0.3) * length)
    while start < length:
        size = int(usual * rng.uniform(0.7, 1.4))
        centre = rng.choice(loud) if rng.random() < 0.3 else centre
        time = np.linspace(0, 1, size)
        pace = np.exp(rng.uniform(0, 0.5) * (np.sin(np.pi * time**0.6) - 0.7))
        positions = centre + (np.cumsum(pace) - size / 3) * rng.uniform(0.9, 1.1)
        voiced = _unit(np.interp(positions, np.arange(len(raised)), raised))
        hiss = _unit(_resonate(steady_noise(size, rng), np.random.default_rng(throat)))
        hiss *= breath * np.exp(wander(size, 8, rng))
        _add(sound, start, (voiced + hiss) * np.sin(np.pi * time ** rng.uniform(0.3, 1)).clip(0))
        start += size + int(rng.exponential(gap))
    return sound


def knocks(length: int, rng: np.random.Generator) -> Array:
    """Clicks, thuds, hisses and bursts, in a rhythm or at random."""
    gap, usual = 10 ** rng.uniform(-1.2, 0.3) * RATE, 10 ** rng.uniform(-2.3, -0.5) * RATE
    regular, sound = rng.random() < 0.4, np.zeros(length)
    start = int(rng.uniform(0, min(gap, length / 2)))
    while start < length:
        size = int(4 * usual * rng.uniform(0.5, 1.5))
        time = np.linspace(0, 1, size)
        envelope = np.exp(-5 * time) * np.minimum(1, time / 10 ** rng.uniform(-3, -0.7))
        burst = _unit(_resonate(rng.standard_normal(size), rng)) * envelope
        _add(sound, start, burst * rng.uniform(0.2, 1))
        start += int(gap if regular else rng.exponential(gap)) + size // 8
    return sound


BACKGROUNDS: tuple[Sound, ...] = (*[steady_noise] * 6, gusts, hum, music, knocks)
FOREGROUNDS: tuple[Sound, ...] = (
    steady_noise,
    gusts,
    hum,
    tones,
    *[music] * 4,
    *[cries] * 3,
    knocks,
)


def _melody(length: int, beat: float, key: float, rng: np.random.Generator) -> Array:
    slope, decay = rng.uniform(0.5, 2.5), rng.uniform(0, 10) * (rng.random() < 0.7)
    attack, vibrato = 10 ** rng.uniform(-4.5, -1), rng.uniform(0, 0.02) * (rng.random() < 0.4)
    ring, release = rng.choice([1, rng.uniform(0.7, 2)]), 10 ** rng.uniform(-4.5, -1.3)
    lengths, timbre = [1, 1, 2, 4][: rng.integers(2, 5)], rng.integers(2**32)
    part, start = np.zeros(length), 0
    while start < length:
        step = int(beat * rng.choice(lengths) * RATE)
        time = np.arange(int(step * ring)) / RATE
        note = key + rng.choice([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])
        pitch = 440 * 2 ** ((note - 69) / 12) * (1 + vibrato * np.sin(2 * np.pi * 5.5 * time))
        envelope = np.exp(-decay * time) * np.minimum(
            1, np.minimum(time / attack, time[::-1] / release)
        )
        _add(part, start, _harmonics(pitch, slope, np.random.default_rng(timbre)) * envelope)
        start += step
    return _colour(part, 5, rng) if rng.random() < 0.5 else part


def _harmonics(pitch: Array, slope: float, rng: np.random.Generator) -> Array:
    """Synthesise a harmonic tone that follows `pitch`, from a wavetable of one period."""
    most = rng.choice([200, int(rng.integers(2, 16))])
    count = int(np.clip(RATE / 2 / pitch.max(), 1, most))
    levels = np.exp(rng.normal(0, 0.6, 200))[:count] / np.arange(1, count + 1) ** slope
    period = np.fft.irfft(np.r_[0, levels * np.exp(2j * np.pi * rng.random(count))], 8192)
    tone: Array = period[(np.cumsum(pitch) * 8192 / RATE).astype(int) % 8192]
    return tone


def _resonate(sound: Array, rng: np.random.Generator) -> Array:
    for centre in 10 ** rng.uniform(2.4, 3.5, rng.integers(1, 4)):
        peak = signal.lfilter(*signal.iirpeak(centre, rng.uniform(2, 10), fs=RATE), sound)
        sound = peak + rng.uniform(0.05, 0.4) * sound
    return sound


def _colour(sound: Array, depth_db: float, rng: np.random.Generator) -> Array:
    response = np.fft.irfft(coloration(np.fft.rfftfreq(256, 1 / RATE), depth_db, rng))
    coloured: Array = signal.oaconvolve(sound, np.fft.fftshift(response), mode="same")
    return coloured


def wander(length: int, turns_per_second: float, rng: np.random.Generator) -> Array:
    """Draw a piecewise linear random curve, with mean 0 and a deviation of about 1."""
    knots = rng.standard_normal(int(length / RATE * turns_per_second) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def _add(sound: Array, start: int, event: Array) -> None:
    sound[start : start + len(event)] += event[: len(sound) - start]


def _unit(sound: Array) -> Array:
    scaled: Array = sound / (sound.std() + 1e-12)
    return scaled
