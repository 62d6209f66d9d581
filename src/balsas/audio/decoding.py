"""Decoding any source into validated blocks of samples at the analysis rate."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice
from typing import TypeVar

import numpy as np
import soxr

from balsas.audio import undecodable
from balsas.audio.container import list_tracks, measure_seconds, open_media, read_parts
from balsas.audio.crosstalk import hold_one_speaker
from balsas.audio.headerless import Headerless
from balsas.audio.links import MAX_LINKS, SIGNATURE, Link, find_links
from balsas.audio.source import MediaSource, SampleSource, Source
from balsas.audio.tracks import PART_SAMPLES, Cause, Hole, Track, TrackPart
from balsas.core.arrays import Array
from balsas.core.cancellation import checkpoint
from balsas.core.errors import InputError
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import RATE, Interval

Answer = TypeVar("Answer")

MAX_HOURS = 24
MAX_CHANNELS = 32
MIN_RATE, MAX_RATE = 4_000, 768_000
_SLIGHT_GAP_SECONDS = 0.25  # such as ordinary muxers leave
_USUAL_RATE = 48_000
_LEAST_CLIPPED = 0.01  # fainter samples are often equal just because they are rounded
_MAX_AMPLITUDE = 1e12  # far above any integer scale, and its square still fits 32 bits
_CODES = {
    Cause.GAP: Code.GAP,
    Cause.DAMAGE: Code.DAMAGED,
    Cause.CUT_OFF: Code.CUT_OFF,
    Cause.UNREADABLE: Code.UNREAD_PART,
}


class _MoreChannelsError(Exception):
    """A track gains channels midway, so it must be read again from its start."""

    def __init__(self, track: int, channels: int) -> None:
        self.widths = {track: channels}


@dataclass
class Decoding:
    """One pass over a track. The totals are complete once `samples` is exhausted."""

    name: str
    number: int  # among the file's decodable tracks
    track: Track
    parts: Iterable[TrackPart | Hole]
    most_seconds: float = MAX_HOURS * 3600
    unread_tracks: Sequence[int] = ()  # the file's others, counted from 1 among its audio tracks
    seconds: float = field(default=0.0, init=False)
    clipped_seconds: float = field(default=0.0, init=False)
    holes: list[tuple[Cause, Interval]] = field(default_factory=list, init=False)

    def samples(self) -> Iterator[Array]:
        """Yield the decoded audio in arrays shaped (samples, channels), at `RATE`."""
        for rate, parts in groupby(self._filled(), key=lambda part: part.rate):
            _check_rate(self.name, rate)
            checked = map(self._check, parts)
            yield from checked if rate == RATE else _resample(checked, rate, self.track.channels)
        if 2 * self._lacking(Cause.DAMAGE) > self.seconds - self._lacking(
            Cause.LATE_START, Cause.GAP
        ):
            raise InputError("damaged", f"{self.name}: most of its audio does not decode")

    def findings(self) -> list[AudioFinding]:
        found = [
            AudioFinding(Code.UNREAD_TRACK, self.name, subject=f"audio track {number}")
            for number in self.unread_tracks
        ]
        for cause, code in _CODES.items():
            spans = [(round(a, 2), round(b, 2)) for own, (a, b) in self.holes if own is cause]
            seconds = round(self._lacking(cause), 2)
            if spans and (
                seconds > _SLIGHT_GAP_SECONDS * (cause is Cause.GAP) or cause is Cause.UNREADABLE
            ):
                found.append(AudioFinding(code, self.name, spans, seconds=seconds))
        return found

    def _lacking(self, *causes: Cause) -> float:
        return sum(end - start for cause, (start, end) in self.holes if cause in causes)

    def _filled(self) -> Iterator[TrackPart]:
        """Yield the track's parts, with holes filled by silence in pieces of bounded size."""
        rate = self.track.rate or RATE
        for item in self.parts:
            if isinstance(item, TrackPart):
                rate = item.rate
                yield item
                continue
            if item.cause is not Cause.PAUSE or item.seconds > 1:
                self._note(item)
            if item.cause is not Cause.CUT_OFF:
                if self.seconds + item.seconds > self.most_seconds:
                    raise _too_long(self.name, self.most_seconds)
                # Resampling can start afresh after a long silence, which then needs none.
                own = RATE if item.seconds > 1 else rate
                for left in range(round(item.seconds * own), 0, -PART_SAMPLES):
                    yield TrackPart(np.zeros((min(left, PART_SAMPLES), 1), np.float32), own)

    def _note(self, hole: Hole) -> None:
        start, end = self.seconds, self.seconds + hole.seconds
        if self.holes and self.holes[-1][0] is hole.cause and start - self.holes[-1][1][1] < 1e-3:
            start = self.holes.pop()[1][0]
        self.holes.append((hole.cause, (start, end)))

    def _check(self, part: TrackPart) -> Array:
        checkpoint()
        samples = part.samples
        peak = max(float(samples.max()), -float(samples.min()))
        if not peak <= _MAX_AMPLITUDE:
            raise InputError("damaged", f"{self.name}: holds non-finite or absurdly large samples")
        self.seconds += len(samples) / part.rate
        if self.seconds > self.most_seconds:
            raise _too_long(self.name, self.most_seconds)
        samples = samples.astype(np.float32, copy=False)
        at_peak = np.abs(samples) > max(0.999 * peak, _LEAST_CLIPPED)
        flat = (at_peak[1:] & at_peak[:-1]).any(axis=1)
        self.clipped_seconds += np.count_nonzero(flat) / part.rate
        if samples.shape[1] > self.track.channels:
            raise _MoreChannelsError(self.number, samples.shape[1])
        if samples.shape[1] < self.track.channels:  # as a player spreads mono over two speakers
            samples = samples[:, np.arange(self.track.channels) % samples.shape[1]]
        return np.ascontiguousarray(samples)


