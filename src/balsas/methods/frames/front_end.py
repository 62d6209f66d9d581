"""The settings that turn speech into frames of features."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.method import Band
from balsas.core.settings import Between
from balsas.core.speech import FRAME_RATE, RATE, Block, Speech
from balsas.dsp.framing import regroup
from balsas.features.cepstrum import Scale, Shape
from balsas.features.denoising import suppress_noise
from balsas.features.dynamics import deltas, double_deltas, stack_frames, subtract_mean
from balsas.features.frames import Window, loud_frames
from balsas.methods.frames.analysis import Feature, FrameAnalysis

Features = tuple[Feature, ...]
Coefficients = Annotated[int, Between(0, 60)]  # 0 for the band's usual number
Deltas = Annotated[int, Between(0, 2)]
FrameMs = Annotated[int, Between(10, 64)]
Emphasis = Annotated[float, Between(0, 0.99)] | Literal["adaptive"]
Normalisation = Literal["none", "mean", "variance"]

PIECE_FRAMES = 30 * FRAME_RATE  # that share one mean and variance
_DOUBLE_DELTAS = 9  # of the first columns; those of later cepstra are mostly noise
_LEAST_FRAMES = 10


@dataclass(frozen=True)
class FrontEnd:
    features: Features = ("mfcc",)
    coefficients: Coefficients = 0
    energy: bool = False  # c₀ as a first column
    deltas: Deltas = 0
    stack: Annotated[int, Between(0, 5)] = 0  # neighbours on each side
    normalise: Normalisation = "none"
    denoise: bool = False
    frame_ms: FrameMs = 30
    window: Window = "hann"
    emphasis: Emphasis = 0.95
    scale: Scale = "mel"
    shape: Shape = "triangular"

    def takes(self, background: Iterable[Speech], band: Band) -> Iterator[Array]:
        """Yield the feature frames of each take, skipping those that are too short."""
        for speech in background:
            with suppress(InputError):
                yield self.frames(speech, band)

    def frames(self, speech: Speech, band: Band) -> Array:
        return np.concatenate(list(self.pieces(speech, band)))

    def pieces(self, speech: Speech, band: Band) -> Iterator[Array]:
        """Yield normalised features of the loud speech frames, a bounded number at a time.

        Frames that lack any feature are left out.
        """
        tables = ((self.table(block, band), block) for block in speech.blocks())
        kept = (table[usable_rows(table, block)] for table, block in tables)
        return map(self.normalised, in_pieces(kept, self.features))

    def table(self, block: Block, band: Band) -> Array:
        """Compute a row of features for every frame of the block, pauses included."""
        analysis = FrameAnalysis(
            suppress_noise(block.samples, RATE) if self.denoise else block.samples,
            band,
            self.coefficients,
            self.frame_ms / 1000,
            self.window,
            self.emphasis,
            self.scale,
            self.shape,
        )
        tables = [analysis.mel_cepstra[:, :1]] if self.energy else []
        tables += [analysis.table(feature) for feature in self.features]
        length = min(map(len, tables))
        static = np.hstack([table[:length] for table in tables], dtype=np.float32)
        columns = [stack_frames(static, reach=self.stack)]
        if self.deltas >= 1:
            columns.append(deltas(static))
        if self.deltas == 2:
            columns.append(double_deltas(static[:, int(self.energy) :][:, :_DOUBLE_DELTAS]))
        return np.hstack(columns)

    def normalised(self, piece: Array) -> Array:
        if self.normalise == "none":
            return piece
        spread = piece.std(axis=0) + 1e-6 if self.normalise == "variance" else 1
        return (subtract_mean(piece) / spread).astype(np.float32, copy=False)


def loud_speech(block: Block, frames: int) -> Array:
    """Return the indices, among the first `frames`, of speech frames loud enough to analyse."""
    spoken = np.flatnonzero(block.is_speech[:frames])
    loud: Array = spoken[loud_frames(block.filterbank.sum(axis=1)[spoken])]
    return loud


def usable_rows(table: Array, block: Block) -> Array:
    rows = loud_speech(block, len(table))
    usable: Array = rows[np.isfinite(table[rows]).all(axis=1)]
    return usable


def in_pieces(parts: Iterator[Array], features: Features) -> Iterator[Array]:
    """Regroup frames into pieces of bounded size. Raises InputError if there are too few."""
    count = 0
    for piece in regroup(parts, size=PIECE_FRAMES):
        if (count := count + len(piece)) >= _LEAST_FRAMES:
            yield piece
    if count < _LEAST_FRAMES:
        kind = "voiced" if "pitch" in features else "loud"
        raise InputError("too_short", f"only {count} {kind} frames; {_LEAST_FRAMES} are needed")
