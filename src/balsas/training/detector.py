"""Training the speech detector on simulated scenes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from balsas.audio.detector import INPUTS, QUALITY_CENTRES, VoiceActivityDetector
from balsas.core.arrays import Array
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, silent, tracked
from balsas.features.filterbank import BINS
from balsas.learn.tdnn import LossGradient, Tdnn, train
from balsas.simulation.chain import Surroundings
from balsas.simulation.scenes import STEPS, Scene, draw_scene

_SCENES = 30_000
_WIDTH = 80
_BATCH = 24
_EPOCHS = 10
_QUALITY_WEIGHT = 0.3


def draw_scenes(
    speech: Sequence[Array],
    noises: Mapping[str, Sequence[Array]],
    rooms: Sequence[Array],
    *,
    threads: int | None = None,
    progress: Progress = silent,
) -> dict[str, list[Scene]]:
    """Simulate training scenes, grouped by their one class of noise so that one can be held out."""
    classes = sorted(noises)

    def draw(seed: int) -> Scene:
        around = Surroundings(noises[classes[seed % len(classes)]], rooms)
        return draw_scene(speech, around, np.random.default_rng(seed))

    drawn = map_in_order(draw, range(_SCENES), threads)
    scenes = list(tracked(drawn, _SCENES, "Simulating scenes", progress))
    return {name: scenes[index :: len(classes)] for index, name in enumerate(classes)}


def fit_detector(scenes: Sequence[Scene], *, progress: Progress = silent) -> VoiceActivityDetector:
    rng = np.random.default_rng(0)
    network = Tdnn.random(INPUTS, _WIDTH, 1 + len(QUALITY_CENTRES), rng)
    steps = _EPOCHS * len(scenes) // _BATCH
    batches = tracked(_batches(scenes, rng), steps, "Training the detector", progress)
    return VoiceActivityDetector(train(network, batches, steps))


def _batches(
    scenes: Sequence[Scene], rng: np.random.Generator
) -> Iterator[tuple[Array, LossGradient]]:
    while True:
        chosen = [scenes[index] for index in rng.integers(len(scenes), size=_BATCH)]
        # Some batches are cut short, so that brief clips are nothing new.
        length = STEPS if rng.random() < 0.6 else int(rng.integers(12, STEPS))
        start = int(rng.integers(STEPS - length + 1))
        steps = slice(start, start + length)
        inputs = np.stack([scene.inputs[steps] for scene in chosen]).astype(np.float32)
        is_speech = np.stack([scene.is_speech[steps] for scene in chosen])
        quality = np.stack([scene.quality for scene in chosen])
        yield inputs + _ripple(rng), partial(_loss_gradient, is_speech, quality)


def _ripple(rng: np.random.Generator) -> Array:
    """Draw a smooth random frequency response for each scene, so that none is learnt by heart."""
    shapes = np.cos(np.outer(np.arange(6), np.tile(np.linspace(0, np.pi, BINS), 2)))
    ripple: Array = (rng.normal(0, 0.06, (_BATCH, 1, 6)) @ shapes).astype(np.float32)
    return ripple


def _loss_gradient(is_speech: Array, quality: Array, outputs: Array) -> Array:
    """The gradient of a cross-entropy for speech, plus a Huber loss for quality during speech."""
    gradient = np.empty_like(outputs)
    gradient[..., 0] = (1 + np.tanh(outputs[..., 0] / 2)) / 2 - is_speech
    errors = np.nan_to_num(outputs[..., 1:] - quality[:, None]).clip(-1, 1)
    gradient[..., 1:] = _QUALITY_WEIGHT * errors * is_speech[..., None]
    return gradient / (_BATCH * STEPS)
