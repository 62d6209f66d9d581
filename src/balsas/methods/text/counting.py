"""Whether speech has as many words as it is said to, judged by its pauses in any language."""

from itertools import pairwise

import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import Condition
from balsas.methods.text.segmenting import cut_words

_FEWEST_WORDS = 4  # to show what this speaker's pauses are like
_LEAST_SNR_DB, _LEAST_CLARITY_DB = 21, 18  # below these, noise or echoes fill the pauses
_EDGE_FRAMES = 10  # a shorter stretch is part of the word next to it
# Scores of `word_breaks`, for gaps of about 50 ms and 250 ms. The closure of a double consonant,
# as in Italian "otto", lies between.
_BRIEF_GAP, _LONG_GAP = 3.5, 5.6


def miscount(breaks: Array, count: int, condition: Condition) -> str | None:
    """Say why speech does not seem to be `count` separate digits; None if it may well be."""
    is_clear = condition.snr_db >= _LEAST_SNR_DB and condition.clarity_db >= _LEAST_CLARITY_DB
    if count < _FEWEST_WORDS or not is_clear:
        return None
    cuts = cut_words(breaks, np.ones(count))
    usual, weakest = np.median(breaks[cuts]), breaks[cuts].min()
    within = max(
        breaks[start + _EDGE_FRAMES : end - _EDGE_FRAMES].max(initial=0)
        for start, end in pairwise([0, *cuts, len(breaks)])
    )
    if weakest < min(_BRIEF_GAP, usual / 2):
        return f"has too few pauses for {count} digits"
    if within > max(_LONG_GAP, usual - 0.7):
        return f"has too many pauses for {count} digits"
    # Digits said in one breath still part where they are faintest; running speech does not.
    if usual < _BRIEF_GAP and within > usual:
        return f"sounds like running speech, not {count} digits"
    return None
