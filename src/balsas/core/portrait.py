"""The measurements of one recording that a picture shows."""

from dataclasses import dataclass

from balsas.core.arrays import Array
from balsas.core.speech import Interval


@dataclass(frozen=True)
class Closeup:
    """The spectra of one frame. Each curve runs evenly from 0 Hz to the portrait's `top_hz`."""

    seconds: float
    fft_db: Array
    lpc_db: Array
    group_delay_ms: Array


@dataclass(frozen=True)
class Portrait:
    title: str
    seconds: float
    envelope: Array  # the least and greatest sample of equal stretches
    intervals: tuple[Interval, ...]
    # An excerpt, with a row for every 10 ms from `start` on.
    start: float
    top_hz: int
    spectrogram_db: Array
    formants_hz: Array
    pitch_hz: Array
    classes: Array
    class_names: tuple[str, ...]
    closeup: Closeup
    # Group-delay peaks of all the speech, by frequency and width.
    peak_counts: Array
    peak_edges_hz: Array
    peak_width_edges: Array
