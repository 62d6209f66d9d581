"""What a recording holds, measured from its samples."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Unpack

from balsas.audio.recording import read_recording
from balsas.audio.source import AudioInput, as_source
from balsas.core.findings import warnings_of
from balsas.core.parallel import serial_algebra
from balsas.core.reading import Reading, takes_reading
from balsas.core.results import Result
from balsas.core.speech import Interval, Speech
from balsas.formats.files import PathLike


@dataclass(frozen=True)
class Measures:
    """Net speech and quality measures. The estimates are None where there is no speech."""

    speech_seconds: float
    bandwidth_hz: float | None
    snr_db: float | None
    reverberation_seconds: float | None
    clarity_db: float | None


@dataclass(frozen=True)
class ChannelReport(Measures):
    channel: int
    is_copy: bool  # of a stronger channel
    intervals: list[Interval]


@dataclass(frozen=True)
class Inspection(Measures, Result):
    """A recording's format and measures. Its own are those of the channel with most speech."""

    path: str
    sha256: str
    container: str
    codec: str
    rate: int
    channels: int
    seconds: float
    clipping: float  # the share of samples
    by_channel: list[ChannelReport]
    warnings: list[str]


@takes_reading
def inspect(
    audio: AudioInput,
    *,
    plot: PathLike | None = None,
    at: float | None = None,
    **reading: Unpack[Reading],
) -> Inspection:
    """Measure a recording's format, net speech and quality.

    A recording without speech is reported, not refused.

    Args:
        audio: The recording.
        plot: A `.png`, `.svg` or `.pdf` file in which to draw the analysis.
        at: The time, in seconds, that the plot shows in detail; by default the first speech.
        **reading: `rate` and `encoding`, for audio without a header.

    Returns:
        The container, codec, rate, length and clipping, and each channel's speech intervals,
        bandwidth, SNR and reverberation.

    Raises:
        InputError: The recording cannot be read.
        UsageError: The plot cannot be written, or its `at` lies outside the recording.
    """
    source = as_source(audio)
    with serial_algebra():
        recording = read_recording(source)
    main = max(recording.distinct, key=lambda speech: speech.condition.speech_seconds, default=None)
    if plot is not None:
        from balsas.formats.figures import check_picture
        from balsas.inspection.portrait import portray
        from balsas.inspection.portrait_plot import plot_portrait

        check_picture(Path(plot))
        plot_portrait(Path(plot), portray(recording, main, at))
    track = recording.tracks[0]
    return Inspection(
        **asdict(_measures(main)),
        path=source.name,
        sha256=source.sha256(),
        container=track.container,
        codec=track.codec,
        rate=track.rate,
        channels=len(recording.channels),
        seconds=round(recording.seconds, 3),
        clipping=round(recording.clipped_share, 5),
        by_channel=[
            ChannelReport(
                **asdict(_measures(speech)),
                channel=channel,
                is_copy=channel in recording.copies,
                intervals=list(speech.intervals) if speech else [],
            )
            for channel, speech in enumerate(recording.channels)
        ],
        warnings=warnings_of(recording.findings),
    )


def _measures(speech: Speech | None) -> Measures:
    if speech is None:
        return Measures(0.0, None, None, None, None)
    return Measures(**{name: round(value, 2) for name, value in asdict(speech.condition).items()})
