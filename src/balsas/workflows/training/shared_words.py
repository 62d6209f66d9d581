"""How much a free-text system overstates the evidence when both sides say the same words."""

from collections.abc import Sequence

import numpy as np

from balsas.core.refusals import attempt
from balsas.system.base import System
from balsas.workflows.training.takes import Augmenter, Session

_SESSIONS_EACH = 5


def fit_shared_words(system: System, sessions: Sequence[Session], augmenter: Augmenter) -> float:
    """The shift of the log ratio with the least cross-entropy, on prompts as they were recorded."""
    known, probes = [], []
    for speaker in sorted({session.speaker for session in sessions}):
        for session in [s for s in sessions if s.speaker == speaker][:_SESSIONS_EACH]:
            for made in augmenter.spoken_takes(session, (0, 1, 3, 5)):
                voice = attempt(system.analyse, made.speech)
                if voice and made.number == 0:
                    known.append((session, system.enrol(voice)))
                elif voice:
                    probes.append((session, system.prepare(voice)))
    enrolled = [one for _, one in known]
    scores = np.array([system.weigh(enrolled, probe).score for _, probe in probes])
    same = np.array([[a.speaker == b.speaker for a, _ in known] for b, _ in probes])
    apart = np.array([[a != b for a, _ in known] for b, _ in probes])
    shifts = -np.arange(0, 20, 0.1)[:, None]
    missed = np.logaddexp(0, -(scores[same & apart] + shifts)).mean(axis=1)
    misled = np.logaddexp(0, scores[~same] + shifts).mean(axis=1)
    return round(float(shifts[np.argmin(missed + misled), 0]), 1)
