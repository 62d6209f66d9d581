"""Published decision rules that score all of a gallery's speakers: closed set, and SVMs."""

from dataclasses import replace

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import InputError, UsageError
from balsas.core.verbal import published_strength
from balsas.gallery import speakers
from balsas.gallery.candidates import candidates_of
from balsas.gallery.closed_set import decay_rate, exponential_llrs
from balsas.gallery.results import Candidate
from balsas.gallery.speakers import Take
from balsas.gallery.takes import pooled
from balsas.store.machines import Machines, Scheme
from balsas.store.search import Ranking, View
from balsas.store.voiceprints import SMALL
from balsas.system.voiceprint import Probe

_MOST_TAKES = 5  # of each speaker, for the machines


def in_closed_set(view: View, query: Probe, same_text: bool, top: int) -> list[Candidate]:
    """Rank the speakers, with the closed-set log ratio as each one's llr."""
    _check_size(view, "--closed-set")
    rate = view.remembered("decay", lambda: decay_rate(_cross_scores(view)))
    ranking = _complete(view, view.score(None, query))
    llrs = exponential_llrs(ranking.scores, rate, same_text=same_text)
    return [
        replace(candidate, wording=published_strength(candidate.llr))
        for candidate in candidates_of(view, ranking._replace(llrs=llrs), top)
    ]


def by_machines(view: View, query: Probe, scheme: Scheme, top: int) -> list[Candidate]:
    """Rank the speakers by SVMs. The calibrated score still decides if the winner is accepted."""
    _check_size(view, "--svm")
    if not view.state.size:
        return []
    values = view.remembered("machines", lambda: _machines(view)).decide(scheme, query.route)
    ranking = _complete(view, view.score(None, query))
    values = values[np.searchsorted(sorted(view.roster()), ranking.keys)]
    order = np.argsort(-values, kind="stable")
    ranked = Ranking(ranking.keys[order], ranking.scores[order], ranking.llrs[order], 0)
    pairs = zip(candidates_of(view, ranked, top), values[order].tolist(), strict=False)
    return [replace(candidate, svm=value) for candidate, value in pairs]


def _check_size(view: View, option: str) -> None:
    if view.state.size > SMALL:
        raise UsageError("bad_option", f"{option} is for galleries of at most {SMALL:,} speakers")


def _complete(view: View, ranking: Ranking) -> Ranking:
    if missing := view.state.size - len(ranking.keys):
        raise InputError("not_enrolled", f"cannot be scored against {missing} of the speakers")
    return ranking


def _takes(view: View) -> list[list[Take]]:
    """Return each speaker's takes, in the order of their voiceprints' ids."""
    owners = speakers.owners(view.transaction, sorted(view.roster()))
    return [speakers.takes_of(view.transaction, owner) for owner in owners]


def _cross_scores(view: View) -> Array:
    """Score all speakers against each other: a row for each voiceprint, a column for each probe."""
    system = view.finder.store.system
    known = [voiceprint for _, voiceprint in sorted(view.roster().items())]
    probes = (system.prepare(pooled(system, own)) for own in _takes(view))
    return np.array([system.score(known, probe).score for probe in probes]).T


def _machines(view: View) -> Machines:
    route_of = view.finder.store.system.route_of_voice
    rows = [
        (route_of(take.voice), label)
        for label, own in enumerate(_takes(view))
        for take in sorted(own, key=lambda take: -take.voice.condition.speech_seconds)[:_MOST_TAKES]
    ]
    return Machines(*map(np.array, zip(*rows, strict=True)))
