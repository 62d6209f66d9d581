"""Who talks at each moment of a few seconds, by pyannote's segmentation network.

It tells up to three local speakers apart, and detects two at once (Plaquet and Bredin, 2023).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import FRAME_RATE, HOP, Block, Speech
from balsas.dsp.runs import find_runs

CLASSES = 7
PAIRS = np.array([[0, 1], [0, 2], [1, 2]])

_WINDOW_FRAMES = 10 * FRAME_RATE  # as it was trained
_LEAST_FRAMES = FRAME_RATE // 2
_MOST_GAIN = 10.0
_STEP, _CENTRE = 270, 495  # samples between its outputs, and up to the middle of the first


@dataclass(frozen=True)
class Window:
    """For each 10 ms frame from `start`, the probabilities of seven exclusive events."""

    start: int
    probabilities: Array  # nobody, each local speaker alone, then each of `PAIRS`

    @property
    def frames(self) -> slice:
        return slice(self.start, self.start + len(self.probabilities))

    @property
    def alone(self) -> Array:
        return self.probabilities[:, 1:4]

    @property
    def together(self) -> Array:
        return self.probabilities[:, 4:]


@dataclass(frozen=True)
class Segmenter:
    network: Callable[[Array], Array]  # from (1, 1, samples) to log probabilities

    def windows(
        self, speech: Speech, *, with_quiet: bool = False, levelled: bool = False
    ) -> Iterator[Window]:
        """Yield the network's output for each window that holds speech.

        `with_quiet` adds the other windows of the speech's blocks. `levelled` first raises quiet
        speech. Windows fall at the same times for a channel and for any part of it.
        """
        for block in speech.blocks():
            length = len(block.filterbank)
            samples = _levelled(block) if levelled else block.samples
            count = max(round(length / _WINDOW_FRAMES), 1)
            for first, last in pairwise(np.linspace(0, length, count + 1).astype(int).tolist()):
                if last - first >= _LEAST_FRAMES and (
                    with_quiet or block.is_speech[first:last].any()
                ):
                    logs = self.network(samples[None, None, first * HOP : last * HOP])[0]
                    rows = np.round(((np.arange(last - first) + 0.5) * HOP - _CENTRE) / _STEP)
                    found = logs.take(rows.astype(int), axis=0, mode="clip")
                    yield Window(block.start + first, np.exp(found))


def _levelled(block: Block) -> Array:
    """The samples, with every stretch of speech as loud as the loudest."""
    runs = find_runs(block.is_speech[: len(block.filterbank)])
    if len(runs) < 2:
        return block.samples
    levels = np.sqrt(
        [block.filterbank[start:end].sum(axis=1).mean() + 1e-12 for start, end in runs]
    )
    gains = np.clip(levels.max() / levels, 1, _MOST_GAIN)
    by_frame = np.interp(np.arange(len(block.samples) // HOP + 1), runs.ravel(), gains.repeat(2))
    levelled: Array = block.samples * by_frame.astype(np.float32).repeat(HOP)[: len(block.samples)]
    return levelled
