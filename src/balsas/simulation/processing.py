"""Processing that an exhibit is known to have gone through, as the examiner names it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import av
import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.simulation.codecs import CODECS, Codec, transmit
from balsas.simulation.effects import filtered
from balsas.simulation.sounds import steady_noise

# FFmpeg's filters for enhancement and broadcast. None of them opens a file or a connection.
FILTERS = (
    "acompressor acrusher adeclick adeclip aecho afftdn afwtdn agate alimiter anlmdn atempo "
    "bandpass bandreject bass compand dynaudnorm equalizer highpass lowpass speechnorm treble "
    "volume"
).split()

Step = Callable[[Array, np.random.Generator], Array]


def parse_step(text: str) -> Step:
    """Read "FILTER=OPTIONS", "CODEC", "CODEC=KBITS" or "noise=SNR". Raises ValueError."""
    name, _, options = (part.strip() for part in text.partition("="))
    name, step = name.casefold(), None
    number = re.fullmatch(r"(-?\d{1,3}(?:\.\d+)?)\s*(?:k|db)?", options.casefold())
    if name in FILTERS:
        step = partial(_filter, name, options)
    elif name == "noise" and number:
        step = partial(_add_noise, float(number[1]))
    elif name in CODECS and (number or not options):
        rate = round(1000 * float(number[1])) if number else CODECS[name].bit_rate
        step = partial(_code, replace(CODECS[name], bit_rate=rate))
    if step is None:
        choices = f"noise=SNR, a codec ({', '.join(CODECS)}) or a filter ({', '.join(FILTERS)})"
        raise ValueError(f"{text!r}: expected {choices}")
    rng = np.random.default_rng(0)
    try:
        tried = step(0.1 * steady_noise(RATE, rng).astype(np.float32), rng)
    except (av.FFmpegError, ValueError) as error:
        raise ValueError(f"{text!r}: FFmpeg does not take these options") from error
    if not (RATE / 4 < len(tried) < 4 * RATE and np.isfinite(tried).all()):
        raise ValueError(f"{text!r}: leaves no usable audio")
    return step


def process(samples: Array, steps: Sequence[Step], rng: np.random.Generator) -> Array:
    for step in steps:
        samples = np.nan_to_num(step(samples, rng)).clip(-1, 1).astype(np.float32)
    return samples


def _filter(name: str, options: str, samples: Array, _: np.random.Generator) -> Array:
    return filtered(samples, name, options)


def _code(codec: Codec, samples: Array, _: np.random.Generator) -> Array:
    return transmit(samples, codec)


def _add_noise(snr_db: float, samples: Array, rng: np.random.Generator) -> Array:
    noise = steady_noise(len(samples), rng)
    noisy: Array = samples + noise * samples.std() / noise.std() * 10 ** (-snr_db / 20)
    return noisy
