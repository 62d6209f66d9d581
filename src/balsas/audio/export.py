"""Exporting speech as WAV for playback."""

import io
import wave
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from balsas.audio.decoding import decode_tracks, read_span, with_all_channels
from balsas.audio.source import Source
from balsas.core.errors import UsageError
from balsas.core.speech import HOP, RATE, Interval, Speech
from balsas.formats.drafts import replacing

_PAUSE = bytes(2 * RATE // 4)


def playable(source: Source, start: float, seconds: float, channel: int | None) -> bytes:
    """Encode a stretch as 16-bit WAV, which any browser plays: the `channel`, or the first two."""
    return with_all_channels(source, partial(_as_wav, start, seconds, channel))


def _as_wav(start: float, seconds: float, channel: int | None, source: Source) -> bytes:
    for decoding in decode_tracks(source):
        if channel is None or channel < decoding.track.channels:
            chosen = slice(2) if channel is None else slice(channel, channel + 1)
            samples = read_span(decoding, start, start + seconds, chosen)
            samples *= 30_000 / (max(samples.max(), -samples.min()) + 1e-9)
            with wave.open(file := io.BytesIO(), "wb") as writer:
                writer.setparams((samples.shape[1], 2, RATE, 0, "NONE", ""))
                writer.writeframes(samples.astype(np.int16).tobytes())
            return file.getvalue()
        deque(decoding.samples(), 0)  # the track may gain channels
        channel -= decoding.track.channels
    raise UsageError("bad_channel", f"{source.name}: has no such channel")


def export_voices(speech: Speech, voices: Mapping[Path, Sequence[Interval]]) -> None:
    """Write each speaker's intervals to a WAV file, with a short pause after each.

    The files are 16-bit, at the rate and level of the analysis.
    """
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
