"""Whether a shift of pitch or speed explains why two recordings seem to hold different people."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import soxr

from balsas.audio.recording import read_recording
from balsas.audio.source import SampleSource
from balsas.core.arrays import Array
from balsas.core.parallel import map_in_order
from balsas.core.refusals import attempt
from balsas.core.speech import HOP, RATE, Speech
from balsas.simulation.voices import shift_voice
from balsas.system.calibrated import Calibrated
from balsas.system.voiceprint import VoiceFeatures

# In semitones. A change of speed and a plain voice changer move the formants with the pitch.
_WITH_FORMANTS = -6.5, -5, -4, -3, -2, 2, 3, 4, 5, 6.5
_PITCH_ALONE = -4.5, -3, 3, 4.5
_SECONDS = 10
_EXPLAINED_LLR = 0.2  # that the recording must reach once the shift is undone


def explaining_shift(
    screen: Calibrated,
    known: VoiceFeatures,
    voices: Sequence[tuple[Speech, VoiceFeatures]],
    threads: int,
) -> float | None:
    """The semitones by which a questioned voice lies above the known one, if that explains it."""
    better = [
        (llr, semitones)
        for speech, features in voices
        for llr, semitones in _undone_scores(screen, known, speech, threads)
        if llr > max(_EXPLAINED_LLR, screen.agreement(known, features))
    ]
    return max(better)[1] if better else None


def _undone_scores(
    screen: Calibrated, known: VoiceFeatures, voice: Speech, threads: int
) -> list[tuple[float, float]]:
    """For each shift that is undone: the log ratio that then results, and its semitones."""
    samples = _first_seconds(voice)
    # Undoing a shift distorts the speech and moves its band. The stages that distrust such speech
    # would draw every ratio to 1, so they are left out.
    backends = {band: replace(one, shared_channel=None) for band, one in screen.backends.items()}
    plain, voiceprint = replace(screen, backends=backends), screen.enrol(known)

    def undo(shift: tuple[float, bool]) -> tuple[float, float]:
        factor = 2 ** (-shift[0] / 12)
        undone = (
            soxr.resample(samples, RATE * factor, RATE)
            if shift[1]
            else shift_voice(samples, factor, 1)
        )
        found = read_recording(
            SampleSource("undone", undone[:, None], RATE), screen.detector
        ).distinct
        if not (features := attempt(screen.analyse, found[0]) if found else None):
            return -np.inf, shift[0]
        ratios = plain.score([voiceprint], plain.prepare(features))
        return float(ratios.score[0] / ratios.trust[0]) if ratios.trust[0] else -np.inf, shift[0]

    shifts = [(one, True) for one in _WITH_FORMANTS] + [(one, False) for one in _PITCH_ALONE]
    return list(map_in_order(undo, shifts, threads))


def _first_seconds(voice: Speech) -> Array:
    parts: list[Array] = []
    for block in voice.blocks():
        is_speech = block.is_speech.repeat(HOP)[: len(block.samples)]
        parts.append(block.samples[: len(is_speech)][is_speech])
        if sum(map(len, parts)) >= _SECONDS * RATE:
            break
    return np.concatenate(parts)[: _SECONDS * RATE].astype(np.float32)
