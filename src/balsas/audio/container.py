"""Audio tracks out of any media file that FFmpeg decodes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from balsas.audio.source import MediaSource
from balsas.core.arrays import Array
from balsas.core.errors import InputError

# Formats that name other files, addresses or devices instead of holding media.
_REFERRING_FORMATS = frozenset(
    {"concat", "dash", "hls", "image2", "imf", "lavfi", "rtp", "rtsp", "sap", "sdp", "vobsub"}
)
# Formats with no duration in their header: FFmpeg guesses one from the bit rate.
_UNTIMED_FORMATS = ("aac", "amr", "amrnb", "amrwb")
_AMR_CODECS = ("amrnb", "amrwb")
_AMR_SILENCE_BYTES = 6  # comfort-noise and no-data frames have at most this many
_AMR_FRAME_SECONDS = 0.02
_MIN_GAP_SECONDS, _MAX_GAP_SECONDS = 0.25, 30.0  # less is jitter; more is a restarted clock
# Otherwise WAV comes in tiny packets, and FFmpeg searches 32 of them for a hidden codec.
_QUICK_WAV = {"max_size": "8192", "max_probe_packets": "2"}
_PART_SAMPLES = 2**18

Decoded = tuple[av.AudioFrame, bool]  # and whether the frame stands in for lost audio


@dataclass(frozen=True)
class Track:
    """What a file's header says about one audio stream."""

    container: str
    codec: str
    rate: int
    channels: int
    promised_seconds: float | None = None
    bit_rate: int = 0  # where it is known


@dataclass(frozen=True)
class Part:
    """Consecutive samples, shaped (samples, channels)."""

    samples: Array
    rate: int
    lost_seconds: float = 0.0  # silence that stands in for packets that did not decode


class _Tolerant:
    """A damaged header can ask for any position, and PyAV would print the file's objection."""

    def __init__(self, file: BinaryIO) -> None:
        self.name, self.read, self.tell, self._seek = file.name, file.read, file.tell, file.seek

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, OverflowError, ValueError):
            return -1


@cache
def _media_formats() -> str:
    return ",".join(sorted(av.formats_available - _REFERRING_FORMATS))


@contextmanager
def open_media(source: MediaSource) -> Iterator[InputContainer]:
    # With no protocol allowed, no format can open anything but the file object it is given.
    options = {"format_whitelist": _media_formats(), "protocol_whitelist": "none"}
    options |= _QUICK_WAV
    with source.open() as file:
        try:
            container = av.open(
                _Tolerant(file), "r", container_options=options, metadata_errors="ignore"
            )
        except (av.FFmpegError, OSError, ValueError) as error:
            message = f"{source.name}: not an audio or video file, or its header is unreadable"
            raise InputError("not_audio", message) from error
        with container:
            yield container


def list_tracks(source: MediaSource, container: InputContainer) -> dict[int, Track]:
    """The decodable audio streams, by their index in the container."""
    timed = container.format.name not in _UNTIMED_FORMATS
    tracks = {
        stream.index: Track(
            container=container.format.name,
            codec=stream.codec_context.name,
            rate=stream.codec_context.sample_rate,
            channels=stream.codec_context.channels,
            promised_seconds=float(stream.duration * stream.time_base)
            if timed and stream.duration and stream.time_base
            else None,
            bit_rate=stream.codec_context.bit_rate
            or (container.bit_rate if len(container.streams) == 1 else 0),
        )
        for stream in container.streams.audio
        if stream.codec_context and stream.codec_context.channels
    }
    if not tracks:
        raise InputError("not_audio", f"{source.name}: holds no audio that FFmpeg can decode")
    return tracks