def with_all_channels(source: Source, work: Callable[[Source], Answer]) -> Answer:
    """Run `work`, which decodes the source, and rerun it if a track gains channels midway."""
    while True:
        try:
            return work(source)
        except _MoreChannelsError as error:
            assert isinstance(source, MediaSource)
            source = replace(source, widths={**source.widths, **error.widths})


def decode_tracks(source: Source) -> Iterator[Decoding]:
    """Yield a `Decoding` for each audio track. Each is readable until the next is asked for.

    Read them within `with_all_channels`, or from the source of a `Recording`.
    """
    if isinstance(source, SampleSource):
        samples, rate = source.samples, source.rate
        _check_rate(source.name, rate)
        track = Track("samples", str(samples.dtype), rate, samples.shape[1])
        _check_tracks(source.name, [track])
        starts = range(0, len(samples) if samples.size else 0, 30 * rate)
        parts = (TrackPart(samples[start : start + 30 * rate], rate) for start in starts)
        yield Decoding(source.name, 0, track, parts)
        return
    with source.open() as file:
        head = file.read(undecodable.HEAD_BYTES)
        links = [*islice(find_links(file), MAX_LINKS + 1)]
    undecodable.refuse_if_known(source.name, head)
    if len(links) > MAX_LINKS:
        raise InputError("too_large", f"{source.name}: over {MAX_LINKS:,} files are joined in it")
    if plain := None if SIGNATURE.match(head) else _headerless(source, links[0]):
        _check_rate(source.name, plain.rate)
        most = _most_seconds(source, [plain.track])
        yield Decoding(source.name, 0, plain.track, plain.parts(source), most)
    else:
        yield from _decode_media(source, links)


def _headerless(source: MediaSource, link: Link) -> Headerless | None:
    """Return the source's headerless format, or None if it should be decoded as a media file.

    A file that decodes by its header ignores `rate` and `encoding`, so both kinds can be mixed.
    """
    if (named := Headerless.by_name(source)) or not (source.rate or source.encoding):
        return named
    with suppress(InputError), open_media(source, link) as container:
        first = [*islice(read_parts(container, min(list_tracks(source, container)), link), 3)]
        if first and all(
            isinstance(one, TrackPart) or one.cause is Cause.LATE_START for one in first
        ):
            return None
    return Headerless.as_told(source)


