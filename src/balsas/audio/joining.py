"""Joining single words, each too short to analyse, into one recording."""

from collections.abc import Sequence

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import RATE, Interval

_PAUSE = int(0.3 * RATE)


def join_clips(clips: Sequence[Array], *, pause: int = _PAUSE) -> tuple[Array, list[Interval]]:
    """Join clips at one level with silence around each; also return each one's span in seconds."""
    levelled = [(clip - clip.mean()) * (0.05 / (clip.std() + 1e-20)) for clip in clips]
    silence = np.zeros(pause, np.float32)
    ends = np.cumsum([pause + len(clip) for clip in clips]).tolist()
    spans = [((end - len(clip)) / RATE, end / RATE) for end, clip in zip(ends, clips, strict=True)]
    return np.concatenate(
        [silence, *(part for clip in levelled for part in (clip, silence))]
    ), spans
