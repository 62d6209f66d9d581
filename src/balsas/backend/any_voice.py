"""One ratio for "any of several voices", calibrated on trials that join single-voice ones."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from balsas.backend.bounds import UNBOUNDED, supported_bounds
from balsas.backend.evidence import LogRatios, any_of, conclude
from balsas.backend.matched import fit_line
from balsas.backend.trials import Trials
from balsas.core.arrays import Array


class HeldOut(NamedTuple):
    """Trials, each with the log ratio that it got from stages which never met its speakers."""

    trials: Trials
    llrs: Array
    unbounded: Array


@dataclass(frozen=True)
class AnyVoice:
    """A line in the log of the voices' mean ratio. It never exceeds the best voice's ratio."""

    line: Array  # the slope and the offset
    bounds: Array

    @classmethod
    def fit(
        cls, voices: Sequence[HeldOut], speakers: int, independent: tuple[int, int]
    ) -> tuple["AnyVoice", HeldOut]:
        """Fit on each voice's own trials. Also returns the joined trials, cross-validated."""
        trials, scores, best = _joined(voices)

        def fitted(rows: Array, shown: Array | None = None) -> "AnyVoice":
            line = fit_line(any_of(scores[:, rows]), trials.is_target[rows], speakers)
            shown = cls(line, UNBOUNDED)(scores, best).llr if shown is None else shown
            return cls(line, supported_bounds(shown[rows], trials.is_target[rows], independent))

        llrs, unbounded = np.zeros((2, len(best)))
        for fold in np.unique(trials.fold):
            own = trials.fold == fold
            found = fitted(~own)(scores[:, own], best[own])
            llrs[own], unbounded[own] = (
                found.llr,
                np.minimum(found.score, scores[:, own].max(axis=0)),
            )
        return fitted(np.ones(len(best), bool), unbounded), HeldOut(trials, llrs, unbounded)

    def __call__(self, scores: Array, best: Array) -> LogRatios:
        """`scores` has a row for each voice, without bounds; `best` has their greatest llr."""
        total = self.line[0] * any_of(scores) + self.line[1]
        found = conclude(total, np.ones(len(total)), self.bounds)
        return found._replace(llr=np.minimum(found.llr, best))


def _joined(voices: Sequence[HeldOut]) -> tuple[Trials, Array, Array]:
    """Join each trial with its known take's trials against strangers, one for each other voice."""
    rng, parts, ratios = np.random.default_rng(0), [], []
    for place, own in enumerate(voices):
        if any(own is earlier for earlier in voices[:place]):  # voices of one length share trials
            continue
        found = np.full((len(voices), 2, len(own.llrs)), np.nan)
        for other, theirs in enumerate(voices):
            for take in np.unique(own.trials.known):
                rows = np.flatnonzero(own.trials.known == take)
                rivals = np.flatnonzero((theirs.trials.known == take) & ~theirs.trials.is_target)
                if other == place or len(rivals):
                    drawn = rows if other == place else rng.choice(rivals, len(rows))
                    found[other][:, rows] = theirs.unbounded[drawn], theirs.llrs[drawn]
        is_whole = ~np.isnan(found).any(axis=(0, 1))
        parts.append(own.trials[is_whole])
        ratios.append(found[..., is_whole])
    columns = (np.concatenate([getattr(one, f.name) for one in parts]) for f in fields(Trials))
    joined = np.concatenate(ratios, axis=2)
    return Trials(*columns).checked(), joined[:, 0], joined[:, 1].max(axis=0)
