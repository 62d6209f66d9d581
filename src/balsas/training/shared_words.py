"""How much a free-text system overstates the evidence when both sides say the same words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from balsas.core.refusals import attempt
from balsas.system.base import System
from balsas.training.takes import Augmenter, Session

_SESSIONS_EACH = 5
_TRIAL_SHIFT = -1.0  # any shift tells a system that the words are shared


def fit_shared_words(system: System, sessions: Sequence[Session], augmenter: Augmenter) -> float:
    """Estimate the negative score offset for trials in which both sides say the same words.

    It is minus what two speakers gain by saying the same half of the texts, not different halves.
    """
    texts = sorted({one.text for session in sessions for one in session.utterances})
    takes = []
    for speaker, half in product(sorted({one.speaker for one in sessions}), (0, 1)):
        for session in [one for one in sessions if one.speaker == speaker][:_SESSIONS_EACH]:
            own = tuple(one for one in session.utterances if one.text in texts[half::2])
            for made in augmenter.spoken_takes(replace(session, utterances=own), [0]):
                if voice := attempt(system.analyse, made.speech):
                    takes.append((speaker, half, system.enrol(voice), system.prepare(voice)))
    speakers, halves, known, probes = zip(*takes, strict=True)
    free, worded = (
        np.array([system.score(known, probe, shift).score - shift for probe in probes])
        for shift in (0, _TRIAL_SHIFT)
    )
    is_other, is_shared = np.not_equal.outer(speakers, speakers), np.equal.outer(halves, halves)
    gain = worded[is_other & is_shared].mean() - free[is_other & ~is_shared].mean()
    return -max(round(float(gain), 1), 0.1)
