"""Choosing a population's terms, and estimating how their use varies."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.words.model import WordModel
from balsas.words.population import Session
from balsas.words.terms import Spelling

_MOST_TERMS, _LEAST_TERMS = 2000, 30
_LEAST_SPEAKERS, _LEAST_SHARE = 3, 0.2  # who use a term; fewer make it a topic, or one person's
_FULL_SESSIONS = 4  # a speaker with more counts no more
# A few dozen speakers give noisy variances, so they are drawn toward a typical one.
_PRIOR_VARIANCE, _PRIOR_SHARE = 0.4, 0.5


def fit_model(sessions: Sequence[Session], spelling: Spelling) -> WordModel:
    """Fit the model by the method of moments, with each speaker's influence limited."""
    speakers = defaultdict(list)
    for session in sessions:
        speakers[session.speaker].append(session)
    terms = _choose_terms([*speakers.values()])
    tables = [_table(own, terms) for own in speakers.values()]
    shares = [min(len(own), _FULL_SESSIONS) for own in speakers.values()]
    weights = [
        np.full(len(n), share / len(n)) for (_, n, _), share in zip(tables, shares, strict=True)
    ]
    counts, lengths, _ = map(np.concatenate, zip(*tables, strict=True))
    weight = np.concatenate(weights)
    rates = weight @ counts / (weight @ lengths)

    # Only what carries over from one session to another is the speaker's.
    between, within, total = np.zeros(len(terms)), np.zeros(len(terms)), 1e-9
    for (own, words, numbers), share in zip(tables, shares, strict=True):
        if (apart := numbers[:, None] != numbers).any():
            gaps = own / words[:, None] / rates - 1
            pairs = apart * np.outer(words, words)
            mass = share * words.mean()
            between += mass * ((pairs @ gaps) * gaps).sum(0) / pairs.sum()
            # Two Poisson counts' squared difference has a known mean; the rest is dispersion.
            even = apart / (1 / words[:, None] + 1 / words)
            squares = 2 * (even.sum(1) @ gaps**2 - ((even @ gaps) * gaps).sum(0))
            within += mass * rates * squares / apart.sum()
            total += mass
    variances = (1 - _PRIOR_SHARE) * (between / total).clip(0) + _PRIOR_SHARE * _PRIOR_VARIANCE
    return WordModel(spelling, np.array(terms), rates, variances, (within / total).clip(1))


def _choose_terms(speakers: list[list[Session]]) -> list[str]:
    """List the terms that occur in the most stretches of speech, of many speakers."""
    spread: dict[str, float] = defaultdict(float)
    users: Counter[str] = Counter()
    for own in speakers:
        pieces = [counts for session in own for counts, _ in session.pieces]
        present = Counter(term for counts in pieces for term in counts)
        users.update(present.keys())
        for term, times in present.items():
            spread[term] += times / len(pieces) * min(len(pieces), _FULL_SESSIONS)
    least = max(_LEAST_SPEAKERS, _LEAST_SHARE * len(speakers))
    common = [term for term, count in users.items() if count >= least]
    if sum(" " not in term for term in common) < _LEAST_TERMS:
        message = f"its speakers have fewer than {_LEAST_TERMS} words in common; add more speech"
        raise InputError("bad_population", message)
    return sorted(common, key=lambda term: (-spread[term], term))[:_MOST_TERMS]


def _table(sessions: list[Session], terms: list[str]) -> tuple[Array, Array, Array]:
    """Return the counts, the length and the session's number for each piece of one speaker."""
    rows = [
        ([counts.get(term, 0) for term in terms], length, number)
        for number, session in enumerate(sessions)
        for counts, length in session.pieces
    ]
    counts, lengths, numbers = (np.array(column, float) for column in zip(*rows, strict=True))
    return counts, lengths, numbers
