"""Voice activity detection in one channel, block by block, with its level and condition."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from balsas.audio.bandwidth import bandwidth_hz
from balsas.audio.crosstalk import find_crosstalk
from balsas.audio.detector import FRAMES_PER_STEP, VoiceActivityDetector, by_step
from balsas.core.arrays import Array
from balsas.core.speech import FRAME_RATE, Condition, Interval
from balsas.dsp.runs import bridge, find_runs, mask_of

STEP_SECONDS = FRAMES_PER_STEP / FRAME_RATE

_NOT_SPEECH = -10.0
_GROUP_STEPS = 8
_PAUSE_STEPS = 7  # shorter pauses belong to the speech around them
_MARGIN_STEPS = 1  # kept on each side, for weak onsets and endings
# With little speech, networks do better for the quiet around it; with more, they do worse.
_BRIEF_STEPS, _CONTEXT_STEPS = 50, 25
_MIN_EVIDENCE = 12.0  # summed log-odds that make a stretch speech rather than a chance likeness
_SURE, _SURE_STEPS = 2.0, 6  # a channel's best steps must average these log-odds
_FAINT = 10 ** (-35 / 10)  # this far below the loud speech is a bystander or a distant radio
_SPEECH_ENERGY = 3.0  # the summed mel energy of an average frame, after normalisation


@dataclass(frozen=True)
class ConditionTrack:
    """Quality estimates and spectra over time, which give the condition of any interval."""

    is_spoken: Array
    quality: Array
    spectra: Array  # for groups of steps, with the first step of each in `firsts`
    firsts: Array

    def condition(self, intervals: Sequence[Interval]) -> Condition:
        runs = np.round(np.array(intervals) / STEP_SECONDS).astype(int)
        within = mask_of(runs, len(self.is_spoken))
        spoken = within & self.is_spoken if (within & self.is_spoken).any() else self.is_spoken
        snr, rt60, clarity = self.quality[spoken].mean(axis=0).tolist()
        # A group that another voice shares would lend it that voice's bandwidth.
        shares = np.add.reduceat(spoken, self.firsts, dtype=np.float32)
        shares /= np.maximum(np.add.reduceat(self.is_spoken, self.firsts, dtype=np.float32), 1)
        spectrum = (shares == shares.max()).astype(np.float32) @ self.spectra
        seconds = round(sum(end - start for start, end in intervals), 2)
        return Condition(seconds, bandwidth_hz(spectrum), snr, max(rt60, 0.0), clarity)


@dataclass(frozen=True)
class ChannelActivity:
    """The result of voice activity detection in one channel."""

    is_speech: Array  # for each 10 ms frame
    is_context: Array
    intervals: tuple[Interval, ...]
    gain: float  # brings the speech to the standard level
    condition: Condition
    track: ConditionTrack


@dataclass
class ActivityTracker:
    """Collects the detector's outputs for a channel; `conclude` finds the speech in them."""

    detector: VoiceActivityDetector
    _log_odds: list[Array] = field(default_factory=list)
    _levels: list[Array] = field(default_factory=list)
    _quality: list[Array] = field(default_factory=list)
    _spectra: list[Array] = field(default_factory=list)
    _firsts: list[Array] = field(default_factory=list)

    def add_block(self, energies: Array) -> None:
        """Run the detector on the next block's mel energies, and keep its outputs."""
        spectra = by_step(energies).mean(axis=1)
        levels = spectra.sum(axis=1)
        log_odds, quality = _detect(self.detector, energies, levels)
        firsts = np.arange(0, len(levels), _GROUP_STEPS)
        self._firsts.append(firsts + sum(map(len, self._levels)))
        self._log_odds.append(log_odds.copy())
        self._levels.append(levels)
        self._quality.append(quality)
        weights = spectrum_weights(log_odds, levels)
        self._spectra.append(np.add.reduceat(weights[:, None] * spectra, firsts))

    def steps(self) -> tuple[Array, Array]:
        """The log-odds of speech and the level, for every step so far."""
        return np.concatenate(self._log_odds), np.concatenate(self._levels)

    def conclude(self, is_crosstalk: Array) -> ChannelActivity | None:
        log_odds, levels = self.steps()
        log_odds[is_crosstalk] = _NOT_SPEECH
        runs = _speech_runs(log_odds, levels)
        if not len(runs):
            return None
        spoken = mask_of(runs, len(levels)) & (log_odds > 0)
        track = ConditionTrack(
            spoken, *map(np.concatenate, (self._quality, self._spectra, self._firsts))
        )
        kept = _with_margins(runs, len(levels))
        context = _CONTEXT_STEPS if kept.sum() <= _BRIEF_STEPS else 0
        near = mask_of(runs + np.array([-context, context]), len(levels))
        amplitude = np.sqrt(levels[spoken], dtype=float).mean()
        intervals = tuple(map(tuple, np.round(find_runs(kept) * STEP_SECONDS, 2).tolist()))
        return ChannelActivity(
            is_speech=_by_frame(kept),
            is_context=_by_frame(kept | near & ~is_crosstalk & (levels < amplitude**2 / 2)),
            intervals=intervals,
            gain=gain_for(amplitude),
            condition=replace(
                track.condition(intervals),
                bandwidth_hz=bandwidth_hz(track.spectra.sum(axis=0, dtype=float)),
            ),
            track=track,
        )


