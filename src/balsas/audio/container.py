"""Audio tracks out of any media file that FFmpeg decodes, at the times that a player shows."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import groupby

import av
import numpy as np
from av.container import InputContainer

from balsas.audio.links import Link, LinkFile
from balsas.audio.source import MediaSource
from balsas.audio.tracks import PART_SAMPLES, Cause, Hole, Track, TrackPart
from balsas.core.errors import InputError

# Formats that name other files, addresses or devices instead of holding media.
_REFERRING_FORMATS = frozenset(
    {"concat", "dash", "hls", "image2", "imf", "lavfi", "rtp", "rtsp", "sap", "sdp", "vobsub"}
)
# Formats with no duration in their header: FFmpeg guesses one from the bit rate.
_UNTIMED_FORMATS = ("aac", "amr", "amrnb", "amrwb")
# Formats without timestamps. FFmpeg makes some up, wrongly once the rate changes.
_BARE_FORMATS = (*_UNTIMED_FORMATS, "ac3", "dts", "eac3", "loas", "mp3")
# Broadcast streams restart their clocks, as where two were joined.
_BROADCAST_FORMATS, _LONGEST_BROADCAST_GAP = ("mpegts", "mpeg"), 12 * 3600.0
_AMR_CODECS = ("amrnb", "amrwb")
_AMR_SILENCE_BYTES = 6  # comfort-noise and no-data frames have at most this many
_AMR_FRAME_SECONDS = 0.02
_LEAST_DELAY_SECONDS = 0.03  # less is an encoder's own
_JITTER_SECONDS, _RESTART_SECONDS = 0.1, 1.0  # by which a timestamp may be late, and early
_LONGEST_PACKET_SECONDS = 30.0
_UNREAD_BYTES, _UNREAD_SHARE = 2**16, 0.25  # less may be an index
# Otherwise WAV comes in tiny packets, and FFmpeg searches 32 of them for a hidden codec.
_QUICK_WAV = {"max_size": "8192", "max_probe_packets": "2"}


@cache
def _media_formats() -> str:
    return ",".join(sorted(av.formats_available - _REFERRING_FORMATS))


@contextmanager
def open_media(source: MediaSource, link: Link) -> Iterator[InputContainer]:
    # With no protocol allowed, no format can open anything but the file object it is given.
    options = {"format_whitelist": _media_formats(), "protocol_whitelist": "none"}
    options |= _QUICK_WAV
    with source.open() as file:
        try:
            container = av.open(
                LinkFile(file, link), "r", container_options=options, metadata_errors="ignore"
            )
        except (av.FFmpegError, OSError, ValueError) as error:
            cause = "not an audio or video file, or its header is unreadable"
            remedy = "if it is audio without a header, give --rate and --encoding"
            raise InputError("not_audio", f"{source.name}: {cause}; {remedy}") from error
        with container:
            yield container


def list_tracks(source: MediaSource, container: InputContainer) -> dict[int, Track]:
    """The decodable audio streams, by their index in the container."""
    tracks = {
        stream.index: Track(
            container=container.format.name,
            codec=stream.codec_context.name,
            rate=stream.codec_context.sample_rate,
            channels=stream.codec_context.channels,
            bit_rate=stream.codec_context.bit_rate
            or (container.bit_rate if len(container.streams) == 1 else 0),
        )
        for stream in container.streams.audio
        if stream.codec_context and stream.codec_context.channels
    }
    if not tracks:
        cause = "holds no audio"
        if container.streams.audio:
            remedy = "export it as WAV from a program that plays it"
            cause = (
                f"is {container.format.long_name} with audio that FFmpeg cannot decode; {remedy}"
            )
        raise InputError("not_audio", f"{source.name}: {cause}")
    return tracks


def measure_seconds(container: InputContainer, index: int, most: float) -> float:
    """Measure a track by its packets' times, far quicker than decoding. Stops past `most`."""
    clock = _Clock(container)
    with suppress(av.FFmpegError, IndexError):
        for packet in container.demux(container.streams[index]):
            step = float(packet.time_base or 0)
            clock.advance(
                None if packet.pts is None else packet.pts * step, (packet.duration or 0) * step
            )
            if clock.seconds > most:
                break
    return clock.seconds


def read_parts(container: InputContainer, index: int, link: Link) -> Iterator[TrackPart | Hole]:
    """Decode one stream. Its rate and channels may change from one part to the next."""
    stream = container.streams[index]
    assert isinstance(stream, av.AudioStream)
    timed = _timed(container, stream, link)
    for _, items in groupby(timed, key=_shape_of):
        queue = av.AudioFifo()
        for item in items:
            if isinstance(item, Hole):
                yield item
                continue
            item.pts = None  # the queue insists on gapless timestamps
            queue.write(item)
            if queue.samples >= PART_SAMPLES:
                yield from _drain(queue)
        yield from _drain(queue)


