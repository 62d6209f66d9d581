"""Each voice's speech as a file to listen to."""

import wave
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from balsas.core.speech import HOP, RATE, Interval, Speech
from balsas.formats.files import replacing

_PAUSE = bytes(2 * RATE // 4)


def export_voices(speech: Speech, voices: Mapping[Path, Sequence[Interval]]) -> None:
    """16-bit WAV at the rate and level of the analysis, with a short pause after each stretch."""
    spans = {path: np.round(np.array(own) * RATE).astype(int) for path, own in voices.items()}
    with ExitStack() as stack:
        writers = {}
        for path in voices:
            file = stack.enter_context(replacing(path, private=True))
            writers[path] = stack.enter_context(wave.open(file, "wb"))
            writers[path].setparams((1, 2, RATE, 0, "NONE", ""))
        for block in speech.blocks():
            length = len(block.filterbank) * HOP
            pcm = (block.samples.clip(-1, 1) * 32767).astype(np.int16)
            for path, writer in writers.items():
                own = spans[path] - block.start * HOP
                for start, end in own[(own[:, 1] > 0) & (own[:, 0] < length)].tolist():
                    stretch = pcm[max(start, 0) : min(end, length)].tobytes()
                    writer.writeframes(stretch + _PAUSE * (end <= length))
