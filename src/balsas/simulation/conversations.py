"""Conversations put together from single speakers' recordings, with their true turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import signal

from balsas.core.arrays import Array
from balsas.core.speech import RATE
from balsas.simulation.chain import Chain, Surroundings, draw_chain, draw_noise, render
from balsas.simulation.rooms import room_response

_STEP = RATE // 50
_CUT_WITHIN = 10  # steps in which a turn may end early, at the quietest
_BRIEF_SECONDS = (0.4, 1.2)


@dataclass(frozen=True)
class Conversation:
    samples: Array
    turns: list[tuple[float, float, int]]  # start, end and speaker; they may overlap


def draw_conversation(
    voices: Sequence[Array],
    seconds: float,
    around: Surroundings,
    rng: np.random.Generator,
    *,
    lively: bool = False,
) -> Conversation:
    """Simulate a call, or a meeting at a distant microphone. It ends early if speech runs out.

    A `lively` one is a meeting in which people often talk at once.
    """
    is_meeting = rng.random() < 0.45 or lively
    chain = (
        Chain()
        if not is_meeting and rng.random() < 0.3
        else draw_chain(rng, around.rooms, telephone_share=0.1 if is_meeting else 0.6)
    )
    rt60 = rng.uniform(0.25, 0.8) if is_meeting else 0.0
    tracks, turns = take_turns(voices, seconds, rng, lively=lively)
    spread_db = rng.uniform(0, 6 if is_meeting else 3)
    mix = np.zeros(tracks.shape[1], np.float32)
    for track in tracks:
        if rt60:  # each seat has its own way to the microphone
            response = room_response(rt60, rng.uniform(-4, 8), rng).astype(np.float32)
            track = signal.oaconvolve(track, response / np.linalg.norm(response))[: len(mix)]
        mix += track * 10 ** (rng.uniform(-1, 1) * spread_db / 20)
    chain = replace(chain, rt60=0.0 if rt60 else chain.rt60, snr_db=max(chain.snr_db, 8))
    noise = draw_noise(len(mix), around.noises, rng)
    return Conversation(render(mix, noise, chain, rng).samples, turns)


def take_turns(
    voices: Sequence[Array], seconds: float, rng: np.random.Generator, *, lively: bool = False
) -> tuple[Array, list[tuple[float, float, int]]]:
    """Arrange speech in random turns; return a track for each speaker, and the turns.

    Some speakers talk much more than others.
    """
    rest = [
        samples[int(rng.integers(max(len(samples) - int(seconds * RATE), 1))) :] / samples.std()
        for samples in voices
    ]
    shares, usual = rng.dirichlet(np.full(len(voices), 3.0)), rng.uniform(1.5, 5)
    brief_share, overlap_share = rng.uniform(0, 0.3), rng.choice([0, 0.3])
    overlap_share, longest_overlap = (0.6, 3.0) if lively else (overlap_share, 0.7)
    tracks = np.zeros((len(voices), int((seconds + 1) * RATE)), np.float32)
    turns: list[tuple[float, float, int]] = []
    now = end = 0
    while now < (seconds - 0.5) * RATE:
        odds = shares * [len(samples) > RATE for samples in rest]
        if turns and np.count_nonzero(odds) > 1:
            odds[turns[-1][2]] = 0
        if not odds.any():
            break
        voice = int(rng.choice(len(odds), p=odds / odds.sum()))
        brief = len(voices) > 1 and rng.random() < brief_share
        wanted = rng.uniform(*_BRIEF_SECONDS) if brief else max(usual * rng.lognormal(0, 0.6), 1)
        length = _quiet_end(rest[voice], min(int(wanted * RATE), tracks.shape[1] - now))
        tracks[voice, now : now + length] += rest[voice][:length]
        rest[voice] = rest[voice][length:]
        turns.append((now / RATE, (now + length) / RATE, voice))
        end = max(end, now + length)
        overlaps = len(voices) > 1 and rng.random() < overlap_share
        gap = (
            -rng.uniform(0, min(longest_overlap, length / RATE / (1 if lively else 2)))
            if overlaps
            else rng.exponential(0.3) * rng.integers(2)
        )
        now = max(now + length, end * lively) + int(gap * RATE)
    return tracks[:, :end], turns


def _quiet_end(samples: Array, most: int) -> int:
    steps = min(most, len(samples)) // _STEP
    first = max(steps - _CUT_WITHIN, 1)
    levels = samples[(first - 1) * _STEP : steps * _STEP].reshape(-1, _STEP).var(axis=1)
    return (first + int(levels.argmin())) * _STEP
