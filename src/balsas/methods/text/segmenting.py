"""Finding where each of a known number of words begins."""

import numpy as np

from balsas.core.arrays import Array
from balsas.dsp.framing import local_peaks

_RANGE_DB = 40  # single words differ more in level than those of a sentence
_PAUSE_DB = -18  # the loudest that a dropped frame of speech can be
_NEAR_FRAMES = 150
_EVENNESS = 3.0  # the cost of a word e times as long or short as expected
_SHORTEST, _LONGEST = 0.25, 3.0  # times the expected length


def word_frames(levels_db: Array, is_speech: Array) -> Array:
    """Return a mask of the frames in words, from their levels relative to the loud speech.

    Voice activity detection may miss a brief word that stands alone, and that would fail a whole
    prompt. So loud sound near speech counts too.
    """
    floor = np.quantile(levels_db, 0.1)
    near = local_peaks(is_speech, reach=_NEAR_FRAMES)
    audible = levels_db > max(-_RANGE_DB, min(floor + 6, _PAUSE_DB))
    kept: Array = audible & (is_speech | near & (levels_db > min(floor + 10, -8)))
    return kept


def word_breaks(levels_db: Array, gaps: Array) -> Array:
    """Score each frame as the start of a word: high if it is faint, or follows a long gap.

    `gaps` holds the number of dropped frames before each frame.
    """
    # A word that opens with a burst is loud at once, yet the gap before it was not.
    levels_db = np.where(gaps > 0, np.minimum(levels_db, _PAUSE_DB), levels_db)
    breaks: Array = -levels_db / 10 + 2 * np.log1p(gaps / 4)
    return breaks


def cut_words(breaks: Array, sizes: Array) -> Array:
    """Return the first frame of every word but the first. `sizes` are their relative lengths."""
    total = len(breaks)
    rewards = np.append(breaks, 0)
    best = np.r_[0, np.full(total, -np.inf)]
    choices = []
    for expected in total * sizes / sizes.sum():
        lengths = np.arange(max(int(_SHORTEST * expected), 1), min(_LONGEST * expected, total) + 1)
        reached, chosen = np.full(total + 1, -np.inf), np.zeros(total + 1, np.int32)
        for length in lengths.astype(int).tolist():
            offered = best[:-length] - _EVENNESS * np.log(length / expected) ** 2
            better = offered > reached[length:]
            np.copyto(reached[length:], offered, where=better)
            np.copyto(chosen[length:], length, where=better)
        best = reached + rewards
        choices.append(chosen)
    cuts = [total]
    for chosen in choices[:0:-1]:
        cuts.append(cuts[-1] - chosen[cuts[-1]])
    return np.array(cuts[:0:-1], int)
