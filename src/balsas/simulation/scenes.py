"""Short labelled scenes, with and without speech, for training the voice activity detector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import soxr

from balsas.audio.detector import (
    FRAMES_PER_STEP,
    QUALITY_CENTRES,
    QUALITY_SCALES,
    detector_inputs,
)
from balsas.core.arrays import Array
from balsas.core.speech import HOP, RATE
from balsas.dsp.runs import bridge, find_runs, mask_of
from balsas.features.filterbank import FRAME_LENGTH, mel_energies
from balsas.simulation.chain import Chain, Surroundings, draw_chain, draw_noise, render, vary
from balsas.simulation.distortions import FAMILIES, distort
from balsas.simulation.sounds import FOREGROUNDS, yelps
from balsas.simulation.voices import distressed

STEPS = 100
_STEP_SAMPLES = FRAMES_PER_STEP * HOP
_LENGTH = STEPS * _STEP_SAMPLES + FRAME_LENGTH - HOP
_DRY_RT60 = 0.1
_MAX_SNR_DB = 50.0
_DISTRESSED_SHARE, _DISTORTED_SHARE = 0.2, 0.1
# These keep the words where they are, and so the labels.
_TIMELY_FAMILIES = [name for name in FAMILIES if name not in ("speed", "pitch", "echoes")]


@dataclass(frozen=True)
class Scene:
    inputs: Array  # (steps, detector inputs)
    is_speech: Array  # (steps,)
    quality: Array  # the detector's other targets; NaN where the scene does not define them


def draw_scene(speech: Sequence[Array], around: Surroundings, rng: np.random.Generator) -> Scene:
    """Draw a scene of speech, another sound, or one after the other, through a random chain."""
    noises = around.noises
    chain = Chain() if rng.random() < 0.2 else draw_chain(rng, around.rooms, telephone_share=0.3)
    kind = rng.choice(["speech", "other", "both"], p=[0.46, 0.38, 0.16])
    is_speech, own_snr = np.zeros(STEPS, bool), np.inf
    sound = np.zeros(_LENGTH)
    clip = speech[int(rng.integers(len(speech)))]
    if kind != "other":
        sound, is_speech, own_snr = _draw_speech(clip, rng)
    if kind != "speech":
        start, end = (0, STEPS) if kind == "other" else _draw_span(rng)
        is_speech[start:end] = False
        span = slice(start * _STEP_SAMPLES, None if end == STEPS else end * _STEP_SAMPLES)
        sound[span] = _draw_other(clip, noises, rng)[span]
    if kind == "other" and rng.random() < 0.4:
        chain = replace(chain, snr_db=np.inf, rt60=chain.rt60 * rng.integers(2))
    if is_distorted := rng.random() < _DISTORTED_SHARE:
        family = _TIMELY_FAMILIES[rng.integers(len(_TIMELY_FAMILIES))]
        sound = np.resize(distort(sound, family, int(rng.integers(2**32))), _LENGTH)
    rendering = render(sound, draw_noise(_LENGTH, noises, rng), chain, rng)

    quality = np.full(3, np.nan)
    if kind == "speech" and is_speech.mean() > 0.3 and not (chain.suppressed or is_distorted):
        added = rendering.noise_power * is_speech.mean() / rendering.speech_power
        snr_db = min(-10 * np.log10(added + 1 / own_snr), _MAX_SNR_DB)
        truth = np.array([snr_db, chain.rt60 or _DRY_RT60, rendering.clarity_db])
        quality = (truth - QUALITY_CENTRES) / QUALITY_SCALES
    samples = rendering.samples
    if rng.random() < 0.2 and (sound == 0).mean() > 0.1:  # a noise gate, or edited audio
        samples, quality = samples * (sound != 0), quality * np.nan
    inputs = detector_inputs(mel_energies(samples))
    return Scene(inputs.astype(np.float16), is_speech, quality)


def _draw_speech(clip: Array, rng: np.random.Generator) -> tuple[Array, Array, float]:
    """Draw an excerpt; return it, its speech labels by an energy rule, and its own linear SNR."""
    clip = clip[int(rng.integers(max(len(clip) - 2 * _LENGTH, 1))) :][: 2 * _LENGTH]
    if rng.random() < _DISTRESSED_SHARE:
        clip = distressed(clip[: 3 * _LENGTH // 2], rng)
    elif rng.random() < 0.4:  # other speeds stand in for higher and lower voices
        clip = soxr.resample(clip, RATE * rng.uniform(0.85, 1.25), RATE, "MQ")
    clip = np.resize(clip, max(len(clip), _LENGTH + 2 * _STEP_SAMPLES))
    steps = clip[: len(clip) // _STEP_SAMPLES * _STEP_SAMPLES].reshape(-1, _STEP_SAMPLES)
    power = steps.var(axis=1) + 1e-12
    floor, peak = np.quantile(power, [0.04, 0.95])
    runs = find_runs(bridge(power > np.clip(6 * floor, peak / 2000, peak / 30), gap=4))
    is_speech = mask_of(runs[runs[:, 1] - runs[:, 0] > 2], len(power))
    start = int(rng.integers(len(power) - STEPS))
    chosen = np.arange(start, start + STEPS + 1)
    if rng.random() < 0.25:
        chosen = _word_by_word(chosen, power, rng)
    excerpt = (steps[chosen] * (chosen >= 0)[:, None]).ravel()[:_LENGTH] / np.sqrt(peak)
    own_snr = float(power[power >= np.median(power) / 30].mean() / floor)
    return excerpt, (is_speech[chosen] & (chosen >= 0))[:STEPS], own_snr


def _word_by_word(steps: Array, power: Array, rng: np.random.Generator) -> Array:
    """Insert pauses (−1) into `steps` at dips in power, as when someone reads out digits."""
    spaced: list[int] = []
    pause, rest = rng.uniform(3, 16), steps
    while len(rest) > 16:
        cut = 6 + int(power[rest[6 : rng.integers(9, 17)]].argmin())
        spaced += [*rest[:cut], *[-1] * int(pause * rng.uniform(0.7, 1.4))]
        rest = rest[cut:]
    return np.array([*spaced, *rest][: len(steps)])


def _draw_span(rng: np.random.Generator) -> tuple[int, int]:
    cut = int(rng.integers(10, STEPS - 10))
    return (0, cut) if rng.random() < 0.5 else (cut, STEPS)


def _draw_other(speech: Array, noises: Sequence[Array], rng: np.random.Generator) -> Array:
    if rng.random() < 0.06:
        return np.zeros(_LENGTH)
    if noises and rng.random() < 0.38:
        sound = vary(noises[int(rng.integers(len(noises)))], _LENGTH, rng, octaves=0.8)
        sound = sound[:: rng.choice([1, 1, -1])]
    elif rng.random() < 0.3:
        sound = yelps(speech, _LENGTH, rng)
    else:
        sound = FOREGROUNDS[rng.integers(len(FOREGROUNDS))](_LENGTH, rng)
    scaled: Array = sound / (sound.std() + 1e-9) * 10 ** rng.uniform(-1.3, 0.3)
    return scaled