def lasts_longer(source: MediaSource, index: int, seconds: float) -> bool:
    """By the packets' own times, which is far quicker than decoding them."""
    total, clock = 0.0, math.inf
    with open_media(source) as container, suppress(av.FFmpegError, IndexError):
        for packet in container.demux(container.streams[index]):
            step = float(packet.time_base or 0)
            if packet.pts is not None:
                gap, clock = packet.pts * step - clock, packet.pts * step
                total += gap if _MIN_GAP_SECONDS < gap <= _MAX_GAP_SECONDS else 0
            length = (packet.duration or 0) * step
            total, clock = total + length, clock + length
            if total > seconds:
                return True
    return False


def read_parts(container: InputContainer, index: int) -> Iterator[Part]:
    """Decode one stream. Its rate and channels may change from one part to the next."""
    stream = container.streams[index]
    assert isinstance(stream, av.AudioStream)
    decoded = _fill_gaps(_decode(container, stream), stream.codec_context)
    for _, frames in groupby(decoded, key=_shape_of):
        queue, lost = av.AudioFifo(), 0.0
        for frame, is_lost in frames:
            frame.pts = None  # the queue insists on gapless timestamps
            queue.write(frame)
            if is_lost:
                lost += frame.samples / frame.sample_rate
            if queue.samples >= _PART_SAMPLES:
                yield from _drain(queue, lost)
                lost = 0.0
        yield from _drain(queue, lost)


def _shape_of(decoded: Decoded) -> tuple[str, str, int]:
    frame = decoded[0]
    return frame.format.name, frame.layout.name, frame.sample_rate


def _drain(queue: av.AudioFifo, lost_seconds: float) -> Iterator[Part]:
    if (frame := queue.read()) is None:
        return
    raw = frame.to_ndarray()
    raw = raw.T if frame.format.is_planar else raw.reshape(frame.samples, -1)
    if raw.dtype.kind != "f":
        scale = 2.0 ** (8 * raw.itemsize - 1)
        raw = raw.astype(np.float32) / scale - (raw.dtype.kind == "u")
    yield Part(raw, frame.sample_rate, lost_seconds)


def _fill_gaps(frames: Iterator[Decoded], codec: av.AudioCodecContext) -> Iterator[Decoded]:
    """Silence where timestamps jump, so that later speech keeps its time."""
    clock = math.inf
    for frame, is_lost in frames:
        if (start := frame.time) is not None:
            if _MIN_GAP_SECONDS < start - clock <= _MAX_GAP_SECONDS:
                # Opus leaves such gaps on purpose, where nobody speaks.
                yield from _silence(codec, start - clock, is_lost=codec.name != "opus")
            clock = start
        clock += frame.samples / frame.sample_rate
        yield frame, is_lost


def _decode(container: InputContainer, stream: av.AudioStream) -> Iterator[Decoded]:
    codec = stream.codec_context
    packets = container.demux(stream)
    while True:
        try:
            packet = next(packets)
        except (StopIteration, av.FFmpegError, IndexError):
            return  # an unreadable tail ends the recording; the caller notices a shortfall
        # FFmpeg's AMR decoders reject the frames that telephones send during pauses.
        if codec.name in _AMR_CODECS and 0 < packet.size <= _AMR_SILENCE_BYTES:
            yield from _silence(codec, _AMR_FRAME_SECONDS, is_lost=False)
            continue
        try:
            frames = codec.decode(packet)
        except av.FFmpegError:
            seconds = float((packet.duration or 0) * (packet.time_base or 0))
            yield from _silence(codec, min(seconds, _MAX_GAP_SECONDS), is_lost=True)
        else:
            yield from ((frame, False) for frame in frames)


def _silence(codec: av.AudioCodecContext, seconds: float, *, is_lost: bool) -> Iterator[Decoded]:
    count = round(seconds * codec.sample_rate)
    if count > 0 and codec.format and codec.channels:
        frame = av.AudioFrame(format=codec.format.name, layout=codec.layout, samples=count)
        frame.sample_rate = codec.sample_rate
        for plane in frame.planes:
            plane.update(np.zeros(plane.buffer_size, np.uint8).tobytes())
        yield frame, is_lost
