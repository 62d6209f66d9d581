"""A decoded and analysed recording: its format, its distinct channels, and the speech in each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from balsas.audio.activity import ActivityTracker, ChannelActivity, conclude_together
from balsas.audio.decoding import Decoding, decode_tracks, with_all_channels
from balsas.audio.detector import VoiceActivityDetector, shipped_detector
from balsas.audio.source import Source
from balsas.audio.tracks import Cause, Track
from balsas.core.arrays import Array
from balsas.core.cancellation import checkpoint
from balsas.core.errors import InputError
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import HOP, RATE, Block, Interval, Speech
from balsas.dsp.framing import regroup
from balsas.features.filterbank import BINS, FRAME_LENGTH, mel_energies

_BLOCK_SAMPLES = 30 * RATE
_LEAST_SAMPLES = RATE // 10
_HELD_SAMPLES = 600 * RATE  # beyond this, decoding again is better than holding on
_SAME_SIGNAL = 0.98  # correlation, of either sign, from which two channels are copies
_OF_ONE_TRACK = "damaged", "unsupported_rate"  # errors that leave the other tracks usable
CLIPPED_SHARE = 0.001

RawBlock = tuple[Array, Array]  # one channel's samples and their mel energies


@dataclass(frozen=True)
class Recording:
    """A file's speech, by channel. Channels count from 0, on through all its audio tracks."""

    source: Source
    tracks: tuple[Track, ...]
    seconds: float
    clipped_share: float
    channels: tuple[Speech | None, ...]  # None where there is no speech
    copies: frozenset[int]  # channels that repeat a stronger one
    findings: tuple[AudioFinding, ...]
    holes: tuple[list[tuple[Cause, Interval]], ...]  # for each track

    @property
    def name(self) -> str:
        return self.source.name

    def holes_in(self, channel: int) -> list[tuple[Cause, Interval]]:
        ends = np.cumsum([track.channels for track in self.tracks])
        return self.holes[min(int(np.searchsorted(ends, channel, "right")), len(ends) - 1)]

    def samples(self, channel: int) -> Iterator[Array]:
        """Decode one channel again, and yield its samples in parts."""
        for decoding in decode_tracks(self.source):
            if 0 <= channel < decoding.track.channels:
                yield from (part[:, channel] for part in decoding.samples())
            channel -= decoding.track.channels

    @property
    def distinct(self) -> list[Speech]:
        return [speech for speech in self.channels if speech and speech.channel not in self.copies]


def read_recording(source: Source, detector: VoiceActivityDetector | None = None) -> Recording:
    """Decode `source` in bounded memory and find its speech."""
    return with_all_channels(source, partial(_decode_and_analyse, detector or shipped_detector()))


def _decode_and_analyse(detector: VoiceActivityDetector, source: Source) -> Recording:
    decodings: list[Decoding] = []
    channels: list[Speech | None] = []
    copies, failures = set[int](), dict[int, InputError]()
    for track, decoding in enumerate(decode_tracks(source)):
        decodings.append(decoding)
        try:
            activities, products, held = _detect_activity(decoding, detector)
        except InputError as error:
            if error.code not in _OF_ONE_TRACK:
                raise
            failures[track] = error
            channels += [None] * decoding.track.channels
            continue
        first = len(channels)
        copies.update(first + index for index in _find_copies(products, activities))
        for index, found in enumerate(activities):
            raw = held[index].__iter__ if held else partial(_decode_again, source, track, index)
            channels.append(_speech(first + index, found, raw) if found else None)
    if failures and not any(channels):
        raise next(iter(failures.values()))

    seconds = max(decoding.seconds for decoding in decodings)
    clipped = max(decoding.clipped_seconds for decoding in decodings) / (seconds or 1)
    findings = [finding for decoding in decodings for finding in decoding.findings()]
    unread = {number for decoding in decodings for number in decoding.unread_tracks}
    numbers = [n for n in range(1, len(decodings) + len(unread) + 1) if n not in unread]
    findings += [
        AudioFinding(Code.UNREAD_TRACK, source.name, subject=f"audio track {numbers[track]}")
        for track in failures
    ]
    if clipped > CLIPPED_SHARE and any(channels):
        amount = round(clipped * seconds, 2), f"{clipped:.1%}"
        findings.append(AudioFinding(Code.CLIPPING, source.name, [], None, *amount))
    tracks = tuple(decoding.track for decoding in decodings)
    return Recording(
        source,
        tracks,
        seconds,
        clipped,
        tuple(channels),
        frozenset(copies),
        tuple(findings),
        tuple(one.holes for one in decodings),
    )


