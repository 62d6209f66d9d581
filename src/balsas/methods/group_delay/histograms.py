"""From speech to a histogram of group-delay peaks for each second."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import InputError
from balsas.core.method import Band
from balsas.core.settings import Between
from balsas.core.speech import FRAME_RATE, RATE, Speech
from balsas.dsp.framing import regroup
from balsas.features.frames import Window, emphasized_frames, window_of
from balsas.features.phase import Peaks, group_delay_peaks, peak_histograms
from balsas.features.prediction import band_lpc
from balsas.features.scales import bark_warp
from balsas.methods.frames.analysis import EDGES_HZ
from balsas.methods.frames.front_end import PIECE_FRAMES, Emphasis, FrameMs, loud_speech


@dataclass(frozen=True)
class HistogramSettings:
    order: Annotated[int, Between(3, 63)] = 23
    narrow_order: Annotated[int, Between(3, 63)] = 15
    narrow_band: Literal["telephone", "whole"] = "telephone"
    warp: Literal["predictor", "axis"] = "predictor"
    emphasis: Emphasis = 0.95
    bins: Annotated[int, Between(2, 256)] = 48
    # Frames are sorted by spectral tilt into this many equal groups, each with its own grid.
    strata: Annotated[int, Between(1, 8)] = 3
    frame_ms: FrameMs = 30
    window: Window = "hann"


@dataclass(frozen=True)
class Counter:
    """Computes histograms of group-delay peaks from speech."""

    settings: HistogramSettings
    band: Band

    def extract(self, speech: Speech) -> Arrays:
        """A histogram for each second of retained frames, and when each second starts."""
        histograms, firsts = [], []
        for piece in regroup(self._predictors(speech), size=PIECE_FRAMES):
            histograms.append(self._histograms(piece[:, 1:]))
            firsts.append(piece[::FRAME_RATE, 0][: len(histograms[-1])])
        if not any(found.any() for found in histograms):
            raise InputError("too_short", "group-delay needs half a second of loud speech")
        seconds = np.concatenate(histograms)
        filled = seconds.any(axis=1)
        return {"seconds": seconds[filled], "starts": speech.times(np.concatenate(firsts)[filled])}

    @property
    def _edges(self) -> tuple[int, int]:
        if self.band is Band.WIDE:
            return 0, RATE // 2
        return (0, 4000) if self.settings.narrow_band == "whole" else EDGES_HZ[Band.NARROW]

    @property
    def _warps(self) -> tuple[float, float]:
        """The warps of the predictor and of the frequency axis: one is Bark's, the other 0."""
        warp = bark_warp(2 * (self._edges[1] - self._edges[0]))
        return (warp, 0.0) if self.settings.warp == "predictor" else (0.0, warp)

    def _predictors(self, speech: Speech) -> Iterator[Array]:
        """For each retained frame: how many frames of speech precede it, then its predictor."""
        settings = self.settings
        order = settings.order if self.band is Band.WIDE else settings.narrow_order
        for block, spoken in speech.counted_blocks():
            frames = emphasized_frames(
                block.samples, RATE, settings.emphasis, settings.frame_ms / 1000, 1 / FRAME_RATE
            )
            rows = loud_speech(block, len(frames))
            windowed = frames[rows] * window_of(settings.window, frames.shape[1])
            found = band_lpc(windowed, RATE, order, band=self._edges, warp=self._warps[0])[0]
            yield np.column_stack([spoken[rows], found])

    def _histograms(self, predictor: Array) -> Array:
        peaks, count = group_delay_peaks(predictor.astype(np.float32)), self.settings.strata
        tilts = predictor[:, 0]
        strata = np.searchsorted(np.quantile(tilts, np.arange(1, count) / count), tilts)
        grids = [
            peak_histograms(
                Peaks(*(column[strata[peaks.frames] == stratum] for column in peaks)),
                len(predictor),
                warp=self._warps[1],
                bins=self.settings.bins,
            )
            for stratum in range(count)
        ]
        joined = np.concatenate(grids, axis=1)
        return joined.reshape(len(joined), joined.shape[1] * joined.shape[2]).astype(np.uint16)
