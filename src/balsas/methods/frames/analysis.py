"""The features that a front end can choose, each as a table with a row for every frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from soxr import resample

from balsas.core.arrays import Array
from balsas.core.method import Band
from balsas.core.speech import HOP, RATE
from balsas.dsp.peaks import first_of_each
from balsas.features.cepstrum import Scale, Shape, mfcc
from balsas.features.frames import Emphasis, Window, windowed_frames
from balsas.features.perceptual import plp
from balsas.features.phase import group_delay_peaks
from balsas.features.prediction import band_lpc, line_spectral_frequencies, lpcc
from balsas.features.resonances import antiformants, formants
from balsas.features.scales import mel
from balsas.features.voicing import pitch
from balsas.features.wavelets import wavelet_packet_energies

Feature = Literal[
    "mfcc",
    "lpc",
    "lpcc",
    "lsf",
    "plp",
    "wavelets",
    "formants",
    "antiformants",
    "pitch",
    "group-delay",
]

EDGES_HZ = {Band.WIDE: (60, 7600), Band.NARROW: (200, 3500)}
_COEFFICIENTS = {Band.WIDE: 19, Band.NARROW: 15}
_ORDERS = {Band.WIDE: 24, Band.NARROW: 16}
_FILTERS = {Band.WIDE: 40, Band.NARROW: 24}
_FORMANT_ANALYSIS = {Band.WIDE: (5000, 12), Band.NARROW: (3500, 10)}  # top in Hz, and order
_PITCH_FRAME = 640


@dataclass(frozen=True)
class FrameAnalysis:
    """Computes the frame features of one stretch of samples. NaN marks a missing feature."""

    samples: Array
    band: Band
    coefficients: int = 0  # 0 for the band's usual number
    frame_seconds: float = 0.03
    window: Window = "hann"
    emphasis: Emphasis = 0.95
    scale: Scale = "mel"
    shape: Shape = "triangular"

    def table(self, feature: Feature) -> Array:
        return _TABLES[feature](self)

    @cached_property
    def mel_cepstra(self) -> Array:
        """Each frame's MFCCs, including c₀."""
        return mfcc(
            self.samples,
            RATE,
            coefficients=self._count,
            filters=max(_FILTERS[self.band], self._count + 1),
            band=EDGES_HZ[self.band],
            scale=self.scale,
            shape=self.shape,
            window=self.window,
            emphasis=self.emphasis,
            frame_seconds=self.frame_seconds,
            keep_c0=True,
        )

    @property
    def _count(self) -> int:
        return self.coefficients or _COEFFICIENTS[self.band]

    @property
    def _order(self) -> int:
        return self.coefficients or _ORDERS[self.band]

    def _frames(self, emphasis: Emphasis) -> Array:
        return windowed_frames(
            self.samples,
            RATE,
            window=self.window,
            emphasis=emphasis,
            frame_seconds=self.frame_seconds,
        )

    @cached_property
    def _predictor(self) -> Array:
        frames = self._frames(self.emphasis)
        return band_lpc(frames, RATE, self._order, band=EDGES_HZ[self.band])[0]

    @cached_property
    def _tract(self) -> Array:
        """LPC coefficients of so low an order that the spectrum's maxima are formants."""
        top, order = _FORMANT_ANALYSIS[self.band]
        predictor = band_lpc(self._frames(self.emphasis), RATE, order, band=(0, top))[0]
        return predictor.astype(np.float32)

    def resonances(self, find: Callable[[Array, int], Array] = formants) -> Array:
        """Return each frame's formants, or other resonances by `find`, in Hz."""
        return find(self._tract, 2 * _FORMANT_ANALYSIS[self.band][0])

    def _in_mel(self, find: Callable[[Array, int], Array]) -> Array:
        """Return the resonances in mel, with a missing one placed at the band's upper edge."""
        return mel(np.nan_to_num(self.resonances(find), nan=_FORMANT_ANALYSIS[self.band][0]))

    def pitch(self) -> Array:
        """Return the pitch in Hz, on frames with the same centres as the other features'."""
        margin = (_PITCH_FRAME - round(self.frame_seconds * RATE)) // 2
        samples = np.pad(self.samples, (max(margin, 0), _PITCH_FRAME))[max(-margin, 0) :]
        # Harmonics above 2 kHz add little, so a quarter of the rate will do.
        return pitch(resample(samples, RATE, RATE // 4), RATE // 4)[: len(self.samples) // HOP]

    def _plp(self) -> Array:
        return plp(self._frames(0.0), RATE, order=self._count, top=EDGES_HZ[self.band][1])

    def _wavelets(self) -> Array:
        """Return the wavelet packet energies inside the band, each relative to their mean."""
        energies = wavelet_packet_energies(self._frames(self.emphasis))
        low, high = (round(2 * energies.shape[1] * edge / RATE) for edge in EDGES_HZ[self.band])
        relative: Array = energies[:, low:high] - energies[:, low:high].mean(axis=1, keepdims=True)
        return relative[:, :-1]  # the last follows from the rest

    def _peaks(self) -> Array:
        """The frequencies and log widths of the first group-delay peaks."""
        peaks = group_delay_peaks(self._predictor.astype(np.float32))
        shape = len(self._predictor), max(self._order // 3, 1)
        frequencies = first_of_each(peaks.frames, peaks.frequencies, shape)
        widths = first_of_each(peaks.frames, np.log(peaks.widths), shape)
        return np.hstack([np.nan_to_num(frequencies, nan=np.pi), np.nan_to_num(widths)])


_TABLES: dict[Feature, Callable[[FrameAnalysis], Array]] = {
    "mfcc": lambda analysis: analysis.mel_cepstra[:, 1:],
    "lpc": lambda analysis: analysis._predictor,
    "lpcc": lambda analysis: lpcc(analysis._predictor, analysis._order),
    "lsf": lambda analysis: line_spectral_frequencies(analysis._predictor),
    "plp": FrameAnalysis._plp,
    "wavelets": FrameAnalysis._wavelets,
    "formants": lambda analysis: analysis._in_mel(formants),
    "antiformants": lambda analysis: analysis._in_mel(antiformants),
    "pitch": lambda analysis: np.log(analysis.pitch())[:, None],
    "group-delay": FrameAnalysis._peaks,
}
