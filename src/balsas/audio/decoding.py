"""Any source as checked blocks of samples at the analysis rate."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import soxr

from balsas.audio.container import Part, Track, lasts_longer, list_tracks, open_media, read_parts
from balsas.audio.crosstalk import hold_one_talker
from balsas.audio.source import MediaSource, SampleSource, Source
from balsas.core.arrays import Array
from balsas.core.cancellation import checkpoint
from balsas.core.errors import InputError
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import RATE

MAX_HOURS = 24
MAX_CHANNELS = 32
MIN_RATE, MAX_RATE = 4_000, 768_000
_USUAL_RATE = 48_000
_MAX_AMPLITUDE = 1e12  # far above any integer scale, and its square still fits 32 bits


@dataclass
class Decoding:
    """One pass over a track. The totals are complete once `samples` is exhausted."""

    name: str
    track: Track
    parts: Iterable[Part]
    most_seconds: float = MAX_HOURS * 3600
    seconds: float = field(default=0.0, init=False)
    lost_seconds: float = field(default=0.0, init=False)
    clipped_seconds: float = field(default=0.0, init=False)

    def samples(self) -> Iterator[Array]:
        """Arrays shaped (samples, channels), at `RATE`."""
        for rate, parts in groupby(self.parts, key=lambda part: part.rate):
            _check_rate(self.name, rate)
            checked = map(self._check, parts)
            yield from checked if rate == RATE else _resample(checked, rate, self.track.channels)
        if self.lost_seconds > self.seconds / 2:
            raise InputError("damaged", f"{self.name}: most of its audio does not decode")

    def findings(self) -> list[AudioFinding]:
        found = []
        promised = self.track.promised_seconds
        if promised and (lacking := promised - self.seconds) > max(0.5, 0.02 * promised):
            found.append(AudioFinding(Code.CUT_OFF, self.name, seconds=round(lacking, 2)))
        if self.lost_seconds:
            found.append(AudioFinding(Code.DAMAGED, self.name, seconds=round(self.lost_seconds, 2)))
        return found

    def _check(self, part: Part) -> Array:
        checkpoint()
        samples = part.samples
        peak = max(float(samples.max()), -float(samples.min()))
        if not peak <= _MAX_AMPLITUDE:
            raise InputError("damaged", f"{self.name}: holds non-finite or absurdly large samples")
        self.seconds += len(samples) / part.rate
        self.lost_seconds += part.lost_seconds
        if self.seconds > self.most_seconds:
            raise _too_long(self.name, self.most_seconds)
        samples = samples.astype(np.float32, copy=False)
        at_peak = np.abs(samples) > 0.999 * peak
        flat = (at_peak[1:] & at_peak[:-1]).any(axis=1)
        self.clipped_seconds += np.count_nonzero(flat) / part.rate
        if samples.shape[1] != self.track.channels:  # joined files may change layout midway
            samples = samples[:, np.arange(self.track.channels) % samples.shape[1]]
        return np.ascontiguousarray(samples)


def decode_tracks(source: Source) -> Iterator[Decoding]:
    """Each audio track in turn. A track can be read until the next is asked for."""
    if isinstance(source, SampleSource):
        samples, rate = source.samples, source.rate
        _check_rate(source.name, rate)
        track = Track("samples", str(samples.dtype), rate, samples.shape[1], len(samples) / rate)
        _check_tracks(source.name, [track])
        starts = range(0, len(samples) if samples.size else 0, 30 * rate)
        parts = (Part(samples[start : start + 30 * rate], rate) for start in starts)
        yield Decoding(source.name, track, parts)
        return
    with open_media(source) as container:
        tracks = list_tracks(source, container)
        _check_tracks(source.name, list(tracks.values()))
        most = _check_length(source, tracks, (container.duration or 0) / 1e6)
        (index, track), *others = tracks.items()
        yield Decoding(source.name, track, read_parts(container, index), most)
    for index, track in others:
        with open_media(source) as container:
            yield Decoding(source.name, track, read_parts(container, index), most)


def read_mono(source: Source, end: float = math.inf) -> Array:
    """The strongest channel of the first track, in one array."""
    return _strongest(_read(source, 0.0, end))


def read_talker(source: Source, start: float, end: float) -> Array:
    """Like `read_mono`, but the strongest of two callers would be a guess, and is refused."""
    samples = _read(source, start, end)
    if not hold_one_talker(samples, RATE // 10):
        raise InputError("several_voices", f"{source.name}: its channels hold different talkers")
    return _strongest(samples)


def _strongest(samples: Array) -> Array:
    return np.ascontiguousarray(samples[:, samples.var(axis=0).argmax()])


def _read(source: Source, start: float, end: float) -> Array:
    tracks = decode_tracks(source)
    return read_span(next(tracks), start, end, slice(None))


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


def _check_length(source: MediaSource, tracks: dict[int, Track], promised: float) -> float:
    """Returns the most seconds allowed. A header may promise too much, or too little."""
    most: float = MAX_HOURS * 3600
    if source.most_seconds is not None:
        work = sum(one.channels * max(1, one.rate / _USUAL_RATE) for one in tracks.values())
        most = source.most_seconds / work
    is_suspect = source.most_seconds is not None or promised > most
    for index in tracks:
        if is_suspect and lasts_longer(source, index, most):
            raise _too_long(source.name, most)
    return most


def _too_long(name: str, most: float) -> InputError:
    limit = f"{most / 3600:.3g} hours" if most >= 7200 else f"{most / 60:.3g} minutes"
    return InputError("too_large", f"{name}: longer than the limit of {limit}")
