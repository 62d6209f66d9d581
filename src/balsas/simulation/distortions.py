"""Strong distortions, which make different voices sound alike when two recordings share one.

Each draws its settings first, so that one seed stands for one channel, whatever the speech.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import soxr
from scipy import ndimage, signal

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.features.denoising import suppress_noise
from balsas.simulation import microphones, spectra, vocoders
from balsas.simulation.codecs import STARVED_CODECS, TELEPHONE_CODECS, transmit
from balsas.simulation.effects import filtered
from balsas.simulation.rooms import room_response
from balsas.simulation.sounds import hum, music, steady_noise
from balsas.simulation.voices import shift_voice

Distortion = Callable[[Array, np.random.Generator], Array]


def distort(samples: Array, family: str, seed: int) -> Array:
    """Apply a distortion from `family`. `seed` picks which one, and its settings."""
    members = FAMILIES[family]
    rng = np.random.default_rng([seed, *family.encode()])
    return _at_level(members[seed % len(members)](_at_level(samples), rng))


def _at_level(samples: Array) -> Array:
    scaled: Array = 0.7 * samples / (np.abs(samples).max() + 1e-9)
    return scaled.astype(np.float32)


def _time(samples: Array) -> Array:
    return np.arange(len(samples)) / RATE


def _starved(samples: Array, rng: np.random.Generator) -> Array:
    return transmit(samples, STARVED_CODECS[rng.integers(len(STARVED_CODECS))])


def _in_tandem(samples: Array, rng: np.random.Generator) -> Array:
    """Pass through four telephone codecs, like a call that is coded anew at each exchange."""
    for index in rng.integers(len(TELEPHONE_CODECS), size=4):
        samples = transmit(_at_level(samples), TELEPHONE_CODECS[index])
    return samples


def _noisy(samples: Array, rng: np.random.Generator) -> Array:
    """Add steady noise, as the input for a denoiser."""
    snr_db = rng.uniform(3, 35)
    noise = steady_noise(len(samples), rng)
    noisy: Array = samples + noise * samples.std() / noise.std() * 10 ** (-snr_db / 20)
    return noisy


def _subtracted(samples: Array, rng: np.random.Generator) -> Array:
    strength, floor = 10 ** rng.uniform(0.7, 2), 10 ** rng.uniform(-3, -1.3)
    return suppress_noise(_noisy(samples, rng), RATE, strength=strength, floor=floor)


def _gated(samples: Array, rng: np.random.Generator) -> Array:
    """Keep only the loudest cells of the spectrogram, at each frequency or overall."""
    size, share = int(rng.choice([256, 512, 1024])), 10 ** rng.uniform(-1.7, -0.6)
    axis, blur = [0, None][rng.integers(2)], int(rng.integers(1, 4))
    stft = spectra.analyse(_noisy(samples, rng), size)
    passes = np.abs(stft) > np.quantile(np.abs(stft), 1 - share, axis=axis)
    return spectra.synthesise(stft * ndimage.uniform_filter(1.0 * passes, blur), len(samples))


def _denoised(samples: Array, rng: np.random.Generator) -> Array:
    options = f"nr={rng.uniform(20, 97)}:nf={rng.uniform(-35, -20)}"
    gain = 10 ** rng.uniform(-0.8, 0)
    return filtered(gain * _noisy(samples, rng), "afftdn", options)


def _aliased(samples: Array, rng: np.random.Generator) -> Array:
    """Resampled down without a filter, and up again with or without one."""
    step, is_held = rng.uniform(2, 5.5), rng.random() < 0.6
    if is_held:
        held: Array = samples[(np.arange(len(samples)) // step * step).astype(int)]
        return held
    folded: Array = soxr.resample(samples[:: round(step)].copy(), RATE / round(step), RATE)
    return folded


def _at_speed(sign: int, samples: Array, rng: np.random.Generator) -> Array:
    """Speed up or slow down, as with a wrong sample rate or a tape."""
    changed: Array = soxr.resample(samples, RATE * 2 ** (sign * rng.uniform(0.15, 0.65)), RATE)
    return changed


def _disguised(sign: int, samples: Array, rng: np.random.Generator) -> Array:
    pitch = 2 ** (sign * rng.uniform(0.25, 0.8))
    return shift_voice(samples, pitch, pitch ** rng.choice([1, 1, 0.3]))


def _clipped(samples: Array, rng: np.random.Generator) -> Array:
    ceiling = np.quantile(np.abs(samples), 1 - rng.uniform(0.15, 0.8))
    clipped: Array = np.clip(samples, -ceiling, ceiling)
    return clipped


def _lopsided(samples: Array, rng: np.random.Generator) -> Array:
    """Clip or fold one half of the wave, as a faulty amplifier does."""
    bent: Array = np.maximum(samples, rng.uniform(-1, 0.2) * samples)
    bent -= bent.mean()
    return bent


def _coarse(samples: Array, rng: np.random.Generator) -> Array:
    step = samples.std() * rng.uniform(0.3, 1.5) + 1e-9
    rounded: Array = np.round(samples / step) * step
    return rounded


def _in_hall(samples: Array, rng: np.random.Generator) -> Array:
    response = room_response(rng.uniform(1.2, 3), rng.uniform(-25, -5), rng)
    reverberant: Array = signal.fftconvolve(samples, response)[: len(samples)]
    return reverberant


def _echoing(samples: Array, rng: np.random.Generator) -> Array:
    """Add a delayed copy, with an effect from a comb filter to a distinct echo."""
    gain, delay = rng.uniform(0.7, 1), int(10 ** rng.uniform(1.5, 3.5))
    summed: Array = samples + gain * np.roll(samples, delay)
    return summed


def _tinny(samples: Array, rng: np.random.Generator) -> Array:
    return microphones.band_pass(samples, rng.uniform(500, 1200), rng.uniform(2500, 8000), rng)


def _muffled(samples: Array, rng: np.random.Generator) -> Array:
    return microphones.band_pass(samples, rng.uniform(50, 300), rng.uniform(900, 2400), rng)


def _resonant(samples: Array, rng: np.random.Generator) -> Array:
    gains = microphones.coloration(np.linspace(0, RATE / 2, 513), rng.uniform(15, 35), rng)
    return spectra.synthesise(spectra.analyse(samples, 1024) * gains, len(samples))


def _ring_modulated(samples: Array, rng: np.random.Generator) -> Array:
    modulated: Array = samples * np.sin(2 * np.pi * rng.uniform(30, 200) * _time(samples))
    return modulated


def _fluttering(samples: Array, rng: np.random.Generator) -> Array:
    wave = np.sin(2 * np.pi * rng.uniform(5, 25) * _time(samples))
    faded: Array = samples * (1 + rng.uniform(0.6, 1) * wave)
    return faded


def _warbling(samples: Array, rng: np.random.Generator) -> Array:
    time, turns = _time(samples), 2 * np.pi * rng.uniform(3, 15)
    return np.interp(time + rng.uniform(0.04, 0.15) * np.sin(turns * time) / turns, time, samples)


def _mistuned(samples: Array, rng: np.random.Generator) -> Array:
    """Shift all frequencies, as a mistuned single-sideband radio does."""
    turns = rng.choice([-1, 1]) * rng.uniform(50, 250) * _time(samples)
    shifted: Array = (signal.hilbert(samples) * np.exp(2j * np.pi * turns)).real
    return shifted


def _losing_packets(samples: Array, rng: np.random.Generator) -> Array:
    """Drop packets at random. Each lost one is silent, or repeats the last that came."""
    size, lost, is_repeated = RATE // 50, rng.uniform(0.15, 0.45), rng.random() < 0.5
    packets = np.resize(samples, (len(samples) // size + 1, size))
    came = rng.random(len(packets)) > lost
    last = np.maximum.accumulate(came * np.arange(len(packets)))
    received: Array = packets[last] if is_repeated else packets * came[:, None]
    return received.ravel()[: len(samples)]


def _squashed(samples: Array, rng: np.random.Generator) -> Array:
    """Compress the dynamics of every band, as a hearing aid or a broadcaster does."""
    power, frames = rng.uniform(0.4, 0.8), int(rng.integers(3, 30))
    stft = spectra.analyse(samples, 256)
    levels = ndimage.uniform_filter(np.abs(stft), (frames, 9)).clip(0)
    return spectra.synthesise(stft / (levels + 0.02 * levels.mean() + 1e-9) ** power, len(samples))


def _drowned(samples: Array, rng: np.random.Generator) -> Array:
    """Add loud hum, music or noise, which is the same in all recordings with this seed."""
    snr_db, source = rng.uniform(-2, 8), (hum, music, steady_noise)[rng.integers(3)]
    noise = np.resize(source(5 * RATE, rng), len(samples))
    noisy: Array = samples + noise * samples.std() / (noise.std() + 1e-9) * 10 ** (-snr_db / 20)
    return noisy


FAMILIES: Mapping[str, tuple[Distortion, ...]] = {
    "vocoders": (
        vocoders.linear_predictive,
        vocoders.code_excited,
        vocoders.channel_vocoder,
        vocoders.linear_predictive,
        vocoders.code_excited,
        vocoders.from_magnitudes,
    ),
    "starved codecs": (_starved, _starved, _starved, _in_tandem),
    "denoisers": (_subtracted, _gated, _denoised, _gated),
    "aliasing": (_aliased,),
    "whisper": (vocoders.whispered,),
    "speed": (partial(_at_speed, 1), partial(_at_speed, -1)),
    "pitch": (partial(_disguised, 1), partial(_disguised, -1)),
    "clipping": (_clipped, _clipped, _lopsided),
    "quantisation": (_coarse,),
    "echoes": (_in_hall, _echoing),
    "filters": (_tinny, _muffled, _resonant),
    "modulation": (_ring_modulated, _fluttering, _warbling, _mistuned),
    "lost packets": (_losing_packets,),
    "compression": (_squashed,),
    "loud noise": (_drowned,),
}