def _detect_activity(
    decoding: Decoding, detector: VoiceActivityDetector
) -> tuple[list[ChannelActivity | None], Array, list[list[RawBlock]]]:
    """Run voice activity detection over one track.

    Returns each channel's activity, the channels' covariance, and their blocks if those are few.
    """
    count = decoding.track.channels
    trackers = [ActivityTracker(detector) for _ in range(count)]
    products = np.zeros((count, count))
    held: list[list[RawBlock]] = [[] for _ in range(count)]
    total = 0
    for block in _blocks(decoding):
        if len(block) < _LEAST_SAMPLES:
            continue
        total += block.size
        if total > _HELD_SAMPLES:
            held = []
        if count > 1:
            # Differences ignore offsets and rumble, which copies need not share.
            slopes = np.diff(block, axis=0)
            products += slopes.T @ slopes
        for index, tracker in enumerate(trackers):
            raw = _analyse(block, index)
            tracker.add_block(raw[1])
            if held:
                held[index].append(raw)
    return conclude_together(trackers) if total else [None] * count, products, held


def _blocks(decoding: Decoding) -> Iterator[Array]:
    # With this overlap the frames of successive blocks continue one grid.
    size = _BLOCK_SAMPLES if decoding.track.channels <= 8 else _BLOCK_SAMPLES // 3
    return regroup(decoding.samples(), size=size, overlap=FRAME_LENGTH - HOP)


def _analyse(block: Array, channel: int) -> RawBlock:
    samples = np.ascontiguousarray(block[:, channel])
    if not samples.any():  # as in a gap of hours
        return samples, np.zeros(((len(samples) - FRAME_LENGTH) // HOP + 1, BINS), np.float32)
    return samples, mel_energies(samples)


def _decode_again(source: Source, track: int, channel: int) -> Iterator[RawBlock]:
    for index, decoding in enumerate(decode_tracks(source)):
        if index == track:
            yield from (_analyse(block, channel) for block in _blocks(decoding))


def _speech(
    channel: int, activity: ChannelActivity, raw: Callable[[], Iterator[RawBlock]]
) -> Speech:
    blocks = partial(_normalised, raw, activity)
    return Speech(channel, activity.intervals, activity.condition, blocks, activity.track.condition)


def _normalised(
    raw: Callable[[], Iterator[RawBlock]], activity: ChannelActivity
) -> Iterator[Block]:
    start = 0
    for samples, energies in raw():
        checkpoint()
        frames = slice(start, start + len(energies))
        start = frames.stop
        if activity.is_speech[frames].any():
            yield Block(
                (samples - samples.mean()) * activity.gain,
                energies * activity.gain**2,
                activity.is_speech[frames],
                activity.is_context[frames],
                frames.start,
            )


def _find_copies(products: Array, activities: Sequence[ChannelActivity | None]) -> list[int]:
    levels = np.sqrt(np.diag(products))
    originals: list[int] = []
    copies = []
    # Rounded, so that of two equal channels the first is kept.
    for index in np.argsort(-np.round(levels / (levels.max() or 1), 2), kind="stable").tolist():
        if activities[index]:
            overlap = np.abs(products[index, originals])
            if (overlap >= _SAME_SIGNAL * levels[index] * levels[originals]).any():
                copies.append(index)
            else:
                originals.append(index)
    return copies