def _decode_media(source: MediaSource, links: list[Link]) -> Iterator[Decoding]:
    def decoding(number: int, parts: Iterator[TrackPart | Hole]) -> Decoding:
        later = (_later_parts(source, link, number, len(tracks)) for link in links[1:])
        whole = chain(parts, chain.from_iterable(later))
        return Decoding(source.name, number, tracks[number], whole, most, [] if number else unread)

    with open_media(source, links[0]) as container:
        found = list_tracks(source, container)
        tracks = [
            replace(track, channels=source.widths.get(number, track.channels))
            for number, track in enumerate(found.values())
        ]
        _check_tracks(source.name, tracks)
        unread = [n for n, one in enumerate(container.streams.audio, 1) if one.index not in found]
        most, indexes = _most_seconds(source, tracks), [*found]
        # A header may promise too much, or too little.
        if source.most_seconds is not None or (container.duration or 0) / 1e6 > most:
            _check_length(source, links[0], indexes, most)
        yield decoding(0, read_parts(container, indexes[0], links[0]))
    for number in range(1, len(tracks)):
        with open_media(source, links[0]) as container:
            yield decoding(number, read_parts(container, indexes[number], links[0]))


def _later_parts(
    source: MediaSource, link: Link, number: int, count: int
) -> Iterator[TrackPart | Hole]:
    """Decode track `number` of a file that is concatenated after the first."""
    try:
        with open_media(source, link) as container:
            indexes = [*list_tracks(source, container)]
            if number < len(indexes):
                yield from read_parts(container, indexes[number], link)
            if not number and len(container.streams.audio) > min(count, len(indexes)):
                yield Hole(Cause.UNREADABLE)
    except InputError:
        yield Hole(Cause.UNREADABLE)


def read_mono(source: Source, end: float = math.inf) -> Array:
    """Decode the strongest channel of the first track into one array."""
    return _strongest(_read(source, 0.0, end))


def read_main_channel(
    source: Source, start: float, end: float, channel: int | None = None
) -> Array:
    """Decode a span of `channel`, or else of the strongest channel.

    Without a `channel`, raises InputError if the channels hold different speakers.
    """
    samples = _read(source, start, end)
    if channel is not None and samples.shape[1] > 1:
        if channel >= samples.shape[1]:
            raise InputError("bad_list", f"{source.name}: has no channel {channel}")
        return np.ascontiguousarray(samples[:, channel])
    if not hold_one_speaker(samples, RATE // 10):
        raise InputError("several_voices", f"{source.name}: its channels hold different talkers")
    return _strongest(samples)


def _strongest(samples: Array) -> Array:
    return np.ascontiguousarray(samples[:, samples.var(axis=0).argmax()])


def _read(source: Source, start: float, end: float) -> Array:
    def read(whole: Source) -> Array:
        tracks = decode_tracks(whole)
        return read_span(next(tracks), start, end, slice(None))

    return with_all_channels(source, read)


def read_span(decoding: Decoding, start: float, end: float, channels: slice) -> Array:
    parts, position = [], 0
    for part in decoding.samples():
        first, last = np.clip(np.array([start, end]) * RATE - position, 0, len(part)).astype(int)
        if last > first:
            parts.append(part[first:last, channels])
        position += len(part)
        if position >= end * RATE:
            break
    if not parts:
        raise InputError("too_short", f"{decoding.name}: holds no samples from {start:g} s on")
    return np.concatenate(parts)


def _resample(parts: Iterable[Array], rate: int, channels: int) -> Iterator[Array]:
    resampler = soxr.ResampleStream(rate, RATE, channels, dtype="float32")
    yield from map(resampler.resample_chunk, parts)
    yield resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)


def _check_tracks(name: str, tracks: list[Track]) -> None:
    channels = sum(track.channels for track in tracks)
    if channels > MAX_CHANNELS:
        raise InputError("too_large", f"{name}: {channels} channels; the limit is {MAX_CHANNELS}")


def _check_rate(name: str, rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        message = f"{name}: a rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz"
        raise InputError("unsupported_rate", message)


def _most_seconds(source: MediaSource, tracks: Sequence[Track]) -> float:
    if source.most_seconds is None:
        return MAX_HOURS * 3600
    return source.most_seconds / sum(
        one.channels * max(1, one.rate / _USUAL_RATE) for one in tracks
    )


def _check_length(source: MediaSource, link: Link, indexes: Sequence[int], most: float) -> None:
    for index in indexes:
        with open_media(source, link) as container:
            if measure_seconds(container, index, most) > most:
                raise _too_long(source.name, most)


def _too_long(name: str, most: float) -> InputError:
    limit = f"{most / 3600:.3g} hours" if most >= 7200 else f"{most / 60:.3g} minutes"
    return InputError("too_large", f"{name}: longer than the limit of {limit}")
