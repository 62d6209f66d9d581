"""Finding the speech in a running call, and cutting it into pieces of 2 s."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from balsas.audio.activity import gain_for, spectrum_weights, speech_steps
from balsas.audio.bandwidth import bandwidth_hz
from balsas.audio.detector import FRAMES_PER_STEP, VoiceActivityDetector, by_step
from balsas.audio.parts import intervals_of
from balsas.core.arrays import Array
from balsas.core.parallel import serial_algebra
from balsas.core.speech import FRAME_RATE, HOP, RATE, Block, Condition, Speech
from balsas.features.filterbank import BINS, FRAME_LENGTH, mel_energies
from balsas.methods.neural.probe import CHUNK_FRAMES

PIECE_SECONDS = CHUNK_FRAMES / FRAME_RATE

# In the detector's steps of 40 ms.
_TICK, _LOOKAHEAD, _WINDOW = 8, 8, 72
_LONGEST_PAUSE = 25  # that a piece keeps
_PIECE, _LEAST_PIECE = CHUNK_FRAMES // FRAMES_PER_STEP, 8
_STEP_SAMPLES = FRAMES_PER_STEP * HOP
_STEP = np.dtype(
    [
        ("samples", np.float32, _STEP_SAMPLES),
        ("energies", np.float32, (FRAMES_PER_STEP, BINS)),
        ("log_odds", np.float32),
        ("quality", np.float32, 3),
        ("is_speech", bool),
    ]
)


@dataclass(frozen=True)
class Measures:
    """Sums over steps of speech, from which their level and condition follow."""

    seconds: float
    spoken: int  # the steps that the detector itself takes for speech
    amplitude: float
    quality: Array
    spectrum: Array

    @classmethod
    def of(cls, steps: Array) -> "Measures":
        kept = steps[steps["is_speech"]]
        spoken = kept[kept["log_odds"] > 0] if (kept["log_odds"] > 0).any() else kept
        spectra = spoken["energies"].mean(axis=1)
        levels = spectra.sum(axis=1)
        # A little of every step, so that speech which is never sure still has a band.
        weights = spectrum_weights(spoken["log_odds"], levels) + 1e-6 / np.sqrt(levels + 1e-30)
        seconds, amplitude = len(kept) * _STEP_SAMPLES / RATE, float(np.sqrt(levels).sum())
        return cls(
            seconds, len(spoken), amplitude, spoken["quality"].sum(axis=0), weights @ spectra
        )

    @classmethod
    def total(cls, parts: Sequence["Measures"]) -> "Measures":
        columns: list[Any] = [*map(sum, zip(*(vars(one).values() for one in parts), strict=True))]
        return cls(*columns)

    @property
    def gain(self) -> float:
        return gain_for(self.amplitude / self.spoken + 1e-12)

    @property
    def condition(self) -> Condition:
        snr, rt60, clarity = (self.quality / self.spoken).tolist()
        return Condition(
            round(self.seconds, 2), bandwidth_hz(self.spectrum), snr, max(rt60, 0.0), clarity
        )


@dataclass(frozen=True)
class Piece:
    """2 s of speech with the pauses in it, which are cut to 1 s. The call's last may be shorter."""

    steps: Array
    measures: Measures
    seconds: float  # of the call that had come when it was complete

    @property
    def length_seconds(self) -> float:
        return len(self.steps) * _STEP_SAMPLES / RATE


def as_speech(pieces: Sequence[Piece], gain: float) -> Speech:
    """Successive pieces as methods receive speech."""
    steps = np.concatenate([one.steps for one in pieces])
    is_speech = steps["is_speech"].repeat(FRAMES_PER_STEP)
    samples = np.pad(steps["samples"].ravel(), (0, FRAME_LENGTH - HOP))
    block = Block(
        gain * (samples - samples.mean()),
        gain**2 * steps["energies"].reshape(-1, BINS),
        is_speech,
        is_speech,
    )
    condition = Measures.total([one.measures for one in pieces]).condition
    return Speech(
        0, tuple(intervals_of(is_speech)), condition, [block].__iter__, lambda _: condition
    )


class PieceCutter:
    """Runs the detector over a sliding window. It holds a few seconds, however long the call."""

    def __init__(self, detector: VoiceActivityDetector) -> None:
        self._detector = detector
        self._samples: Array = np.zeros(0, np.float32)  # that fill no tick yet
        self._window: Array = np.zeros(0, _STEP)
        self._undecided = 0  # the window's last steps
        self._kept: list[Array] = []
        self._speech, self._pause = (
            0,
            _LONGEST_PAUSE,
        )  # steps, in the piece and since the last speech
        self._steps = 0

    @property
    def seconds(self) -> float:
        return (self._steps * _STEP_SAMPLES + len(self._samples)) / RATE

    def feed(self, samples: Array, *, is_last: bool = False) -> Iterator[Piece]:
        """Yield the pieces that these samples complete."""
        self._samples = np.concatenate([self._samples, samples])
        while (count := (len(self._samples) - FRAME_LENGTH + HOP) // _STEP_SAMPLES) >= _TICK:
            yield from self._advance(_TICK, _LOOKAHEAD)
        if is_last:
            yield from self._advance(count, 0)
            if self._speech >= _LEAST_PIECE:
                yield self._cut()

    def _advance(self, count: int, lookahead: int) -> list[Piece]:
        with serial_algebra():
            if count > 0:
                self._add(count)
            return [*self._decide(lookahead)]

    def _add(self, count: int) -> None:
        new, length = np.zeros(count, _STEP), count * _STEP_SAMPLES
        new["samples"] = self._samples[:length].reshape(count, -1)
        new["energies"] = by_step(mel_energies(self._samples[: length + FRAME_LENGTH - HOP]))
        self._samples, self._window = (
            self._samples[length:],
            np.concatenate([self._window, new])[-_WINDOW:],
        )
        self._undecided, self._steps = self._undecided + count, self._steps + count

    def _decide(self, lookahead: int) -> Iterator[Piece]:
        """Settle which steps are speech, but for the last few, whose future is still to come."""
        if self._undecided <= lookahead:
            return
        window = self._window
        found = speech_steps(self._detector, window["energies"].reshape(-1, BINS))
        window["log_odds"], window["quality"], window["is_speech"] = found
        settled = window[len(window) - self._undecided : len(window) - lookahead].copy()
        self._undecided = lookahead
        for row, is_speech in enumerate(settled["is_speech"].tolist()):
            self._pause = 0 if is_speech else self._pause + 1
            if self._pause <= _LONGEST_PAUSE:
                self._kept.append(settled[row : row + 1])
            self._speech += is_speech
            if self._speech == _PIECE:
                yield self._cut()

    def _cut(self) -> Piece:
        steps, self._kept, self._speech = np.concatenate(self._kept), [], 0
        return Piece(steps, Measures.of(steps), self._steps * _STEP_SAMPLES / RATE)
