"""Whether new takes sound like their speaker, or more like another one."""

import math
from collections.abc import Sequence

import numpy as np

from balsas.backend.thresholds import Threshold
from balsas.core.errors import InputError
from balsas.core.refusals import attempt, naming
from balsas.gallery import speakers
from balsas.gallery.speakers import Take
from balsas.gallery.takes import name_of, pooled
from balsas.pipeline.voices import least_support
from balsas.pipeline.word_check import shared_words_shift
from balsas.store.search import View
from balsas.system.routed import Routed
from balsas.system.voiceprint import Probe, Voiceprint

_REFERENCES = 6
_LOOKALIKE_RATE = 0.01


def queries_of(system: Routed, takes: Sequence[Take]) -> dict[str, Probe]:
    queries = {}
    for take in takes:
        with naming(name_of(take)):
            queries[take.id] = system.prepare(take.voice)
    return queries


def scores_of_takes(
    system: Routed, old: Sequence[Take], new: Sequence[Take], queries: dict[str, Probe]
) -> dict[str, float]:
    """Score each new take against its speaker, by take id. A lone first take gets no score.

    A new speaker is defined by the take that most others agree with, and by those others.
    """

    def scores(reference: Sequence[Take], takes: Sequence[Take]) -> dict[str, float]:
        known = {
            kind: attempt(system.enrol, pooled(system, reference, worded=kind))
            for kind in {bool(take.words) for take in takes}
        }
        is_worded = any(take.words for take in reference)
        return {
            take.id: _score(system, known[bool(take.words)], queries[take.id])
            + (shared_words_shift(system) if is_worded and take.words else 0)
            for take in takes
        }

    if old:
        return scores(old, new)
    longest = sorted(new, key=lambda take: -take.voice.condition.speech_seconds)[:_REFERENCES]
    rows = [scores([one], [take for take in new if take is not one]) for one in longest]
    fits = max(rows, key=lambda row: sum(score > 0 for score in row.values()))
    if len(core := [take for take in new if fits.get(take.id, math.inf) > 0]) > 1:
        fits |= scores(core, [take for take in new if fits.get(take.id, math.inf) <= 0])
    least = least_support(system)
    misfits = [score for score in fits.values() if score < least]
    if 2 * len(misfits) >= len(new):  # nothing says which half is meant
        fits |= {take.id: max(misfits) for take in new if fits.get(take.id, 0) >= least}
    return fits


def rival(view: View, name: str, query: Probe, own_score: float | None) -> str | None:
    """The other speaker whom a take fits better than its own, if there is one."""
    if not (ranking := attempt(view.likeliest, query)):
        return None
    system = view.finder.store.system
    least = Threshold.at(_LOOKALIKE_RATE, view.state.size, system.own.tail).score
    if own_score is not None:
        least = max(own_score, 0) if own_score >= least_support(system) else least
    keys = ranking.keys[ranking.scores > least][:2].tolist()
    others = (one.name for one in speakers.owners(view.transaction, keys) if one.name != name)
    return next(others, None)


def misfit(take: Take, name: str, is_new: bool, other: str | None) -> InputError:
    """Build the error for a take that does not sound like its speaker."""
    whom = f"the other recordings given for {name!r}" if is_new else repr(name)
    hint = f", but like {other!r}" if other else ""
    message = f"{name_of(take)}: does not sound like {whom}{hint}; --force enrols it all the same"
    return InputError("other_voice", message)


def is_same_audio(first: Take, second: Take) -> bool:
    """Whether two takes hold the same audio, even from another file or with its channel named."""
    if first.id == second.id:
        return True
    own, other = speakers.stored_parts(first.voice), speakers.stored_parts(second.voice)
    return first.voice.condition == second.voice.condition and all(
        np.array_equal(array, other.get(part, {}).get(name, ()))
        for part in own
        for name, array in own[part].items()
    )


def _score(system: Routed, known: Voiceprint | None, query: Probe) -> float:
    """Score one pair, or return 0 if the method cannot, as when their words differ."""
    ratios = known and attempt(lambda one: system.score([one], query), known)
    return float(ratios.score[0]) if ratios else 0.0