class _Clock:
    """The playback position of a track, in seconds from the start of the file."""

    def __init__(self, container: InputContainer) -> None:
        self.seconds = 0.0
        self._origin = max(container.start_time or 0, 0) / av.time_base
        # A timestamp past the file's own end is a damaged one.
        self._end = container.duration / av.time_base + 1 if container.duration else np.inf
        self._is_counted = container.format.name in _BARE_FORMATS
        is_broadcast = container.format.name in _BROADCAST_FORMATS
        self._longest_gap = _LONGEST_BROADCAST_GAP if is_broadcast else np.inf

    def advance(self, start: float | None, seconds: float) -> float:
        """Move past a frame with timestamp `start`, and return the silence that precedes it."""
        gap = 0.0 if start is None or self._is_counted else start - self._origin - self.seconds
        is_wild = gap > _LONGEST_PACKET_SECONDS and self.seconds + gap > self._end
        if gap < -_RESTART_SECONDS or gap > self._longest_gap or is_wild:
            self._origin, gap = self._origin + gap, 0.0
        if gap < (_JITTER_SECONDS if self.seconds else _LEAST_DELAY_SECONDS):
            gap = 0.0
        self.seconds += gap + seconds
        return gap


def _timed(
    container: InputContainer, stream: av.AudioStream, link: Link
) -> Iterator[av.AudioFrame | Hole]:
    """Decode a stream, with a `Hole` at each timestamp gap so that later speech keeps its time."""
    clock = _Clock(container)
    # Opus leaves gaps on purpose, where nobody speaks.
    within = Cause.PAUSE if stream.codec_context.name == "opus" else Cause.GAP
    for item in _decode(container, stream, link):
        cause = within if clock.seconds else Cause.LATE_START
        if isinstance(item, Hole):
            clock.advance(None, item.seconds)
        elif gap := clock.advance(item.time, item.samples / item.sample_rate):
            yield Hole(cause, gap)
        yield item
    promised = _promised_seconds(container, stream, link)
    if (lacking := promised - clock.seconds) > max(0.5, 0.02 * promised):
        yield Hole(Cause.CUT_OFF, lacking)


def _promised_seconds(container: InputContainer, stream: av.AudioStream, link: Link) -> float:
    """The stream's duration according to the header, or 0 if it gives none."""
    seconds = float((stream.duration or 0) * (stream.time_base or 0))
    if not seconds and len(container.streams) == 1:
        seconds = (container.duration or 0) / av.time_base
    # For an MP3 without a duration of its own, FFmpeg gives the size over the bit rate.
    claimed_bytes = seconds * (stream.codec_context.bit_rate or 0) / 8
    is_guess = container.format.name == "mp3" and claimed_bytes < 1.02 * (link.end - link.start)
    if is_guess or container.format.name in _UNTIMED_FORMATS:
        return 0.0
    return seconds - max(container.start_time or 0, 0) / av.time_base  # some count from zero


def _shape_of(item: av.AudioFrame | Hole) -> tuple[str, str, int] | None:
    return (
        None if isinstance(item, Hole) else (item.format.name, item.layout.name, item.sample_rate)
    )


def _drain(queue: av.AudioFifo) -> Iterator[TrackPart]:
    if (frame := queue.read()) is None:
        return
    raw = frame.to_ndarray()
    raw = raw.T if frame.format.is_planar else raw.reshape(frame.samples, -1)
    if raw.dtype.kind != "f":
        scale = 2.0 ** (8 * raw.itemsize - 1)
        raw = raw.astype(np.float32) / scale - (raw.dtype.kind == "u")
    yield TrackPart(raw, frame.sample_rate)


def _decode(
    container: InputContainer, stream: av.AudioStream, link: Link
) -> Iterator[av.AudioFrame | Hole]:
    codec, packets, last = stream.codec_context, container.demux(stream), None
    # Elsewhere, the bytes after the last packet may be other tracks, or are known to be tags.
    is_plain = len(container.streams) == 1 and container.format.name not in ("wav", "aiff")
    while True:
        try:
            packet = next(packets)
        except (StopIteration, av.FFmpegError, IndexError) as end:
            size, is_error = link.end - link.start, not isinstance(end, StopIteration)
            left = (
                size - (last.pos + last.size) if last and last.pos is not None else size * is_error
            )
            if left > _UNREAD_BYTES and (is_error or (is_plain and left > _UNREAD_SHARE * size)):
                yield Hole(Cause.UNREADABLE)
            return
        last = packet if packet.size else last
        # FFmpeg's AMR decoders reject the frames that telephones send during pauses.
        if codec.name in _AMR_CODECS and 0 < packet.size <= _AMR_SILENCE_BYTES:
            yield Hole(Cause.PAUSE, _AMR_FRAME_SECONDS)
            continue
        try:
            yield from codec.decode(packet)
        except av.FFmpegError:
            seconds = float((packet.duration or 0) * (packet.time_base or 0))
            yield Hole(Cause.DAMAGE, min(max(seconds, 0), _LONGEST_PACKET_SECONDS))
