"""Exporting speech as WAV for playback."""

import io
import struct
import wave
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from balsas.audio.decoding import decode_tracks, read_span, with_all_channels
from balsas.audio.source import Source
from balsas.core.errors import UsageError
from balsas.core.speech import HOP, RATE, Interval, Speech
from balsas.formats.drafts import replacing

_PAUSE = bytes(2 * RATE // 4)
_LOUDEST, _MOST_BOOST = 30_000, 10


def playable(source: Source, start: float, seconds: float, channel: int | None) -> bytes:
    """Encode a stretch as 16-bit WAV, which any browser plays: the `channel`, or the first two."""
    return with_all_channels(source, partial(_as_wav, start, seconds, channel))


def _as_wav(start: float, seconds: float, channel: int | None, source: Source) -> bytes:
    for decoding in decode_tracks(source):
        if channel is None or channel < decoding.track.channels:
            chosen = slice(2) if channel is None else slice(channel, channel + 1)
            samples = read_span(decoding, start, start + seconds, chosen)
            samples *= _LOUDEST / (max(samples.max(), -samples.min()) + 1e-9)
            with wave.open(file := io.BytesIO(), "wb") as writer:
                writer.setparams((samples.shape[1], 2, RATE, 0, "NONE", ""))
                writer.writeframes(samples.astype(np.int16).tobytes())
            return file.getvalue()
        deque(decoding.samples(), 0)  # the track may gain channels
        channel -= decoding.track.channels
    raise UsageError("bad_channel", f"{source.name}: has no such channel")


def playable_channels(source: Source, scratch: Path) -> Iterator[bytes]:
    """Decode every channel of every track, and return their 16-bit WAV files end to end, in blocks.

    They wait in nameless files under `scratch`, since a channel's level is known only at its end.
    """
    return _as_wavs(*with_all_channels(source, partial(_spool, scratch)))


@dataclass
class _Spooled:
    file: IO[bytes]  # of 32-bit samples
    peak: float = 0.0


def _spool(scratch: Path, source: Source) -> tuple[list[_Spooled], ExitStack]:
    with ExitStack() as stack:
        channels: list[_Spooled] = []
        for decoding in decode_tracks(source):
            own = [
                _Spooled(stack.enter_context(TemporaryFile(dir=scratch)))
                for _ in range(decoding.track.channels)
            ]
            for block in decoding.samples():
                for channel, samples in zip(own, block.T, strict=True):
                    channel.file.write(samples.tobytes())
                    channel.peak = max(channel.peak, float(np.abs(samples).max(initial=0)))
            channels += own
        return channels, stack.pop_all()


def _as_wavs(channels: list[_Spooled], files: ExitStack) -> Iterator[bytes]:
    # A nearly silent channel must not be raised to sound like a loud one.
    least = max(one.peak for one in channels) / _MOST_BOOST + 1e-9
    with files:
        for channel in channels:
            size, gain = channel.file.tell() // 2, _LOUDEST / max(channel.peak, least)
            form = b"fmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16
            yield struct.pack(
                "<4sI4s4sIHHIIHH4sI", b"RIFF", 36 + size, b"WAVE", *form, b"data", size
            )
            channel.file.seek(0)
            while block := channel.file.read(2**22):
                yield (np.frombuffer(block, np.float32) * gain).astype("<i2").tobytes()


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
