"""Long-term distributions of pitch, formants and group delay, as phoneticians compare them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.core.arrays import Array
from balsas.core.method import Band
from balsas.core.speech import FRAME_RATE, HOP, RATE, Speech
from balsas.features.frames import windowed_frames
from balsas.features.phase import group_delay_peaks
from balsas.features.prediction import band_lpc
from balsas.features.resonances import formants
from balsas.methods.frames.analysis import FrameAnalysis

_LOUD = 0.01  # of the loud frames' energy; voicing is judged only above it
_STEP = 3  # frames; those between add little to a distribution
# By band: the top in Hz, and the predictor's order for formants and for group delay.
_ANALYSES = {Band.WIDE: (5000, 12, 15), Band.NARROW: (3500, 10, 13)}
_LEAST_VOICED = 10


@dataclass(frozen=True)
class LongTerm:
    """Measurements of many frames, all in Hz but the share and the widths."""

    pitch: Array
    voiced_share: float  # of the loud frames
    formants: Array  # a row of F1 to F3 for each voiced frame
    peaks: Array  # a row of (frequency, width) for each group-delay peak

    @classmethod
    def of(cls, speech: Speech, band: Band, seconds: float) -> Self:
        """Measure the first `seconds` of the speech."""
        pitches, frames, left = [], [], round(seconds * FRAME_RATE)
        for block in speech.blocks():
            if not len(rows := np.flatnonzero(block.is_speech[: len(block.filterbank)])[:left]):
                continue
            left -= len(rows)
            levels = block.filterbank[rows].sum(axis=1)
            samples = block.samples[rows[0] * HOP : (rows[-1] + 4) * HOP]
            track = FrameAnalysis(samples, band).pitch()
            windowed = windowed_frames(samples, RATE, hop_seconds=_STEP / FRAME_RATE)
            rows = rows[levels >= _LOUD * np.quantile(levels, 0.9)] - rows[0]
            rows = rows[(rows % _STEP == 0) & (rows < min(len(track), _STEP * len(windowed)))]
            pitches.append(track[rows])
            frames.append(windowed[rows // _STEP])
            if not left:
                break
        pitch, loud = np.concatenate(pitches), np.concatenate(frames)
        is_voiced, (top, formant_order, delay_order) = ~np.isnan(pitch), _ANALYSES[band]
        tract, fine = (
            band_lpc(loud, RATE, order, band=(0, top))[0].astype(np.float32)
            for order in (formant_order, delay_order)
        )
        found, peaks = formants(tract, 2 * top, count=3)[is_voiced], group_delay_peaks(fine)
        return cls(
            pitch[is_voiced],
            float(is_voiced.sum() / max(len(pitch), 1)),
            found[~np.isnan(found).any(axis=1)],
            np.column_stack([peaks.frequencies * top / np.pi, peaks.widths]),
        )

    @property
    def median_pitch(self) -> float:
        """In Hz; NaN if too little is voiced."""
        return float(np.median(self.pitch)) if len(self.pitch) >= _LEAST_VOICED else np.nan