def conclude_together(trackers: Sequence[ActivityTracker]) -> list[ChannelActivity | None]:
    """Find the speech in each channel of one track, leaving out crosstalk from the others."""
    log_odds, levels = map(np.array, zip(*(tracker.steps() for tracker in trackers), strict=True))
    leaks = find_crosstalk(levels, log_odds > 0)
    return [tracker.conclude(leak) for tracker, leak in zip(trackers, leaks, strict=True)]


def speech_steps(detector: VoiceActivityDetector, energies: Array) -> tuple[Array, Array, Array]:
    """For each step of a short window: its log-odds, its quality, and whether it is speech."""
    levels = by_step(energies).mean(axis=1).sum(axis=1)
    log_odds, quality = _detect(detector, energies, levels)
    return log_odds, quality, _with_margins(_speech_runs(log_odds, levels), len(levels))


def spectrum_weights(log_odds: Array, levels: Array) -> Array:
    """Each step's weight in the mean spectrum. Loud ones get less, so no bang can set the band."""
    weights: Array = (log_odds > 2) / np.sqrt(levels + 1e-30)
    return weights


def gain_for(amplitude: float) -> float:
    """The factor that brings speech of this mean amplitude to the standard level."""
    return float(np.sqrt(_SPEECH_ENERGY) / amplitude)


def _detect(detector: VoiceActivityDetector, energies: Array, levels: Array) -> tuple[Array, Array]:
    log_odds, quality = levels.copy(), np.zeros((len(levels), 3), np.float32)
    if levels.any():
        log_odds, quality = detector.detect(energies)
    log_odds[levels == 0] = _NOT_SPEECH  # digital silence, whatever surrounds it
    return log_odds, quality


def _with_margins(runs: Array, length: int) -> Array:
    return mask_of(runs + np.array([-_MARGIN_STEPS, _MARGIN_STEPS]), length)


def _by_frame(steps: Array) -> Array:
    """Expand values per step to values per frame. Leftover frames repeat the last step."""
    frames: Array = np.append(steps, steps[-1]).repeat(FRAMES_PER_STEP)
    return frames


def _speech_runs(log_odds: Array, levels: Array) -> Array:
    runs: Array = find_runs(bridge(log_odds > 0, gap=_PAUSE_STEPS))
    evidence = np.r_[0, np.cumsum(log_odds.clip(0), dtype=float)]
    runs = runs[np.diff(evidence[runs])[:, 0] >= _MIN_EVIDENCE]
    if not len(runs) or np.sort(log_odds)[-_SURE_STEPS:].mean() < _SURE:
        return np.zeros((0, 2), int)
    loud = np.quantile(levels[mask_of(runs, len(levels))], 0.9)
    audible: Array = runs[[levels[start:end].max() >= loud * _FAINT for start, end in runs]]
    return audible
